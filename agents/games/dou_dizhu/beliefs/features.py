"""The belief model's input: the cards, and for each rank what each seat did in recent turns."""

import numpy as np

from card_agents.games.dou_dizhu.features import DECK, copy_values, known_cards, write_copies
from card_agents.games.dou_dizhu.going_out import main_part
from card_envs.core.layout import Layout
from card_envs.core.structs import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import FIRST_BOMB, KIND, LENGTH, MAIN_CARDS, NOTHING, RANK, TRIO
from card_envs.dou_dizhu.counts import RANKS, count, without
from card_envs.dou_dizhu.legal import LARGEST_HAND
from card_envs.dou_dizhu.observation import read_cards, read_observation
from card_envs.dou_dizhu.rules import LATEST, SEATS
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.rows import for_rows

_DECAY = 0.85  # an event's feature is multiplied by this for each later move
_SHAPES = 4  # solos, pairs, trios with or without kickers, and all else

_EVENTS = Layout()
_LED = _EVENTS.add("led", _SHAPES)
_ANSWERED = _EVENTS.add("answered_with", _SHAPES)
_SKIPPED = _EVENTS.add("answered_an_opponent_with_a_higher_rank", _SHAPES)
_PASSED = _EVENTS.add("passed_an_opponent_with_a_lower_rank", _SHAPES)
_PASSED_PARTNER = _EVENTS.add("passed_the_partner_with_a_lower_rank")
_KICKER = _EVENTS.add("kicker")
_PLAYED = _EVENTS.add("cards_played")
_EVENT_COUNT = _EVENTS.size
RANK_FEATURES = SEATS * _EVENT_COUNT

FEATURES = Layout()
BY_RANK = FEATURES.add("events_by_seat_and_rank", RANK_FEATURES * RANKS)
_HAND = FEATURES.add("hand", DECK)
_POOL = FEATURES.add("cards_to_sample", DECK)
_KNOWN = FEATURES.add("bottom_cards_in_landlords_hand", RANKS)
_LEFT = FEATURES.add("cards_left", SEATS * LARGEST_HAND)
_LANDLORD = FEATURES.add("landlord", SEATS)
_LATEST = FEATURES.add("latest_two_moves", 2 * RANKS)
_BIDS = FEATURES.add("bids", SEATS * fields.BID_CHOICES)


@inlined
def _shape(main: int) -> int:
    return min(KIND[main], TRIO) if LENGTH[main] == 1 and main < FIRST_BOMB else _SHAPES - 1


@inlined
def _mark_cards(out: Array, event: int, cards: int, weight: float) -> None:
    for rank in range(RANKS):
        if count(cards, rank):
            out[event * RANKS + rank] = weight


@inlined
def _mark_between(out: Array, event: int, low: int, high: int, weight: float) -> None:
    for rank in range(low + 1, high):
        out[event * RANKS + rank] = weight


@inlined
def _mark_move(out: Array, cards: int, to_beat: int, of_opponent: bool, weight: float) -> None:
    main = main_part(cards)
    if main != NOTHING:
        event = _LED if to_beat == NOTHING else _ANSWERED
        _mark_cards(out, event + _shape(main), MAIN_CARDS[main], weight)
        _mark_cards(out, _KICKER, cards - MAIN_CARDS[main], weight)
    if to_beat == NOTHING:
        return
    if main == NOTHING:
        event = _PASSED + _shape(to_beat) if of_opponent else _PASSED_PARTNER
        _mark_between(out, event, RANK[to_beat], RANKS, weight)
    elif of_opponent:
        reached = RANK[main] if KIND[main] == KIND[to_beat] else RANKS
        _mark_between(out, _SKIPPED + _shape(to_beat), RANK[to_beat], reached, weight)


@inlined
def _latest(observation: Array, age: int) -> int:
    return read_cards(observation, fields.LATEST_CARDS + age * RANKS)


@compiled
def _write_events(out: Array, observation: Array, landlord: int) -> None:
    """The oldest move that the observation shows counts as a lead."""
    to_beat, to_beat_by = int64(NOTHING), 0
    for age in range(LATEST - 1, -1, -1):
        cards, seat = _latest(observation, age), SEATS - 1 - age % SEATS
        to_beat = NOTHING if seat == to_beat_by else to_beat
        of_opponent = seat == landlord or to_beat_by == landlord
        _mark_move(out[seat * _EVENT_COUNT * RANKS :], cards, to_beat, of_opponent, _DECAY**age)
        if cards:
            to_beat, to_beat_by = main_part(cards), seat
    for seat in range(SEATS):
        for rank in range(RANKS):
            played = observation[fields.PLAYED + seat * RANKS + rank]
            out[(seat * _EVENT_COUNT + _PLAYED) * RANKS + rank] = 2 * played


@compiled
def _write_features(row: int, observations: Array, features: Array, pools: Array) -> None:
    observation, out = observations[row], features[row]
    observed = read_observation(observation)
    known = known_cards(observation, observed)
    pool = without(observed.unseen, known)
    _write_events(out[BY_RANK:], observation, observed.landlord)
    write_copies(out, _HAND, observed.turn.hand, 4)
    write_copies(out, _POOL, pool, 4)
    write_copies(out, _KNOWN, known, 1)
    for seat in range(SEATS):
        for cards in range(observed.cards_left[seat]):
            out[_LEFT + seat * LARGEST_HAND + cards] = 1
    for age in range(2):
        write_copies(out, _LATEST + age * RANKS, _latest(observation, age), 1)
    copy_values(out, _LANDLORD, observation, fields.LANDLORD, SEATS)
    copy_values(out, _BIDS, observation, fields.BIDS, SEATS * fields.BID_CHOICES)
    for rank in range(RANKS):
        pools[row, rank] = count(pool, rank)


def features_of(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For seats on turn. Also returns the pools: by rank, the cards whose holder is unknown."""
    features = np.zeros((len(observations), FEATURES.size), np.float32)
    pools = np.zeros((len(observations), RANKS), np.int64)
    for_rows(_write_features, len(features), observations, features, pools)
    return features, pools
