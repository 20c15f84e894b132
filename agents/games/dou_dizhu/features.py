"""What the policy is told about a position and each of its moves, from the observation alone.

A half-chosen move is left out of the position, so a move scores the same at each of its steps.
"""

from typing import Any, NamedTuple

import numpy as np

from card_envs.core.layout import Layout
from card_envs.core.records import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import (
    FIRST_BID,
    FIRST_OF_KIND,
    KIND,
    KINDS,
    LENGTH,
    MAIN_CARDS,
    NOTHING,
    PAIR,
    PASS,
    RANK,
    TRIO,
)
from card_envs.dou_dizhu.batch import WholeMoves
from card_envs.dou_dizhu.counts import (
    BIG,
    RANKS,
    SMALL,
    at_least,
    count,
    from_rank,
    highest,
    lowest,
    one,
    size,
    without,
)
from card_envs.dou_dizhu.observation import Seen, read_cards, seen_in_observation
from card_envs.dou_dizhu.planning import CHAIN_BITS, TOP_CHAIN, plan_hand
from card_envs.dou_dizhu.rules import SEATS, seat_after
from card_envs.jit import compiled, inlined
from card_envs.jit.arrays import zeros_beside
from card_envs.jit.rows import for_rows

from .odds import ODDS_SHAPE, beating_chance, bomb_chance, fill_odds

NEXT, PREVIOUS = 1, 2
DECK = 54  # a set of cards as a bit for each first, second, third and fourth copy of a rank
FEW = 8  # small numbers are a bit for each threshold up to this
LATEST_MOVES = 4
MAIN_RANK = len(KINDS)  # a main part is its kind and rank, both one-hot, then its rank and length
MAIN_SIZE = MAIN_RANK + RANKS + 2
BIDDING_SIZE = fields.TO_BEAT_CARDS - fields.BIDS

SUMMARY = Layout()
FEWEST = SUMMARY.add("fewest_moves")
FEWEST_BITS = SUMMARY.add("fewest_moves_bits", 5)
COST = SUMMARY.add("cost")
CARDS = SUMMARY.add("cards")
GROUPS = SUMMARY.add("solos_pairs_trios", 3)
CHAINS = SUMMARY.add("chains")
BOMBS = SUMMARY.add("bombs")
WEAK = SUMMARY.add("moves_likely_beaten")
STRONG = SUMMARY.add("moves_likely_to_stand")
RUN_OUT = SUMMARY.add("chance_to_run_out")
LOWEST = SUMMARY.add("lowest_two_solos_and_pairs", 4)
TOPS = SUMMARY.add("highest_solo_pair_trio_stand", 3)
SUMMARY_SIZE = SUMMARY.size

POSITION = Layout()
HAND = POSITION.add("hand", DECK)
HAND_SUMMARY = POSITION.add("hand_summary", SUMMARY_SIZE)
UNSEEN = POSITION.add("unseen", DECK)
KNOWN = POSITION.add("bottom_cards_in_landlords_hand", RANKS)
PLAYED = POSITION.add("played_by_others", 2 * RANKS)
LEFT = POSITION.add("cards_left_to_others", 2 * (FEW + 1))
BOMB_CHANCES = POSITION.add("bomb_chances", 2)
LANDLORD = POSITION.add("landlord", SEATS)
TO_BEAT = POSITION.add("to_beat", MAIN_SIZE)
TO_BEAT_BY = POSITION.add("to_beat_by", SEATS)
LATEST = POSITION.add("latest_cards", LATEST_MOVES * RANKS)
PASSES = POSITION.add("latest_passes", fields.LATEST)
BIDDING = POSITION.add("bids_and_stake", BIDDING_SIZE)
POSITION_SIZE = POSITION.size

MOVE = Layout()
MAIN = MOVE.add("main", MAIN_SIZE)
IS_PASS = MOVE.add("pass")
BID = MOVE.add("bid", fields.BID_CHOICES)
BEATEN_BY = MOVE.add("beaten_by_next_previous", 2)
STANDS = MOVE.add("stands")
RUNS_OUT = MOVE.add("stands_and_runs_out")
LETS_OUT = MOVE.add("lets_next_previous_go_out", 2)
HOLDS_HIGHER = MOVE.add("keeps_a_higher_move")
LOWER_ANSWERS = MOVE.add("lower_answers")
CHANGE = MOVE.add("change_in_fewest_cost_weak", 3)
REST = MOVE.add("rest", DECK - SMALL)  # without the fourth copies, which the summary has as bombs
REST_SUMMARY = MOVE.add("rest_summary", SUMMARY_SIZE)
MOVE_SIZE = MOVE.size


