"""A look past the next unknown cards: the best few plans are tried against the same guesses."""

import math
from collections import Counter

import numpy as np

from card_envs.compiling import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import CARDS, COLUMNS
from card_envs.state import State, copy_state

from .columns import is_turning, widened
from .planning import Plan, choose_goal, new_plan
from .route import play_out
from .tree import NONE, ROOT, WIN, Grove, Node, Tree, is_goal, last_ranks
from .value import DEAL, FINISH, ONE, Net

_RIVALS, _GUESSES = 6, 26
_TRUST = 0.75  # the guesses are only a sample, so a plan's own value counts too
_SETTLED = ONE * 9 // 2  # odds of 90 to 1, either way
_MARGIN = ONE * 2 // 3  # a plan that is worse than the best by more is not worth a look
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
def _find_best_of_kinds(grove: Grove, first: int, least: int, best: np.ndarray) -> None:
    tree = grove[0]
    for number in range(first, tree.size):
        opening = node = tree.nodes[number]
        if node.value < least or not is_goal(tree, node):
            continue
        while tree.nodes[max(opening.parent, ROOT)].turned:
            opening = tree.nodes[opening.parent]
        kind = _kind_of(tree, opening)
        if best[kind] == NONE or node.value > tree.nodes[best[kind]].value:
            best[kind] = number


def _rivals(grove: Grove, state: State, plan: Plan) -> list[Plan]:
    """The best plans of the search that has just chosen `plan`, no two with the same actions."""
    best = np.full(_KINDS_OF_GOAL, NONE)
    _find_best_of_kinds(grove, plan.first_node, plan.value - _MARGIN, best)
    goals, values = best[best != NONE], grove["nodes"]["value"][0]
    rivals: dict[bytes, Plan] = {}
    for goal in [plan.node, *goals[np.argsort(-values[goals], kind="stable")][: 6 * _RIVALS]]:
        rival = new_plan()
        rival.head, rival.node, rival.value = plan.head, goal, values[goal]
        play_out(grove, copy_state(state), rival)
        rivals.setdefault(rival.actions.tobytes(), rival)
        if len(rivals) == _RIVALS:
            break
    return list(rivals.values())


def _guesses(unseen: np.ndarray, head: int) -> Counter[tuple[int, ...]]:
    """Single cards or whole deals, spread evenly over the unseen cards."""
    if head != DEAL:
        places = (2 * np.arange(_GUESSES) + 1) * len(unseen) // (2 * _GUESSES)
        return Counter((card,) for card in unseen[places].tolist())
    rng = np.random.RandomState(len(unseen))  # unlike `default_rng`, the same in every NumPy
    usable = len(unseen) // COLUMNS * COLUMNS
    cards = np.concatenate([rng.permutation(unseen)[:usable] for _ in range(_GUESSES)])
    return Counter(map(tuple, cards.reshape(-1, COLUMNS)[:_GUESSES].tolist()))


@compiled
def _play_guess(state: State, plan: Plan, cards: np.ndarray) -> None:
    for column in range(COLUMNS):
        for place in range(state.face_down[column]):
            state.columns[column, place] = cards[0]
        if plan.head == DEAL:
            state.deck[CARDS - state.deals_left * COLUMNS + column] = cards[column]
    for action in plan.actions[: plan.length]:
        rules.apply(state, widened(action))


def _chance_of(value: int) -> float:
    return 1 / (1 + math.exp(-value / ONE))


def _chance(grove: Grove, net: Net, state: State, nodes: int) -> float:
    if state.over:
        return float(state.won[0])
    plan = new_plan()
    choose_goal(grove, net, state, plan, nodes)
    if plan.node == NONE:
        return 0.0
    if plan.head == FINISH and plan.value < WIN:
        return _CHANCE_WITH_CARDS_HIDDEN if state.face_down.any() else _CHANCE_WITH_ALL_IN_SIGHT
    return _chance_of(plan.value)


def is_in_doubt(plan: Plan) -> bool:
    return plan.node != NONE and plan.head != FINISH and abs(plan.value) < _SETTLED


def best_rival(grove: Grove, net: Net, state: State, plan: Plan, nodes: int) -> Plan:
    """`plan` or a better one, with its actions. The searches after the guesses share `nodes`."""
    rivals = _rivals(grove, state, plan)
    if len(rivals) == 1:
        return rivals[0]
    copies = np.maximum(grove["pool"]["census"]["unseen"][0], 0)
    guesses = _guesses(np.repeat(np.arange(len(copies)), copies), plan.head)
    nodes_each = nodes // (len(rivals) * len(guesses))

    def worth(rival: Plan) -> float:
        chances = []
        for cards in guesses:
            after = copy_state(state)
            _play_guess(after, rival, np.array(cards))
            chances.append(_chance(grove, net, after, nodes_each))
        after_guesses = np.average(chances, weights=list(guesses.values()))
        return _TRUST * after_guesses + (1 - _TRUST) * _chance_of(rival.value)

    return max(rivals, key=worth)
