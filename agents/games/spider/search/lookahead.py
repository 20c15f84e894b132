"""A look past the next unknown cards: the best few plans are tried against the same guesses."""

import math

import numpy as np

from card_agents.games.spider.value_net.network import DEAL, FINISH, ONE, Net
from card_envs.core.state import copy_state
from card_envs.jit import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import CARDS, COLUMNS, SpiderState

from .columns import is_turning
from .planning import LARGEST_SEARCH, Plan, choose_goal, new_plan
from .route import play_out
from .tree import NONE, ROOT, WIN, Grove, Node, Tree, is_goal, last_ranks

_RIVALS, _FINALISTS = 9, 3
_GUESSES_A_ROOT = 0.3  # of a rival's nodes: more of them buy both more guesses and deeper searches
_TRUST = 0.75  # the guesses are only a sample, so a plan's own value counts too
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


def _rivals(grove: Grove, state: SpiderState, plan: Plan) -> list[Plan]:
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


def _guesses(unseen: np.ndarray, head: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of single cards or whole deals, spread evenly over the unseen cards, and weights."""
    if head != DEAL:
        if len(np.unique(unseen)) > count:
            unseen = unseen[(2 * np.arange(count) + 1) * len(unseen) // (2 * count)]
        cards, weights = np.unique(unseen, return_counts=True)
        return cards.reshape(-1, 1), weights
    rng = np.random.RandomState(len(unseen))  # unlike `default_rng`, the same in every NumPy
    usable = len(unseen) // COLUMNS * COLUMNS
    cards = np.concatenate([rng.permutation(unseen)[:usable] for _ in range(count)])
    return cards.reshape(-1, COLUMNS)[:count], np.ones(count, np.int64)


@inlined
def _play_guess(state: SpiderState, plan: Plan, cards: np.ndarray) -> None:
    for column in range(COLUMNS):
        for place in range(state.face_down[column]):
            state.columns[column, place] = cards[0]
        if plan.head == DEAL:
            state.deck[CARDS - state.deals_left * COLUMNS + column] = cards[column]
    for action in plan.actions[: plan.length]:
        rules.apply(state, action)


@compiled
def chance_of(value: int) -> float:
    return 1 / (1 + math.exp(-value / ONE))


@inlined
def _chance(grove: Grove, net: Net, state: SpiderState, plan: Plan, nodes: int) -> float:
    if state.over:
        return float(state.won[0])
    choose_goal(grove, net, state, plan, nodes)
    return chance_with(plan, state)


@inlined
def chance_with(plan: Plan, state: SpiderState) -> float:
    if plan.node == NONE:
        return 0.0
    if plan.head == FINISH and plan.value < WIN:
        return _CHANCE_WITH_CARDS_HIDDEN if state.face_down.any() else _CHANCE_WITH_ALL_IN_SIGHT
    return chance_of(plan.value)


@compiled
def _worth(
    grove: Grove,
    net: Net,
    states: np.ndarray,
    rival: Plan,
    sequel: Plan,
    guesses: tuple[np.ndarray, np.ndarray],
    nodes: int,
) -> float:
    """The rival's chance of a win. `states`, one for each guess, and `sequel` are used up."""
    cards, weights = guesses
    total, nodes_each = 0.0, min(nodes // len(cards), LARGEST_SEARCH)
    for row in range(len(cards)):
        _play_guess(states[row], rival, cards[row])
        total += weights[row] * _chance(grove, net, states[row], sequel, nodes_each)
    return _TRUST * total / weights.sum() + (1 - _TRUST) * chance_of(rival.value)


def best_rival(grove: Grove, net: Net, state: SpiderState, plan: Plan, nodes: int) -> Plan:
    """`plan` or a better one, with its actions. A heat and a final share `nodes`."""
    rivals = _rivals(grove, state, plan)
    copies = np.maximum(grove["pool"]["census"]["unseen"][0], 0)
    unseen = np.repeat(np.arange(len(copies)), copies)
    for places in (_FINALISTS, 1):
        if len(rivals) <= places:
            continue
        share = nodes // (2 * len(rivals))
        guesses = _guesses(unseen, plan.head, math.ceil(_GUESSES_A_ROOT * math.sqrt(share)))
        states = np.array([state], state.dtype).repeat(len(guesses[0]))
        worths = [
            _worth(grove, net, states.copy(), rival, new_plan(), guesses, share) for rival in rivals
        ]
        rivals = [
            rivals[index] for index in np.argsort(np.negative(worths), kind="stable")[:places]
        ]
    return rivals[0]
