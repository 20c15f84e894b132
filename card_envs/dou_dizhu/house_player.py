"""The house player, `rule`.

It bids on the cost of its hand's plan. In play it makes the move that leaves the cheapest plan,
with allowances for running out, for holding up an opponent and for helping its partner.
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
from .counts import BIG, KING, at_least, chain_starts, from_rank, highest, size
from .legal import first_move, is_possible, next_action, next_move
from .observation import Seen, seen_in_observation, seen_in_state
from .planning import CHAIN_BITS, TOP_CHAIN, HandPlan, plan_hand
from .rules import DouDizhuState

NEXT, PREVIOUS = 1, 2

HIGHEST_COST_TO_BID = (30, 22, 14)  # for a bid of 1, 2 and 3

# Allowances, in the units of a plan's cost.
GOING_OUT = 1000
RUNNING_OUT = 200
LAST_CHANCE = 60
STOPPING_AN_OPPONENT = 6
OVERTAKING_PARTNER = 5


@inlined
def _bid(seen: Seen) -> int:
    cost = plan_hand(seen.turn.hand)[0].cost
    action = FIRST_BID
    for highest_cost in HIGHEST_COST_TO_BID:
        action += cost <= highest_cost
    return action if action > seen.turn.to_beat else FIRST_BID


@inlined
def _is_partner(seen: Seen, place: int) -> bool:
    return seen.landlord != 0 and seen.landlord != place


@inlined
def _opponents_cards(seen: Seen) -> tuple[int, int]:
    """How many cards the opponent with the fewest has, and the one with the most."""
    if seen.landlord > 0:
        return seen.cards_left[seen.landlord], seen.cards_left[seen.landlord]
    after, before = seen.cards_left[NEXT], seen.cards_left[PREVIOUS]
    return min(after, before), max(after, before)


@inlined
def _can_be_beaten(seen: Seen, main: int) -> bool:
    """Whether an opponent may hold a higher move of this kind. Bombs are left to chance."""
    copies, length = COPIES[main], LENGTH[main]
    if main >= FIRST_BOMB or copies * length > _opponents_cards(seen)[1]:
        return False
    held = (
        at_least(seen.unseen, copies) if length == 1 else chain_starts(seen.unseen, copies, length)
    )
    return from_rank(held, RANK[main] + 1) != 0


@inlined
def _weak_moves(seen: Seen, plan: HandPlan) -> int:
    """How many of the plan's moves can be beaten."""
    weak, chains = 0, plan.chains
    while chains:
        weak += _can_be_beaten(seen, chains & TOP_CHAIN)
        chains >>= CHAIN_BITS
    for copies, ranks in ((1, plan.solos), (2, plan.pairs), (3, plan.trios)):
        if copies <= _opponents_cards(seen)[1]:
            weak += size(ranks - from_rank(ranks, highest(at_least(seen.unseen, copies))))
    return weak


@inlined
def _lead_allowance(seen: Seen, main: int, cards: int) -> int:
    if KIND[main] == SOLO and _is_partner(seen, NEXT) and seen.cards_left[NEXT] == 1:
        return LAST_CHANCE + 4 * (BIG - RANK[main])
    if (
        KIND[main] <= PAIR
        and size(cards) == _opponents_cards(seen)[0]
        and _can_be_beaten(seen, main)
    ):
        return 3 * RANK[main] - LAST_CHANCE if KIND[main] == SOLO else RANK[main] - 12
    return size(cards) - RANK[main] // 2


@inlined
def _answer_allowance(seen: Seen, main: int) -> int:
    nearest = _opponents_cards(seen)[0]
    next_is_on_last_card = seen.cards_left[NEXT] == 1 and not _is_partner(seen, NEXT)
    if KIND[main] == SOLO and next_is_on_last_card and _can_be_beaten(seen, seen.turn.to_beat):
        return LAST_CHANCE + 3 * RANK[main]
    if _is_partner(seen, seen.to_beat_by):
        if main >= FIRST_BOMB or RANK[main] > KING or seen.cards_left[seen.to_beat_by] <= 2:
            return -LAST_CHANCE
        return -OVERTAKING_PARTNER
    if seen.cards_left[seen.to_beat_by] <= 2:
        return LAST_CHANCE
    return STOPPING_AN_OPPONENT + max(10 - nearest, 0)


@compiled
def _worth(seen: Seen, opening: int, kickers: int) -> int:
    cards = MAIN_CARDS[opening] + kickers
    if cards == seen.turn.hand:
        return GOING_OUT
    plan = plan_hand(seen.turn.hand - cards)[0]
    if opening == PASS:
        return -plan.cost
    if not _can_be_beaten(seen, opening) and _weak_moves(seen, plan) <= 1:
        return RUNNING_OUT - plan.cost
    if seen.turn.to_beat == NOTHING:
        return _lead_allowance(seen, opening, cards) - plan.cost
    return _answer_allowance(seen, opening) - plan.cost


@compiled
def _choose(seen: Seen) -> int:
    turn = seen.turn
    if turn.to_beat >= FIRST_BID:
        return _bid(seen)
    opening, kickers = first_move(turn)
    if opening == PASS:
        return PASS
    best_action, best_worth = opening, -GOING_OUT
    while opening < ACTIONS:
        worth = _worth(seen, opening, kickers)
        if worth > best_worth:
            best_action, best_worth = next_action(turn, opening, kickers), worth
        opening, kickers = next_move(turn, opening, kickers)
    return best_action


@compiled
def choose(state: DouDizhuState) -> int:
    return _choose(seen_in_state(state))


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    seen = seen_in_observation(observation)
    if not is_possible(seen.turn):
        return NOTHING
    action = _choose(seen)
    # The caller may have narrowed the mask.
    for _ in range(ACTIONS):
        if mask[action]:
            break
        action = (action + 1) % ACTIONS
    return action


HOUSE_PLAYER = HousePlayer("rule", choose_seen, choose)
