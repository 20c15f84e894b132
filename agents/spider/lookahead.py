"""A look past the next unknown cards: the best few plans are tried against the same guesses."""

import math

import numpy as np

from card_envs.compiling import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import CARDS, COLUMNS
from card_envs.state import State, copy_state

from .columns import is_turning
from .planning import Plan, choose_goal, new_plan, play_out
from .tree import NONE, ROOT, WIN, Node, Tree, is_goal, last_ranks
from .value import DEAL, FINISH, ONE, Net

GUESSES = 13
_MARGIN = ONE // 3  # a plan that is worse than the best by more is not worth a look
_KINDS_OF_GOAL = 251
# Where only tidying up is left, the network has no opinion.
_CHANCE_WITH_ALL_IN_SIGHT, _CHANCE_WITH_CARDS_HIDDEN = 0.9, 0.05


@inlined
def _kind_of(tree: Tree, node: Node) -> int:
    """A hash of what a new card would meet. Goals of one kind differ too little to compare."""
    kind = last_ranks(tree, node) * COLUMNS + node.empty
    for place in range(COLUMNS):
        kind += is_turning(node.columns[place]) * (place + 1) * 1_000_003
    return kind % _KINDS_OF_GOAL


@compiled
def _find_best_of_kinds(tree: Tree, first: int, least: int, best: np.ndarray) -> None:
    for number in range(first, tree.size):
        opening = node = tree.nodes[number]
        if node.value < least or not is_goal(tree, node):
            continue
        while tree.nodes[max(opening.parent, ROOT)].turned:
            opening = tree.nodes[opening.parent]
        kind = _kind_of(tree, opening)
        if best[kind] == NONE or node.value > tree.nodes[best[kind]].value:
            best[kind] = number


def _rivals(tree: Tree, state: State, plan: Plan, count: int) -> list[Plan]:
    """The best plans of the search that has just chosen `plan`."""
    best = np.full(_KINDS_OF_GOAL, NONE)
    _find_best_of_kinds(tree, plan.first_node, plan.value - _MARGIN, best)
    goals = best[best != NONE]
    values = tree["nodes"]["value"][goals]
    rivals = []
    for goal in dict.fromkeys([plan.node, *goals[np.argsort(-values, kind="stable")][:count]]):
        rival = new_plan()
        rival.head, rival.node = plan.head, goal
        play_out(tree, copy_state(state), rival)
        rivals.append(rival)
    return rivals[:count]


def _guesses(unseen: np.ndarray, head: int) -> list[np.ndarray]:
    """Cards for a deal, of which the first is also any card that turns up. They spread evenly."""
    if head != DEAL:
        count = min(GUESSES, len(unseen))
        return [unseen[[(2 * each + 1) * len(unseen) // (2 * count)]] for each in range(count)]
    rng = np.random.RandomState(len(unseen))  # unlike `default_rng`, the same in every NumPy
    orders = [rng.permutation(unseen) for _ in range(GUESSES)]
    deals = [order[at : at + COLUMNS] for order in orders for at in range(0, len(order), COLUMNS)]
    return [cards for cards in deals if len(cards) == COLUMNS][:GUESSES]


@compiled
def _play_guess(state: State, plan: Plan, cards: np.ndarray) -> None:
    for column in range(COLUMNS):
        for place in range(state.face_down[column]):
            state.columns[column, place] = cards[0]
        if plan.head == DEAL:
            state.deck[CARDS - state.deals_left * COLUMNS + column] = cards[column]
    for action in plan.actions[: plan.length]:
        rules.apply(state, np.int64(action))


def _chance(tree: Tree, net: Net, state: State, nodes: int) -> float:
    if state.over:
        return float(state.won[0])
    plan = new_plan()
    choose_goal(tree, net, state, plan, nodes)
    if plan.node == NONE:
        return 0.0
    if plan.head == FINISH and plan.value < WIN:
        return _CHANCE_WITH_CARDS_HIDDEN if state.face_down.any() else _CHANCE_WITH_ALL_IN_SIGHT
    return 1 / (1 + math.exp(-plan.value / ONE))


def best_rival(tree: Tree, net: Net, state: State, plan: Plan, count: int, nodes: int) -> Plan:
    """Of up to `count` plans, the one that does best in searches of `nodes` after the guesses."""
    rivals = _rivals(tree, state, plan, count)
    copies = np.maximum(tree["pool"]["census"]["unseen"], 0)
    guesses = _guesses(np.repeat(np.arange(len(copies)), copies), plan.head)

    def chances(rival: Plan) -> float:
        total = 0.0
        for cards in guesses:
            after = copy_state(state)
            _play_guess(after, rival, cards)
            total += _chance(tree, net, after, nodes)
        return total

    return max(rivals, key=chances) if len(rivals) > 1 else rivals[0]
