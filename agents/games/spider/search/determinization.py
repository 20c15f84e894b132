"""Chooses among the best plans by determinization, with successive halving (Karnin et al., 2013).

Unlike perfect-information Monte Carlo, a determinization fixes only the next unknown card, or the
ten of the next deal. A small search from there values it, so later cards stay unknown. All
candidates meet the same determinizations (common random numbers). The halving has two rounds of
equal budget, from eight candidates to three and then to one.
"""

import math

import numpy as np

from card_agents.games.spider.judge.network import Judge
from card_agents.games.spider.value_net.network import DEAL_HEAD, FINISH_HEAD, Net
from card_envs.jit import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import CARDS, COLUMNS, SpiderState

from .planning import LARGEST_SEARCH, PLAN, Plan, choose_goal, new_plan, win_probability
from .reranking import rerank, signature_of
from .route import extract_actions
from .tree import NONE, WIN, TreeArray

_CANDIDATES, _FINALISTS = 8, 3
# The next two have one value for a turned card and one for a deal. A candidate with n nodes gets
# the factor times √n determinizations, so more nodes buy both more samples and deeper searches.
_SAMPLE_FACTORS = 0.25, 0.5
_SAMPLE_WEIGHTS = 0.9, 0.75  # of the samples' mean in an estimate; the rest is the plan's own value
_NODES_PER_RERANKED = 200  # the judge sees one more goal for so many nodes of a sample's search
# Win probabilities for a last search that has found no win, since its head is not learned.
_WITH_ALL_FACE_UP, _WITH_CARDS_HIDDEN = 0.9, 0.05


@inlined
def _acts_alike(plan: Plan, other: Plan) -> bool:
    for step in range(plan.length):
        if plan.actions[step] != other.actions[step]:
            return False
    return plan.length == other.length


@compiled
def _find_candidates(
    trees: TreeArray, ranked: int, head: int, states: np.ndarray, candidates: np.ndarray
) -> int:
    """The best ranked plans that differ in signature and in actions. Returns their number."""
    tree, count = trees[0], 0
    for entry in tree.ranked[:ranked]:
        candidate, is_new = candidates[count], True
        candidate.head, candidate.node, candidate.value = head, entry.node, entry.value
        candidate.signature = signature_of(tree, tree.nodes[entry.node])
        for other in candidates[:count]:
            is_new &= candidate.signature != other.signature
        if is_new:
            states[1] = states[0]
            extract_actions(trees, states[1], candidate)
            for other in candidates[:count]:
                is_new &= not _acts_alike(candidate, other)
        count += is_new
        if count == len(candidates):
            break
    return count


def _sample(unseen: np.ndarray, head: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stratified sample of the unseen cards: rows of one card or one deal, and their weights."""
    if head != DEAL_HEAD:
        if len(np.unique(unseen)) > count:
            unseen = unseen[(2 * np.arange(count) + 1) * len(unseen) // (2 * count)]
        cards, weights = np.unique(unseen, return_counts=True)
        return cards.reshape(-1, 1), weights
    rng = np.random.RandomState(len(unseen))  # unlike `default_rng`, the same in every NumPy
    usable = len(unseen) // COLUMNS * COLUMNS
    cards = np.concatenate([rng.permutation(unseen)[:usable] for _ in range(count)])
    return cards.reshape(-1, COLUMNS)[:count], np.ones(count, np.int64)


@inlined
def _determinize(state: SpiderState, plan: Plan, cards: np.ndarray) -> None:
    """Play the plan so that it shows `cards`. Any face-down card may be the one that it turns."""
    for column in range(COLUMNS):
        for place in range(state.face_down[column]):
            state.columns[column, place] = cards[0]
        if plan.head == DEAL_HEAD:
            state.deck[CARDS - state.deals_left * COLUMNS + column] = cards[column]
    for action in plan.actions[: plan.length]:
        rules.apply(state, action)


@inlined
def plan_probability(plan: Plan, state: SpiderState) -> float:
    if plan.node == NONE:
        return 0.0
    if plan.head == FINISH_HEAD and plan.value < WIN:
        return _WITH_CARDS_HIDDEN if state.face_down.any() else _WITH_ALL_FACE_UP
    return win_probability(plan.value)


@compiled
def _estimate(
    trees: TreeArray,
    net: Net,
    judge: Judge,
    states: np.ndarray,
    candidate: Plan,
    sequel: Plan,
    samples: tuple[np.ndarray, np.ndarray],
    nodes: int,
) -> float:
    """The candidate's win probability. Overwrites `states`, one for each sample, and `sequel`."""
    cards, weights = samples
    total, each = 0.0, min(nodes // len(cards), LARGEST_SEARCH)
    for row in range(len(cards)):
        state = states[row]
        _determinize(state, candidate, cards[row])
        if state.over:
            total += weights[row] * state.won[0]
            continue
        choose_goal(trees, net, state, sequel, (each, each), candidate, True)
        rerank(trees, judge, sequel, min(1 + each // _NODES_PER_RERANKED, 16))
        total += weights[row] * plan_probability(sequel, state)
    weight = _SAMPLE_WEIGHTS[candidate.head]
    return weight * total / weights.sum() + (1 - weight) * win_probability(candidate.value)


def best_candidate(
    trees: TreeArray, net: Net, judge: Judge, state: SpiderState, head: int, ranked: int, nodes: int
) -> Plan:
    """The plan, with its actions, for the best of the tree's `ranked` goals."""
    plans = np.zeros(_CANDIDATES, PLAN)
    found = _find_candidates(trees, ranked, head, np.array([state] * 2, state.dtype), plans)
    candidates = list(plans[:found])
    copies = np.maximum(trees["pool"]["encoder"]["unseen"][0], 0)
    unseen = np.repeat(np.arange(len(copies)), copies)
    for survivors in (_FINALISTS, 1):
        if len(candidates) <= survivors:
            continue
        share = nodes // (2 * len(candidates))
        samples = _sample(unseen, head, math.ceil(_SAMPLE_FACTORS[head] * math.sqrt(share)))
        states = np.array([state], state.dtype).repeat(len(samples[0]))
        estimates = [
            _estimate(trees, net, judge, states.copy(), candidate, new_plan(), samples, share)
            for candidate in candidates
        ]
        order = np.argsort(np.negative(estimates), kind="stable")
        candidates = [candidates[index] for index in order[:survivors]]
    return candidates[0]
