"""Information-set Monte Carlo tree search at Dou Dizhu, as an agent that `evaluate` can score.

Each simulation runs in a world that `turn.sample` deals from what the seat knows. One tree of moves
gathers the results of all those worlds, and `playouts` judges each new node with the cards as they
lie there. The built-in agent `ismcts` does the like in compiled code.

    card-envs evaluate DouDizhuNoBidding-v0 --agent examples/tree_search.py:TreeSearch --episodes 50
"""

import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import card_agents

ENV_ID, DEALS, PLAYOUTS = "DouDizhuNoBidding-v0", 15, 4


@dataclass
class Node:
    visits: int = 0
    available: int = 0
    """In how many simulations its move was legal."""
    total: float = 0.0
    """For the seat that made its move."""
    children: dict[str, "Node"] = field(default_factory=lambda: defaultdict(Node))

    def select(self, moves: list[str]) -> str:
        """By UCB1, among the moves that are legal in this world."""
        for move in moves:
            self.children[move].available += 1
        return max(moves, key=lambda move: self.children[move].upper_bound())

    def upper_bound(self) -> float:
        if not self.visits:
            return math.inf
        return self.total / self.visits + math.sqrt(math.log(self.available) / self.visits)


class TreeSearch(card_agents.MoveAgent):
    slow = True

    def __init__(self, simulations: int = 60) -> None:
        self.simulations, self.rng = simulations, random.Random()

    def reset(self, seed: int | None = None) -> None:
        self.rng.seed(seed)

    def choose_move(self, turn: card_agents.Turn) -> str:
        root = Node()
        for _ in range(self.simulations if len(turn.legal_moves) > 1 else 0):
            self.simulate(turn.sample(self.rng.getrandbits(32)), turn.seat, root)
        tried = root.children
        return max(turn.legal_moves, key=lambda move: (tried[move].visits, tried[move].total))

    def simulate(self, world: Any, seat: int, node: Node) -> None:
        """Follow the tree to a new node, judge it by random games, and note that along the path."""
        path: list[tuple[Node, int]] = []
        rewards: Any = 0
        while (moves := world.legal_moves()) and (not path or node.visits):
            move = node.select(moves)
            node = node.children[move]
            path.append((node, seat))
            for action in world.actions_for(move):
                info = world.step(action)[-1]
                seat, rewards = info["seat"], rewards + info["rewards"]
        later = world.playouts(PLAYOUTS, seed=self.rng.getrandbits(32), resample=False)
        rewards += later.mean(axis=0)
        for node, seat in path:
            node.visits += 1
            node.total += rewards[seat]


if __name__ == "__main__":
    result = card_agents.compare(TreeSearch(), "random", ENV_ID, episodes=DEALS, opponent="random")
    print(
        f"mean reward: {result.b.mean_reward:+.3f} at random, {result.a.mean_reward:+.3f} searching"
    )
