"""What the network is told: the cards, and rank by rank what each seat did in its latest turns."""

import numpy as np

from card_agents.games.dou_dizhu.features import DECK, copy_values, known_cards, write_copies
from card_agents.games.dou_dizhu.going_out import main_part
from card_envs.core.layout import Layout
from card_envs.core.records import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import FIRST_BOMB, KIND, LENGTH, MAIN_CARDS, NOTHING, RANK, TRIO
from card_envs.dou_dizhu.counts import RANKS, count, without
from card_envs.dou_dizhu.legal import LARGEST_HAND
from card_envs.dou_dizhu.observation import read_cards, read_observation
from card_envs.dou_dizhu.rules import LATEST, SEATS
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.rows import for_rows

_FADING = 0.85  # for each move since
_SHAPES = 4  # solos, pairs, trios with or without kickers, and all else

_DEEDS = Layout()
_LED = _DEEDS.add("led", _SHAPES)
_ANSWERED = _DEEDS.add("answered_with", _SHAPES)
_SKIPPED = _DEEDS.add("answered_a_rival_with_a_higher_rank", _SHAPES)
_PASSED = _DEEDS.add("passed_a_rival_with_a_lower_rank", _SHAPES)
_PASSED_PARTNER = _DEEDS.add("passed_the_partner_with_a_lower_rank")
_KICKER = _DEEDS.add("kicker")
_PLAYED = _DEEDS.add("cards_played")
_DEED_COUNT = _DEEDS.size
RANK_CLUES = SEATS * _DEED_COUNT

CLUES = Layout()
BY_RANK = CLUES.add("deeds_by_seat_and_rank", RANK_CLUES * RANKS)
_HAND = CLUES.add("hand", DECK)
_POOL = CLUES.add("cards_to_guess", DECK)
_KNOWN = CLUES.add("bottom_cards_in_landlords_hand", RANKS)
_LEFT = CLUES.add("cards_left", SEATS * LARGEST_HAND)
_LANDLORD = CLUES.add("landlord", SEATS)
_LATEST = CLUES.add("latest_two_moves", 2 * RANKS)
_BIDS = CLUES.add("bids", SEATS * fields.BID_CHOICES)


@inlined
def _shape(main: int) -> int:
    return min(KIND[main], TRIO) if LENGTH[main] == 1 and main < FIRST_BOMB else _SHAPES - 1


@inlined
def _mark_cards(out: Array, deed: int, cards: int, weight: float) -> None:
    for rank in range(RANKS):
        if count(cards, rank):
            out[deed * RANKS + rank] = weight


@inlined
def _mark_between(out: Array, deed: int, low: int, high: int, weight: float) -> None:
    for rank in range(low + 1, high):
        out[deed * RANKS + rank] = weight


@inlined
def _mark_move(out: Array, cards: int, to_beat: int, of_a_rival: bool, weight: float) -> None:
    main = main_part(cards)
    if main != NOTHING:
        deed = _LED if to_beat == NOTHING else _ANSWERED
        _mark_cards(out, deed + _shape(main), MAIN_CARDS[main], weight)
        _mark_cards(out, _KICKER, cards - MAIN_CARDS[main], weight)
    if to_beat == NOTHING:
        return
    if main == NOTHING:
        deed = _PASSED + _shape(to_beat) if of_a_rival else _PASSED_PARTNER
        _mark_between(out, deed, RANK[to_beat], RANKS, weight)
    elif of_a_rival:
        reached = RANK[main] if KIND[main] == KIND[to_beat] else RANKS
        _mark_between(out, _SKIPPED + _shape(to_beat), RANK[to_beat], reached, weight)


@inlined
def _latest(observation: Array, age: int) -> int:
    return read_cards(observation, fields.LATEST_CARDS + age * RANKS)


@compiled
def _write_deeds(out: Array, observation: Array, landlord: int) -> None:
    """The oldest move in sight counts as a lead."""
    to_beat, to_beat_by = int64(NOTHING), 0
    for age in range(LATEST - 1, -1, -1):
        cards, seat = _latest(observation, age), SEATS - 1 - age % SEATS
        to_beat = NOTHING if seat == to_beat_by else to_beat
        of_a_rival = seat == landlord or to_beat_by == landlord
        _mark_move(out[seat * _DEED_COUNT * RANKS :], cards, to_beat, of_a_rival, _FADING**age)
        if cards:
            to_beat, to_beat_by = main_part(cards), seat
    for seat in range(SEATS):
        for rank in range(RANKS):
            played = observation[fields.PLAYED + seat * RANKS + rank]
            out[(seat * _DEED_COUNT + _PLAYED) * RANKS + rank] = 2 * played


@compiled
def _write_clues(row: int, observations: Array, clues: Array, pools: Array) -> None:
    observation, out = observations[row], clues[row]
    seen = read_observation(observation)
    known = known_cards(observation, seen)
    pool = without(seen.unseen, known)
    _write_deeds(out[BY_RANK:], observation, seen.landlord)
    write_copies(out, _HAND, seen.turn.hand, 4)
    write_copies(out, _POOL, pool, 4)
    write_copies(out, _KNOWN, known, 1)
    for seat in range(SEATS):
        for cards in range(seen.cards_left[seat]):
            out[_LEFT + seat * LARGEST_HAND + cards] = 1
    for age in range(2):
        write_copies(out, _LATEST + age * RANKS, _latest(observation, age), 1)
    copy_values(out, _LANDLORD, observation, fields.LANDLORD, SEATS)
    copy_values(out, _BIDS, observation, fields.BIDS, SEATS * fields.BID_CHOICES)
    for rank in range(RANKS):
        pools[row, rank] = count(pool, rank)


def clues_of(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For seats that are to play. Also, by rank, the cards that either other seat may hold."""
    clues = np.zeros((len(observations), CLUES.size), np.float32)
    pools = np.zeros((len(observations), RANKS), np.int64)
    for_rows(_write_clues, len(clues), observations, clues, pools)
    return clues, pools
