"""A small Monte Carlo tree search at Dou Dizhu that never sees a hidden card.

Each simulation runs in a clone whose hidden cards are dealt anew, so one tree of the searcher's
own actions gathers results over many possible deals. `playouts` judges each new node.
"""

import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import gymnasium

GAMES, SIMULATIONS, PLAYOUTS = 60, 60, 8


@dataclass
class Node:
    visits: int = 0
    total: float = 0.0
    children: dict[int, "Node"] = field(default_factory=lambda: defaultdict(Node))

    def promise(self, parent_visits: int) -> float:
        if not self.visits:
            return math.inf
        return self.total / self.visits + math.sqrt(2 * math.log(parent_visits) / self.visits)


def simulate(world: Any, root: Node, legal: list[int], rng: random.Random) -> None:
    """Follow the tree to a new node, judge it by random games, and note that along the path."""
    path, over = [root], False
    while not over and (path[-1] is root or path[-1].visits):
        node = path[-1]
        action = max(legal, key=lambda each: node.children[each].promise(node.visits))
        path.append(node.children[action])
        _, reward, over, _, info = world.step(action)
        legal = info["action_mask"].nonzero()[0].tolist()
    if not over:
        reward = world.playouts(PLAYOUTS, seed=rng.getrandbits(32))[:, info["seat"]].mean()
    for node in path:
        node.visits += 1
        node.total += reward


def search(env: Any, legal: list[int], rng: random.Random) -> int:
    root = Node()
    for _ in range(SIMULATIONS if len(legal) > 1 else 0):
        simulate(env.unwrapped.clone(resample=rng.getrandbits(32)), root, legal, rng)
    return max(legal, key=lambda each: (root.children[each].visits, root.children[each].total))


def mean_reward(searches: bool) -> float:
    env = gymnasium.make("card_envs:DouDizhuNoBidding-v0", opponent="random")
    rng, total = random.Random(0), 0.0
    for seed in range(GAMES):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            legal = info["action_mask"].nonzero()[0].tolist()
            action = search(env, legal, rng) if searches else rng.choice(legal)
            _, reward, over, _, info = env.step(action)
            total += float(reward)
    return total / GAMES


if __name__ == "__main__":
    print(f"mean reward: {mean_reward(False):+.3f} at random, {mean_reward(True):+.3f} searching")
