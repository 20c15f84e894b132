"""Deals the unseen cards in ways that fit an observation.

In these states the observer has seat 0, or in the bidding its real seat.
"""

import numpy as np

from card_agents.games.dou_dizhu.beliefs.network import draw_hands
from card_agents.games.dou_dizhu.features import known_cards
from card_agents.players.policy import Weights
from card_envs.core.records import Array
from card_envs.core.state import take_states
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import HIGHEST_BID, NOTHING
from card_envs.dou_dizhu.counts import BITS, FIELD, RANKS, without
from card_envs.dou_dizhu.observation import read_cards, read_number, seen_in_observation
from card_envs.dou_dizhu.rules import LATEST, NOBODY, SEATS, STATE, seat_after
from card_envs.jit import compiled

ONES = 1 << BITS * np.arange(RANKS, dtype=np.int64)
"""Counts by rank, times these, add up to a set of cards."""


def counts_of(cards: np.ndarray | int) -> np.ndarray:
    """Sets of cards by rank, along a new last axis."""
    return np.expand_dims(cards, -1) // ONES & FIELD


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
        self.observation = observation
        self._seen, left = np.zeros(1, STATE), np.zeros(SEATS, np.int64)
        pool, self.known = _read(observation, self._seen, left)
        self.cards_left = int(left.sum())
        self._pool = np.repeat(ONES, counts_of(pool))
        own, landlord = int(self._seen["seat"][0]), int(self._seen["landlord"][0])
        left[own] = 0
        if self.known:
            left[landlord] -= counts_of(self.known).sum()
            self._seen["hands"][0, landlord] = self.known
        if left.min() < 0 or len(self._pool) - left.sum() != (SEATS if landlord == NOBODY else 0):
            raise ValueError("the observation's cards do not add up; pass it as the env gave it")
        self._ends = np.append(0, left.cumsum())

    def deal(
        self, count: int, rng: np.random.RandomState, beliefs: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The different ones of so many deals, and how often each came up.

        Without `beliefs`, and in the bidding, the cards are dealt fairly.
        """
        if beliefs is None or self._seen["bidding"][0]:
            order = rng.random_sample((count, len(self._pool))).argsort(axis=1)
            sums = np.pad(self._pool[order].cumsum(axis=1), ((0, 0), (1, 0)))
            hands = np.diff(sums[:, self._ends])
        else:
            draws = rng.random_sample((count, RANKS))
            nexts = draw_hands(beliefs, self.observation, self._ends[2], draws) @ ONES
            hands = np.stack([0 * nexts, nexts, self._pool.sum() - nexts], axis=1)
        hands, times = np.unique(hands, axis=0, return_counts=True)
        states = take_states(self._seen, np.zeros(len(hands), np.int64))
        states["hands"] += hands
        states["bottom"] += self._pool.sum() - hands.sum(axis=1)
        return states, times