class Rivals(NamedTuple):
    """A seat's opponents. A peasant has one, which stands here twice."""

    odds: np.ndarray  # of every seat
    cards_left: tuple[int, int, int]
    first: int
    second: int


@inlined
def rivals_of(seat: int, landlord: int, odds: np.ndarray, left: tuple[int, int, int]) -> Rivals:
    if landlord < 0 or landlord == seat:
        return Rivals(odds, left, seat_after(seat, NEXT), seat_after(seat, PREVIOUS))
    return Rivals(odds, left, landlord, landlord)


@inlined
def _stands(rivals: Rivals, main: int) -> float:
    """The chance that no opponent holds a higher move of the kind."""
    first, second = rivals.first, rivals.second
    chance = 1 - beating_chance(rivals.odds[first], rivals.cards_left[first], main)
    if second != first:
        chance *= 1 - beating_chance(rivals.odds[second], rivals.cards_left[second], main)
    return chance


@inlined
def write_copies(out: np.ndarray, field: int, cards: int, most: int) -> None:
    for rank in range(RANKS):
        out[field + rank] = count(cards, rank) > 0
    for copies in range(1, most):
        for rank in range(SMALL):
            out[field + RANKS + (copies - 1) * SMALL + rank] = count(cards, rank) > copies


@inlined
def write_number(out: np.ndarray, field: int, number: int) -> None:
    for threshold in range(FEW):
        out[field + threshold] = number <= threshold + 1
    out[field + FEW] = number / 10


@inlined
def write_main(out: np.ndarray, field: int, main: int) -> None:
    if NOTHING < main < PASS:
        out[field + KIND[main]] = 1
        out[field + MAIN_RANK + RANK[main]] = 1
        out[field + MAIN_SIZE - 2] = RANK[main] / 7
        out[field + MAIN_SIZE - 1] = (LENGTH[main] - 1) / 5


@inlined
def _tally(tally: tuple[float, float, float], stands: float) -> tuple[float, float, float]:
    """Add a move to: how many stand, the weakest one's chance, and that of all the others."""
    standing, weakest, others = tally
    return standing + stands, min(weakest, stands), others * max(weakest, stands)


@compiled
def write_summary(out: np.ndarray, hand: int, rivals: Rivals) -> None:
    """The hand's plan, and how well its moves would stand against the rivals."""
    plan, fewest = plan_hand(hand)
    tally, chains = (1.0 * size(plan.bombs), 1.0, 1.0), plan.chains
    while chains:
        tally = _tally(tally, _stands(rivals, chains & TOP_CHAIN))
        out[CHAINS] += 0.5
        chains >>= CHAIN_BITS
    groups = plan.solos, plan.pairs, plan.trios
    for group in range(TRIO + 1):
        first, ranks = FIRST_OF_KIND[group], groups[group]
        out[GROUPS + group] = size(ranks) / 3
        held = at_least(hand, group + 1)
        if held:
            out[TOPS + group] = _stands(rivals, first + highest(held))
        while ranks:
            tally = _tally(tally, _stands(rivals, first + lowest(ranks)))
            ranks &= ranks - 1
    for group in range(PAIR + 1):
        ranks = groups[group]
        out[LOWEST + 2 * group] = 1 - lowest(ranks) / RANKS
        out[LOWEST + 2 * group + 1] = 1 - lowest(ranks & (ranks - 1)) / RANKS
    for threshold in range(COST - FEWEST_BITS):
        out[FEWEST_BITS + threshold] = fewest <= threshold
    out[FEWEST], out[COST], out[CARDS] = fewest / 4, plan.cost / 25, size(hand) / 10
    out[BOMBS] = size(plan.bombs)
    out[WEAK], out[STRONG], out[RUN_OUT] = (plan.moves - tally[0]) / 3, tally[0] / 2, tally[2]


@inlined
def copy_values(out: np.ndarray, field: int, source: np.ndarray, start: int, length: int) -> None:
    for place in range(length):
        out[field + place] = source[start + place]


@inlined
def known_cards(observation: np.ndarray, seen: Seen) -> int:
    """The bottom cards that another seat, the landlord, must still hold."""
    if seen.landlord <= 0:
        return 0
    played = read_cards(observation, fields.PLAYED + seen.landlord * RANKS)
    return without(read_cards(observation, fields.BOTTOM), played)


