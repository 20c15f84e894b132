"""The policy's input features, for a position and for each legal move, from the observation alone.

A move's features describe its afterstate: the hand that it leaves, that hand's decomposition, and
how likely the move is to be beaten. A half-chosen move is left out of the position's features, so
a move scores the same at each of its actions.
"""

from typing import Any, NamedTuple

import numpy as np

from card_envs.core.layout import Layout
from card_envs.core.structs import Array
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
from card_envs.dou_dizhu.decomposition import CHAIN_BITS, TOP_CHAIN, decompose
from card_envs.dou_dizhu.observation import NEXT, PREVIOUS, Observed, read_cards, read_observation
from card_envs.dou_dizhu.rules import SEATS, seat_after
from card_envs.jit import compiled, inlined
from card_envs.jit.arrays import zeros_beside
from card_envs.jit.rows import for_rows

from .probabilities import HOLDINGS_SHAPE, fill_holdings, p_beats, p_bomb

DECK = 54  # the inputs for a set of cards: one for each copy of each rank
FEW = 8  # numbers of cards are thermometer-coded up to this
LATEST_MOVES = 4
MAIN_RANK = len(KINDS)  # a main part is its kind and rank, both one-hot, then its rank and length
MAIN_SIZE = MAIN_RANK + RANKS + 2
BIDDING_SIZE = fields.TO_BEAT_CARDS - fields.BIDS

SUMMARY = Layout()
FEWEST = SUMMARY.add("fewest_moves")
FEWEST_BITS = SUMMARY.add("fewest_moves_thermometer", 5)
COST = SUMMARY.add("cost")
CARDS = SUMMARY.add("cards")
GROUPS = SUMMARY.add("solos_pairs_trios", 3)
CHAINS = SUMMARY.add("chains")
BOMBS = SUMMARY.add("bombs")
WEAK = SUMMARY.add("expected_beaten_moves")
STRONG = SUMMARY.add("expected_unbeaten_moves")
RUN_OUT = SUMMARY.add("p_run_out")
LOWEST = SUMMARY.add("lowest_two_solos_and_pairs", 4)
TOPS = SUMMARY.add("p_highest_solo_pair_trio_unbeaten", 3)
SUMMARY_SIZE = SUMMARY.size

POSITION = Layout()
HAND = POSITION.add("hand", DECK)
HAND_SUMMARY = POSITION.add("hand_summary", SUMMARY_SIZE)
UNSEEN = POSITION.add("unseen", DECK)
KNOWN = POSITION.add("bottom_cards_in_landlords_hand", RANKS)
PLAYED = POSITION.add("played_by_others", 2 * RANKS)
LEFT = POSITION.add("cards_left_to_others", 2 * (FEW + 1))
P_BOMB = POSITION.add("p_bomb", 2)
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
UNBEATEN = MOVE.add("p_unbeaten")
RUNS_OUT = MOVE.add("p_unbeaten_and_run_out")
LETS_OUT = MOVE.add("lets_next_previous_go_out", 2)
HOLDS_HIGHER = MOVE.add("keeps_a_higher_move")
LOWER_ANSWERS = MOVE.add("lower_answers")
CHANGE = MOVE.add("change_in_fewest_cost_weak", 3)
REST = MOVE.add("rest", DECK - SMALL)  # without the fourth copies, which the summary has as bombs
REST_SUMMARY = MOVE.add("rest_summary", SUMMARY_SIZE)
MOVE_SIZE = MOVE.size


class Opponents(NamedTuple):
    """A seat's opponents. For a peasant, both `first` and `second` are the landlord."""

    holdings: np.ndarray  # of every seat
    cards_left: tuple[int, ...]
    first: int
    second: int


@inlined
def opponents_of(seat: int, landlord: int, holdings: Array, left: tuple[int, ...]) -> Opponents:
    if landlord < 0 or landlord == seat:
        return Opponents(holdings, left, seat_after(seat, NEXT), seat_after(seat, PREVIOUS))
    return Opponents(holdings, left, landlord, landlord)


