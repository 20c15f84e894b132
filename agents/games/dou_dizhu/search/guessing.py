"""Deals the unseen cards in ways that fit an observation, and weighs them by the latest moves.

In these states the observer has seat 0, or in the bidding its real seat.
"""

import numpy as np

from card_agents.games.dou_dizhu.features import known_cards
from card_agents.games.dou_dizhu.going_out import move_going_out
from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_envs.core.records import Array
from card_envs.core.state import take_states
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import ACTIONS, HIGHEST_BID, NOTHING
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.counts import BITS, FIELD, RANKS, without
from card_envs.dou_dizhu.legal import Turn
from card_envs.dou_dizhu.observation import read_cards, read_number, seen_in_observation
from card_envs.dou_dizhu.rules import LATEST, NOBODY, SEATS, STATE, DouDizhuState, seat_after
from card_envs.jit import compiled, inlined, int64

from .playing_on import observations_of

ONES = 1 << BITS * np.arange(RANKS)
"""Counts by rank, times these, add up to a set of cards."""

_WHIMS = 0.03  # the chance that a seat makes a move that the network would not


@compiled
def _read(observation: Array, states: Array, left: Array) -> tuple[int, int]:
    """Fill in what all can see, and the hand. Gives the cards to deal, and the landlord's known."""
    state, seen = states[0], seen_in_observation(observation)
    state.bidding, state.seat = seen.landlord == NOBODY, 0
    for place in range(SEATS * fields.BID_CHOICES if state.bidding else 0):
        state.seat += observation[fields.BIDS + place] > 0
    state.seat = min(state.seat, SEATS - 1)
    for place in range(SEATS):
        seat = seat_after(state.seat, place)
        state.played[seat] = read_cards(observation, fields.PLAYED + place * RANKS)
        state.bids[seat], left[seat] = NOTHING, seen.cards_left[place]
        for bid in range(fields.BID_CHOICES if state.bidding else 0):
            if observation[fields.BIDS + place * fields.BID_CHOICES + bid]:
                state.bids[seat] = bid
    for age in range(LATEST):
        cards = read_cards(observation, fields.LATEST_CARDS + age * RANKS)
        state.latest[age] = cards if cards or observation[fields.LATEST_PASSES + age] else NOTHING
    state.hands[state.seat], state.to_beat, state.main, state.kickers = seen.turn
    state.landlord, state.to_beat_by = seen.landlord, seen.to_beat_by
    state.to_beat_cards = read_cards(observation, fields.TO_BEAT_CARDS)
    state.bottom = read_cards(observation, fields.BOTTOM)
    state.bid = read_number(observation, fields.BID, HIGHEST_BID) if state.bidding else 1
    state.doublings = read_number(observation, fields.DOUBLINGS, fields.MOST_DOUBLINGS)
    state.landlord_moves = read_number(observation, fields.LANDLORD_MOVES, 2)
    known = known_cards(observation, seen)
    return without(seen.unseen, known), known


class Guesser:
    def __init__(self, observation: np.ndarray) -> None:
        self._seen, left = np.zeros(1, STATE), np.zeros(SEATS, np.int64)
        pool, self.known = _read(observation, self._seen, left)
        self.cards_left = int(left.sum())
        self._pool = np.repeat(ONES, pool // ONES & FIELD)
        own, landlord = int(self._seen["seat"][0]), int(self._seen["landlord"][0])
        left[own] = 0
        if self.known:
            left[landlord] -= (self.known // ONES & FIELD).sum()
            self._seen["hands"][0, landlord] = self.known
        if left.min() < 0 or len(self._pool) - left.sum() != (SEATS if landlord == NOBODY else 0):
            raise ValueError("the observation's cards do not add up; pass it as the env gave it")
        self._ends = np.append(0, left.cumsum())

    def deal(self, count: int, rng: np.random.RandomState) -> tuple[np.ndarray, np.ndarray]:
        """The different ones of so many random deals, and how often each came up."""
        order = rng.random_sample((count, len(self._pool))).argsort(axis=1)
        sums = np.pad(self._pool[order].cumsum(axis=1), ((0, 0), (1, 0)))
        hands, times = np.unique(np.diff(sums[:, self._ends]), axis=0, return_counts=True)
        states = take_states(self._seen, np.zeros(len(hands), np.int64))
        states["hands"] += hands
        states["bottom"] += self._pool.sum() - hands.sum(axis=1)
        return states, times


@inlined
def _main_part(cards: int) -> int:
    opening, _ = move_going_out(Turn(cards, int64(NOTHING), int64(NOTHING), 0))
    return opening if opening < ACTIONS else NOTHING


@inlined
def _undo(state: DouDizhuState, to_beat: int, age: int) -> None:
    cards, seat = state.latest[0], seat_after(state.seat, 2)
    state.seat, state.main, state.kickers = seat, NOTHING, 0
    state.hands[seat] += cards
    state.played[seat] = without(state.played[seat], cards)
    for later in range(LATEST):
        state.latest[later] = state.latest[later + 1] if later + 1 < LATEST else NOTHING
    state.to_beat, state.to_beat_cards = to_beat, max(state.latest[age], 0)
    state.to_beat_by = NOBODY if to_beat == NOTHING else seat_after(seat, 2 - age)


@compiled
def _take_back(states: Array) -> int:
    """Undo the latest move, which all states share, and give its cards."""
    cards, age = states[0].latest[0], int64(states[0].latest[1] == 0)
    to_beat = _main_part(max(states[0].latest[1 + age], 0))
    for row in range(len(states)):
        _undo(states[row], to_beat, age)
    return cards


def likelihoods(states: np.ndarray, player: WholeMoveScorer) -> np.ndarray:
    """How likely the `player` would have made the others' latest moves with each deal's hands."""
    chances, rows = np.ones(len(states)), np.arange(len(states))
    states, latest = take_states(states, rows), states["latest"][0].tolist()
    for age in range(LATEST - 1):
        # Before the oldest pass in sight, the move to beat is unknown.
        if latest[age] == NOTHING or (age == LATEST - 2 and latest[-1] == 0):
            break
        cards = _take_back(states)
        if states["seat"][0] == 0:
            continue
        seen = observations_of(states, rows)
        moves = whole_moves(seen)
        free = np.flatnonzero(moves.counts > 1)
        if len(free):
            moves = moves.of(free)
            odds = _probabilities(player.score(seen[free], moves), moves.starts)
            made = np.bincount(moves.games, odds * (moves.cards @ ONES == cards))
            chances[free] *= _WHIMS + (1 - _WHIMS) * made
    return chances


def _probabilities(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of each move among those of its game."""
    counts = np.diff(starts)
    odds = np.exp(scores - np.maximum.reduceat(scores, starts[:-1]).repeat(counts), dtype=float)
    return odds / np.add.reduceat(odds, starts[:-1]).repeat(counts)


def thin_out(weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` rows that stand for all, and their shares."""
    if len(weights) <= count:
        return np.arange(len(weights)), weights / weights.sum()
    marks = (np.arange(count) + 0.5) / count * weights.sum()
    rows, times = np.unique(weights.cumsum().searchsorted(marks), return_counts=True)
    return rows, times / count
