"""Determinization: samples full states that are consistent with one seat's observation.

The hidden cards are dealt uniformly, or by the belief network of `beliefs/`. In the sampled states
the observer has seat 0, except in the bidding, where it keeps its real seat.
"""

import numpy as np

from card_agents.games.dou_dizhu.beliefs.network import draw_hands
from card_agents.games.dou_dizhu.features import known_cards
from card_agents.players.policy import Weights
from card_envs.core.state import take_states
from card_envs.core.structs import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import HIGHEST_BID, NOTHING
from card_envs.dou_dizhu.counts import ONE_OF_EACH, RANKS, from_counts, to_counts, without
from card_envs.dou_dizhu.observation import read_cards, read_number, read_observation
from card_envs.dou_dizhu.rules import LATEST, NOBODY, SEATS, STATE, seat_after
from card_envs.jit import compiled


@compiled
def _read_state(observation: Array, states: Array, left: Array) -> tuple[int, int]:
    """Fill in what the seat knows. Returns the cards to deal, and the landlord's known cards."""
    state, observed = states[0], read_observation(observation)
    state.bidding, state.seat = observed.landlord == NOBODY, 0
    for place in range(SEATS * fields.BID_CHOICES if state.bidding else 0):
        state.seat += observation[fields.BIDS + place] > 0
    state.seat = min(state.seat, SEATS - 1)
    for place in range(SEATS):
        seat = seat_after(state.seat, place)
        state.played[seat] = read_cards(observation, fields.PLAYED + place * RANKS)
        state.bids[seat], left[seat] = NOTHING, observed.cards_left[place]
        for bid in range(fields.BID_CHOICES if state.bidding else 0):
            if observation[fields.BIDS + place * fields.BID_CHOICES + bid]:
                state.bids[seat] = bid
    for age in range(LATEST):
        cards = read_cards(observation, fields.LATEST_CARDS + age * RANKS)
        state.latest[age] = cards if cards or observation[fields.LATEST_PASSES + age] else NOTHING
    state.hands[state.seat], state.to_beat, state.main, state.kickers = observed.turn
    state.landlord, state.to_beat_by = observed.landlord, observed.to_beat_by
    state.to_beat_cards = read_cards(observation, fields.TO_BEAT_CARDS)
    state.bottom = read_cards(observation, fields.BOTTOM)
    state.bid = read_number(observation, fields.BID, HIGHEST_BID) if state.bidding else 1
    state.doublings = read_number(observation, fields.DOUBLINGS, fields.MOST_DOUBLINGS)
    state.landlord_moves = read_number(observation, fields.LANDLORD_MOVES, 2)
    known = known_cards(observation, observed)
    return without(observed.unseen, known), known


class Determinizer:
    def __init__(self, observation: np.ndarray) -> None:
        self.observation = observation
        self._state, left = np.zeros(1, STATE), np.zeros(SEATS, np.int64)
        pool, self.known = _read_state(observation, self._state, left)
        self.cards_left = int(left.sum())
        self._pool = ONE_OF_EACH.repeat(to_counts(pool))
        own, landlord = int(self._state["seat"][0]), int(self._state["landlord"][0])
        left[own] = 0
        if self.known:
            left[landlord] -= to_counts(self.known).sum()
            self._state["hands"][0, landlord] = self.known
        if left.min() < 0 or len(self._pool) - left.sum() != (SEATS if landlord == NOBODY else 0):
            raise ValueError("the observation's cards do not add up; pass it as the env gave it")
        self._ends = np.append(0, left.cumsum())  # where each seat's share of the pool ends

    def sample(
        self, count: int, rng: np.random.RandomState, beliefs: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw `count` determinizations. Returns the distinct ones, and how often each was drawn.

        Without `beliefs`, and in the bidding, the cards are dealt uniformly.
        """
        if beliefs is None or self._state["bidding"][0]:
            order = rng.random_sample((count, len(self._pool))).argsort(axis=1)
            sums = np.pad(self._pool[order].cumsum(axis=1), ((0, 0), (1, 0)))
            hands = np.diff(sums[:, self._ends])
        else:
            draws = rng.random_sample((count, RANKS))
            next_hands = from_counts(draw_hands(beliefs, self.observation, self._ends[2], draws))
            hands = np.stack([0 * next_hands, next_hands, self._pool.sum() - next_hands], axis=1)
        hands, counts = np.unique(hands, axis=0, return_counts=True)
        states = take_states(self._state, np.zeros(len(hands), np.int64))
        states["hands"] += hands
        states["bottom"] += self._pool.sum() - hands.sum(axis=1)
        return states, counts