@inlined
def _p_unbeaten(opponents: Opponents, main: int) -> float:
    """The probability that no opponent holds a higher move of the kind."""
    first, second = opponents.first, opponents.second
    p = 1 - p_beats(opponents.holdings[first], opponents.cards_left[first], main)
    if second != first:
        p *= 1 - p_beats(opponents.holdings[second], opponents.cards_left[second], main)
    return p


@inlined
def write_copies(out: np.ndarray, field: int, cards: int, most: int) -> None:
    for rank in range(RANKS):
        out[field + rank] = count(cards, rank) > 0
    for copies in range(1, most):
        for rank in range(SMALL):
            out[field + RANKS + (copies - 1) * SMALL + rank] = count(cards, rank) > copies


@inlined
def write_thermometer(out: np.ndarray, field: int, number: int) -> None:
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
def _tally(tally: tuple[float, float, float], p: float) -> tuple[float, float, float]:
    """Add a move's probability to the sum, the minimum, and the product of all but the minimum."""
    unbeaten, weakest, others = tally  # the weakest move is played last, so it need not win
    return unbeaten + p, min(weakest, p), others * max(weakest, p)


@compiled
def write_summary(out: np.ndarray, hand: int, opponents: Opponents) -> None:
    """The hand's decomposition, and how likely each of its moves is to go unbeaten."""
    parts, fewest = decompose(hand)
    tally, chains = (1.0 * size(parts.bombs), 1.0, 1.0), parts.chains
    while chains:
        tally = _tally(tally, _p_unbeaten(opponents, chains & TOP_CHAIN))
        out[CHAINS] += 0.5
        chains >>= CHAIN_BITS
    groups = parts.solos, parts.pairs, parts.trios
    for group in range(TRIO + 1):
        first, ranks = FIRST_OF_KIND[group], groups[group]
        out[GROUPS + group] = size(ranks) / 3
        held = at_least(hand, group + 1)
        if held:
            out[TOPS + group] = _p_unbeaten(opponents, first + highest(held))
        while ranks:
            tally = _tally(tally, _p_unbeaten(opponents, first + lowest(ranks)))
            ranks &= ranks - 1
    for group in range(PAIR + 1):
        ranks = groups[group]
        out[LOWEST + 2 * group] = 1 - lowest(ranks) / RANKS
        out[LOWEST + 2 * group + 1] = 1 - lowest(ranks & (ranks - 1)) / RANKS
    for threshold in range(COST - FEWEST_BITS):
        out[FEWEST_BITS + threshold] = fewest <= threshold
    out[FEWEST], out[COST], out[CARDS] = fewest / 4, parts.cost / 25, size(hand) / 10
    out[BOMBS] = size(parts.bombs)
    out[WEAK], out[STRONG], out[RUN_OUT] = (parts.moves - tally[0]) / 3, tally[0] / 2, tally[2]


@inlined
def copy_values(out: np.ndarray, field: int, source: np.ndarray, start: int, length: int) -> None:
    for place in range(length):
        out[field + place] = source[start + place]


@inlined
def known_cards(observation: np.ndarray, observed: Observed) -> int:
    """The bottom cards that another seat, the landlord, must still hold."""
    if observed.landlord <= 0:
        return 0
    played = read_cards(observation, fields.PLAYED + observed.landlord * RANKS)
    return without(read_cards(observation, fields.BOTTOM), played)


@compiled
def _position_row(game: int, observations: Array, holdings: Array, positions: Array) -> None:
    observation, out = observations[game], positions[game]
    observed = read_observation(observation)
    opponents = opponents_of(0, observed.landlord, holdings[game], observed.cards_left)
    known = known_cards(observation, observed)
    pool = without(observed.unseen, known)
    for other in (NEXT, PREVIOUS):
        theirs, left = opponents.holdings[other], observed.cards_left[other]
        fill_holdings(theirs, known if other == observed.landlord else 0, pool, left)
        write_thermometer(out, LEFT + (other - 1) * (FEW + 1), left)
        out[P_BOMB + other - 1] = p_bomb(theirs)
    write_copies(out, HAND, observed.turn.hand, 4)
    write_summary(out[HAND_SUMMARY:], observed.turn.hand, opponents)
    write_copies(out, UNSEEN, observed.unseen, 4)
    write_copies(out, KNOWN, known, 1)
    write_main(out, TO_BEAT, observed.turn.to_beat)
    copy_values(out, PLAYED, observation, fields.PLAYED + RANKS, 2 * RANKS)
    copy_values(out, LANDLORD, observation, fields.LANDLORD, SEATS)
    copy_values(out, TO_BEAT_BY, observation, fields.TO_BEAT_BY, SEATS)
    copy_values(out, LATEST, observation, fields.LATEST_CARDS, LATEST_MOVES * RANKS)
    copy_values(out, PASSES, observation, fields.LATEST_PASSES, fields.LATEST)
    copy_values(out, BIDDING, observation, fields.BIDS, BIDDING_SIZE)