@compiled
def _write_position(out: np.ndarray, observation: np.ndarray, seen: Seen, rivals: Rivals) -> None:
    known = known_cards(observation, seen)
    for other in (NEXT, PREVIOUS):
        odds, left = rivals.odds[other], seen.cards_left[other]
        fill_odds(odds, known if other == seen.landlord else 0, without(seen.unseen, known), left)
        write_number(out, LEFT + (other - 1) * (FEW + 1), left)
        out[BOMB_CHANCES + other - 1] = bomb_chance(odds)
    write_copies(out, HAND, seen.turn.hand, 4)
    write_summary(out[HAND_SUMMARY:], seen.turn.hand, rivals)
    write_copies(out, UNSEEN, seen.unseen, 4)
    write_copies(out, KNOWN, known, 1)
    write_main(out, TO_BEAT, seen.turn.to_beat)
    copy_values(out, PLAYED, observation, fields.PLAYED + RANKS, 2 * RANKS)
    copy_values(out, LANDLORD, observation, fields.LANDLORD, SEATS)
    copy_values(out, TO_BEAT_BY, observation, fields.TO_BEAT_BY, SEATS)
    copy_values(out, LATEST, observation, fields.LATEST_CARDS, LATEST_MOVES * RANKS)
    copy_values(out, PASSES, observation, fields.LATEST_PASSES, fields.LATEST)
    copy_values(out, BIDDING, observation, fields.BIDS, BIDDING_SIZE)


@inlined
def _write_outlook(out: np.ndarray, seen: Seen, rivals: Rivals, main: int, played: int) -> None:
    """Who may beat the move that would lie on the table, and go out by doing so."""
    for other in (NEXT, PREVIOUS):
        chance = beating_chance(rivals.odds[other], seen.cards_left[other], main)
        out[BEATEN_BY + other - 1] = chance
        out[LETS_OUT + other - 1] = chance if seen.cards_left[other] == played else 0
    out[STANDS] = _stands(rivals, main)


@compiled
def _write_move(out: np.ndarray, seen: Seen, rivals: Rivals, opening: int, cards: int) -> None:
    rest, to_beat = seen.turn.hand - cards, seen.turn.to_beat
    write_copies(out, REST, rest, 3)
    write_summary(out[REST_SUMMARY:], rest, rivals)
    if opening >= FIRST_BID:
        out[BID + opening - FIRST_BID] = 1
    elif opening == PASS:
        out[IS_PASS] = 1
        _write_outlook(out, seen, rivals, to_beat, size(MAIN_CARDS[to_beat]))
    else:
        write_main(out, MAIN, opening)
        _write_outlook(out, seen, rivals, opening, size(cards))
        out[RUNS_OUT] = out[STANDS] * out[REST_SUMMARY + RUN_OUT] if rest else 1
        if LENGTH[opening] == 1:
            alike = at_least(rest, count(cards, RANK[opening]))
            higher = from_rank(alike, RANK[opening] + 1)
            floor = 0 if to_beat == NOTHING else min(RANK[to_beat] + 1, RANK[opening])
            out[HOLDS_HIGHER] = highest(higher) / BIG
            out[LOWER_ANSWERS] = size(from_rank(alike, floor) - higher) / 4


@inlined
def pack(counts: np.ndarray) -> int:
    cards = 0
    for rank in range(RANKS):
        cards += counts[rank] * one(rank)
    return cards


@compiled
def _describe_position(game: int, observations: Array, odds: Array, positions: Array) -> None:
    seen = seen_in_observation(observations[game])
    rivals = rivals_of(0, seen.landlord, odds[game], seen.cards_left)
    _write_position(positions[game], observations[game], seen, rivals)


@compiled
def _describe_move(
    row: int,
    observations: Array,
    odds: Array,
    positions: Array,
    moves: tuple[Array, ...],
    out: Array,
) -> None:
    games, actions, cards = moves
    game, move = games[row], out[row]
    seen = seen_in_observation(observations[game])
    rivals = rivals_of(0, seen.landlord, odds[game], seen.cards_left)
    opening = actions[row, 0] if seen.turn.main == NOTHING else seen.turn.main
    _write_move(move, seen, rivals, opening, pack(cards[row]))
    for place, field in enumerate((FEWEST, COST, WEAK)):
        change = move[REST_SUMMARY + field] - positions[game, HAND_SUMMARY + field]
        move[CHANGE + place] = 3 * change


def describe(observations: Any, moves: WholeMoves) -> tuple[Any, ...]:
    """A row for each position, a row for each move, and each move's game. All must have moves."""
    count, games = len(observations), moves.games
    odds = zeros_beside(observations, (count, *ODDS_SHAPE), np.float32)
    positions = zeros_beside(observations, (count, POSITION_SIZE), np.float32)
    described = zeros_beside(observations, (len(games), MOVE_SIZE), np.float32)
    for_rows(_describe_position, count, observations, odds, positions)
    each_move = games, moves.actions, moves.cards
    for_rows(_describe_move, len(games), observations, odds, positions, each_move, described)
    return positions, described, games
