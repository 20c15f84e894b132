"""How often the documented Spider can be won by a player who knows every card.

    python benchmarks/spider_solver.py --deals 200

It is a depth-first search of every legal move, with the env's own rules and a transposition table.
A deal is lost only if no position is left to try, and open if `--nodes` run out first.
"""

import argparse
from collections import Counter

import numpy as np

from card_agents.evaluation.intervals import estimate_rate
from card_agents.games.spider.dead_end import is_new
from card_envs.core.chance import branch
from card_envs.core.state import copy_state
from card_envs.jit import allocating, compiled
from card_envs.registry import make_vector
from card_envs.spider import rules
from card_envs.spider.rules import ACTIONS, COLUMNS, DEAL, SpiderState

ENV_ID = "SpiderSolitaireSameSuit-v0"
VERDICTS = LOST, WON, OPEN = "lost", "won", "open"
DEEPEST = 20_000


@compiled
def key_of(state: SpiderState) -> np.uint64:
    """Once the stock is dealt, the order of the columns does not matter."""
    key = branch(1, state.deals_left)
    for column in range(COLUMNS):
        part = branch(column * (state.deals_left > 0), state.face_down[column])
        for card in state.columns[column, : state.lengths[column]]:
            part = (part + np.uint64(card + 1)) * np.uint64(0x9E3779B97F4A7C15)
            part ^= part >> np.uint64(29)
        key += part
    return key | np.uint64(1)


@compiled
def next_action(state: SpiderState, first: int) -> int:
    """The first legal action from `first` on, or `ACTIONS`."""
    for pair in range(first // rules.LONGEST_MOVE, DEAL // rules.LONGEST_MOVE):
        source, target, _ = rules.move_of(pair * rules.LONGEST_MOVE)
        for count in range(1, state.tails[source] + 1):
            action = rules.move_action(source, target, count)
            if action >= first and rules.can_move(state, source, target, count):
                return action
    return DEAL if first <= DEAL and rules.can_deal(state) else ACTIONS


@allocating
def search(path: np.ndarray, nodes: int) -> tuple[int, int, int]:
    """From `path[0]`: the verdict's number, the most cards turned, and the positions met."""
    transpositions, untried = np.zeros(nodes * 3 // 2 + 1, np.uint64), np.zeros(len(path), np.int64)
    depth = count = turned = 0
    is_new(transpositions, key_of(path[0]))
    while depth >= 0:
        action = next_action(path[depth], untried[depth])
        if action == ACTIONS:
            depth -= 1
            continue
        if count >= nodes or depth + 1 == len(path):
            return 2, turned, count
        untried[depth], path[depth + 1] = action + 1, path[depth]
        state = path[depth + 1]
        rules.apply(state, action)
        if is_new(transpositions, key_of(state)):
            count, turned = count + 1, max(turned, rules.FIRST_FACE_DOWN - state.face_down.sum())
            if state.won[0]:
                return 1, turned, count
            depth += 1
            untried[depth] = 0
    return 0, turned, count


def solve(state: SpiderState, nodes: int) -> tuple[str, int, int]:
    path = np.zeros(DEEPEST, rules.STATE)
    path[0] = copy_state(state)
    verdict, turned, count = search(path, nodes)
    return VERDICTS[verdict], turned, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deals", type=int, default=200, help="those of `card-envs evaluate`")
    parser.add_argument("--nodes", type=int, default=10**7, help="the most positions for a deal")
    arguments = parser.parse_args()
    if min(arguments.deals, arguments.nodes) < 1:
        parser.error("--deals and --nodes must be 1 or more")
    envs = make_vector(ENV_ID, arguments.deals)
    envs.reset(seed=0)
    results = []
    for seed, state in enumerate(envs.batch.states()):
        results.append(solve(state, arguments.nodes))
        print("deal {}: {}, {} cards turned, {:,} positions".format(seed, *results[-1]), flush=True)
    counts = Counter(verdict for verdict, _, _ in results)
    for verdict in VERDICTS:
        share = estimate_rate(np.array([[each[0] == verdict] for each in results], float))
        assert share and share.interval
        print("{}: {} ({:.1%} to {:.1%})".format(verdict, counts[verdict], *share.interval))
    print(f"at least {np.mean([each[1] for each in results]):.2f} cards can be turned on average")


if __name__ == "__main__":
    main()
