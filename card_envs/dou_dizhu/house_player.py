"""The default opponent, `rule`: a greedy heuristic player built on hand decomposition.

It bids by the cost of its hand's decomposition. In play, a move's score is one of the bonuses below
minus the cost of the hand that would remain, and it makes the move with the highest score.
The numbers are heuristic, and no script fits them. They are part of the env, so they are fixed.
"""

import numpy as np

from card_envs.core.game import HousePlayer
from card_envs.jit import compiled, inlined

from .actions import (
    ACTIONS,
    COPIES,
    FIRST_BID,
    FIRST_BOMB,
    KIND,
    LENGTH,
    MAIN_CARDS,
    NOTHING,
    PAIR,
    PASS,
    RANK,
    SOLO,
)
from .counts import BIG, KING, at_least, from_rank, highest, size
from .decomposition import CHAIN_BITS, TOP_CHAIN, Decomposition, decompose, least_cost
from .legal import first_move, is_possible, next_action, next_move, ranks_held
from .observation import NEXT, PREVIOUS, Observed, observed_in, read_observation
from .rules import DouDizhuState

HIGHEST_COST_TO_BID = (30, 22, 14)  # for a bid of 1, 2 and 3

# Bonuses, in the units of a decomposition's cost, where one more weak move costs about 10.
GOING_OUT = 1000
RUNNING_OUT = 200  # the move keeps the lead, and at most one of the remaining moves can be beaten
URGENT = 60  # mostly for or against a move that decides whether another seat goes out
STOPPING_AN_OPPONENT = 6
OVERTAKING_PARTNER = 5  # a penalty


@inlined
def _bid(observed: Observed) -> int:
    cost = least_cost(observed.turn.hand)
    action = FIRST_BID
    for highest_cost in HIGHEST_COST_TO_BID:
        action += cost <= highest_cost
    return action if action > observed.turn.to_beat else FIRST_BID


@inlined
def _is_partner(observed: Observed, place: int) -> bool:
    return observed.landlord != 0 and observed.landlord != place


@inlined
def _opponents_cards(observed: Observed) -> tuple[int, int]:
    """How many cards the opponent with the fewest has, and the one with the most."""
    if observed.landlord > 0:
        return observed.cards_left[observed.landlord], observed.cards_left[observed.landlord]
    after, before = observed.cards_left[NEXT], observed.cards_left[PREVIOUS]
    return min(after, before), max(after, before)


@inlined
def _can_be_beaten(observed: Observed, main: int) -> bool:
    """Whether an opponent may hold a higher move of this kind. Their bombs are ignored."""
    if main >= FIRST_BOMB or COPIES[main] * LENGTH[main] > _opponents_cards(observed)[1]:
        return False
    return from_rank(ranks_held(observed.unseen, main), RANK[main] + 1) != 0


@inlined
def _weak_moves(observed: Observed, parts: Decomposition) -> int:
    """How many of these moves can be beaten."""
    weak, chains = 0, parts.chains
    while chains:
        weak += _can_be_beaten(observed, chains & TOP_CHAIN)
        chains >>= CHAIN_BITS
    for copies, ranks in ((1, parts.solos), (2, parts.pairs), (3, parts.trios)):
        if copies <= _opponents_cards(observed)[1]:
            weak += size(ranks - from_rank(ranks, highest(at_least(observed.unseen, copies))))
    return weak


@inlined
def _lead_bonus(observed: Observed, main: int, cards: int) -> int:
    if KIND[main] == SOLO and _is_partner(observed, NEXT) and observed.cards_left[NEXT] == 1:
        return URGENT + 4 * (BIG - RANK[main])
    may_let_out = KIND[main] <= PAIR and size(cards) == _opponents_cards(observed)[0]
    if may_let_out and _can_be_beaten(observed, main):
        return 3 * RANK[main] - URGENT if KIND[main] == SOLO else RANK[main] - 12
    return size(cards) - RANK[main] // 2


@inlined
def _answer_bonus(observed: Observed, main: int) -> int:
    nearest = _opponents_cards(observed)[0]
    must_block = observed.cards_left[NEXT] == 1 and not _is_partner(observed, NEXT)
    if KIND[main] == SOLO and must_block and _can_be_beaten(observed, observed.turn.to_beat):
        return URGENT + 3 * RANK[main]
    is_nearly_out = observed.cards_left[observed.to_beat_by] <= 2
    if _is_partner(observed, observed.to_beat_by):
        is_wasteful = main >= FIRST_BOMB or RANK[main] > KING
        return -URGENT if is_wasteful or is_nearly_out else -OVERTAKING_PARTNER
    return URGENT if is_nearly_out else STOPPING_AN_OPPONENT + max(10 - nearest, 0)


@inlined
def _score(observed: Observed, opening: int, kickers: int) -> int:
    cards = MAIN_CARDS[opening] + kickers
    rest = observed.turn.hand - cards
    if not rest:
        return GOING_OUT
    if opening == PASS:
        return -least_cost(rest)
    if _can_be_beaten(observed, opening):
        cost = least_cost(rest)
    else:
        parts = decompose(rest)[0]
        cost = parts.cost
        if _weak_moves(observed, parts) <= 1:
            return RUNNING_OUT - cost
    if observed.turn.to_beat == NOTHING:
        return _lead_bonus(observed, opening, cards) - cost
    return _answer_bonus(observed, opening) - cost


@compiled
def _choose(observed: Observed) -> int:
    turn = observed.turn
    if turn.to_beat >= FIRST_BID:
        return _bid(observed)
    opening, kickers = first_move(turn)
    if opening == PASS:
        return PASS
    best_action, best_score = opening, -GOING_OUT
    while opening < ACTIONS:
        score = _score(observed, opening, kickers)
        if score > best_score:
            best_action, best_score = next_action(turn, opening, kickers), score
        opening, kickers = next_move(turn, opening, kickers)
    return best_action


@compiled
def choose(state: DouDizhuState) -> int:
    return _choose(observed_in(state))


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    observed = read_observation(observation)
    if not is_possible(observed.turn):
        return NOTHING
    action = _choose(observed)
    # The caller may have narrowed the mask.
    for _ in range(ACTIONS):
        if mask[action]:
            break
        action = (action + 1) % ACTIONS
    return action


HOUSE_PLAYER = HousePlayer("rule", choose_seen, choose)
