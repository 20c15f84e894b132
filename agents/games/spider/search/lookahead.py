"""A look past the next unknown cards: the best few plans are tried against the same guesses."""

import math

import numpy as np

from card_agents.games.spider.judge.network import Judge
from card_agents.games.spider.value_net.network import DEAL, FINISH, Net
from card_envs.jit import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import CARDS, COLUMNS, SpiderState

from .planning import LARGEST_SEARCH, PLAN, Plan, chance_of, choose_goal, new_plan
from .route import play_out
from .shortlist import kind_of, shortlist
from .tree import NONE, WIN, Grove

_RIVALS, _FINALISTS = 8, 3
# Each for a turn and for a deal. More nodes buy both more guesses and deeper searches.
_GUESSES_A_ROOT = 0.25, 0.5  # of a rival's nodes
_TRUST = 0.9, 0.75  # the guesses are only a sample, so a plan's own value counts too
_NODES_A_JUDGMENT = 200  # in a guess
# Where only tidying up is left, the network has no opinion.
_CHANCE_WITH_ALL_IN_SIGHT, _CHANCE_WITH_CARDS_HIDDEN = 0.9, 0.05


@inlined
def _acts_alike(plan: Plan, other: Plan) -> bool:
    for step in range(plan.length):
        if plan.actions[step] != other.actions[step]:
            return False
    return plan.length == other.length


@compiled
def _find_rivals(
    grove: Grove, listed: int, head: int, states: np.ndarray, rivals: np.ndarray
) -> int:
    """The best listed plans, no two of a kind or with the same actions. Gives their number."""
    tree, count = grove[0], 0
    for entry in tree.listed[:listed]:
        rival, is_new = rivals[count], True
        rival.head, rival.node, rival.value = head, entry.node, entry.value
        rival.kind = kind_of(tree, tree.nodes[entry.node])
        for other in rivals[:count]:
            is_new &= rival.kind != other.kind
        if is_new:
            states[1] = states[0]
            play_out(grove, states[1], rival)
            for other in rivals[:count]:
                is_new &= not _acts_alike(rival, other)
        count += is_new
        if count == len(rivals):
            break
    return count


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


@inlined
def _chance(
    grove: Grove, net: Net, judge: Judge, state: SpiderState, earlier: Plan, plan: Plan, nodes: int
) -> float:
    if state.over:
        return float(state.won[0])
    choose_goal(grove, net, state, plan, (nodes, nodes), earlier, True)
    shortlist(grove, judge, plan, min(1 + nodes // _NODES_A_JUDGMENT, 16))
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
    judge: Judge,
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
        total += weights[row] * _chance(grove, net, judge, states[row], rival, sequel, nodes_each)
    trust = _TRUST[rival.head]
    return trust * total / weights.sum() + (1 - trust) * chance_of(rival.value)


def best_rival(
    grove: Grove, net: Net, judge: Judge, state: SpiderState, head: int, listed: int, nodes: int
) -> Plan:
    """Of the `listed` goals, with its actions. A heat and a final share `nodes`."""
    plans = np.zeros(_RIVALS, PLAN)
    found = _find_rivals(grove, listed, head, np.array([state] * 2, state.dtype), plans)
    rivals = list(plans[:found])
    copies = np.maximum(grove["pool"]["census"]["unseen"][0], 0)
    unseen = np.repeat(np.arange(len(copies)), copies)
    for places in (_FINALISTS, 1):
        if len(rivals) <= places:
            continue
        share = nodes // (2 * len(rivals))
        guesses = _guesses(unseen, head, math.ceil(_GUESSES_A_ROOT[head] * math.sqrt(share)))
        states = np.array([state], state.dtype).repeat(len(guesses[0]))
        worths = [
            _worth(grove, net, judge, states.copy(), rival, new_plan(), guesses, share)
            for rival in rivals
        ]
        rivals = [
            rivals[index] for index in np.argsort(np.negative(worths), kind="stable")[:places]
        ]
    return rivals[0]