@inlined
def _write_replies(out: Array, opponents: Opponents, main: int, played: int) -> None:
    """The probability that each other seat can beat `main`, and that it goes out by doing so."""
    for other in (NEXT, PREVIOUS):
        p = p_beats(opponents.holdings[other], opponents.cards_left[other], main)
        out[BEATEN_BY + other - 1] = p
        out[LETS_OUT + other - 1] = p if opponents.cards_left[other] == played else 0
    out[UNBEATEN] = _p_unbeaten(opponents, main)


@compiled
def _write_move(
    out: Array, observed: Observed, opponents: Opponents, opening: int, cards: int
) -> None:
    rest, to_beat = observed.turn.hand - cards, observed.turn.to_beat
    write_copies(out, REST, rest, 3)
    write_summary(out[REST_SUMMARY:], rest, opponents)
    if opening >= FIRST_BID:
        out[BID + opening - FIRST_BID] = 1
    elif opening == PASS:
        out[IS_PASS] = 1
        _write_replies(out, opponents, to_beat, size(MAIN_CARDS[to_beat]))
    else:
        write_main(out, MAIN, opening)
        _write_replies(out, opponents, opening, size(cards))
        out[RUNS_OUT] = out[UNBEATEN] * out[REST_SUMMARY + RUN_OUT] if rest else 1
        if LENGTH[opening] == 1:
            alike = at_least(rest, count(cards, RANK[opening]))
            higher = from_rank(alike, RANK[opening] + 1)
            floor = 0 if to_beat == NOTHING else min(RANK[to_beat] + 1, RANK[opening])
            out[HOLDS_HIGHER] = highest(higher) / BIG
            out[LOWER_ANSWERS] = size(from_rank(alike, floor) - higher) / 4


@inlined
def pack(counts: np.ndarray) -> int:
    """`from_counts` for compiled code."""
    cards = 0
    for rank in range(RANKS):
        cards += counts[rank] * one(rank)
    return cards


@compiled
def _move_row(
    row: int,
    observations: Array,
    holdings: Array,
    positions: Array,
    moves: tuple[Array, ...],
    out: Array,
) -> None:
    games, actions, cards = moves
    game, move = games[row], out[row]
    observed = read_observation(observations[game])
    opponents = opponents_of(0, observed.landlord, holdings[game], observed.cards_left)
    opening = actions[row, 0] if observed.turn.main == NOTHING else observed.turn.main
    _write_move(move, observed, opponents, opening, pack(cards[row]))
    for place, field in enumerate((FEWEST, COST, WEAK)):
        change = move[REST_SUMMARY + field] - positions[game, HAND_SUMMARY + field]
        move[CHANGE + place] = 3 * change


def policy_features(observations: Any, moves: WholeMoves) -> tuple[Any, ...]:
    """Position features, move features, and each move's game. Every game must have a move."""
    count, games = len(observations), moves.games
    holdings = zeros_beside(observations, (count, *HOLDINGS_SHAPE), np.float32)
    positions = zeros_beside(observations, (count, POSITION_SIZE), np.float32)
    features = zeros_beside(observations, (len(games), MOVE_SIZE), np.float32)
    for_rows(_position_row, count, observations, holdings, positions)
    each_move = games, moves.actions, moves.cards
    for_rows(_move_row, len(games), observations, holdings, positions, each_move, features)
    return positions, features, games
