"""A position as one integer, which is equal for positions with the same future.

From the highest bit down, a key has its stage, the cards left of each value, and both totals. The
stage is the number of cards drawn and then the phase, so every action raises it.
"""

from typing import Any

import numpy as np

from card_envs.jit import compiled, formula, inlined, int64
from card_envs.ten_and_half.observation import (
    BUST,
    CARDS_LEFT,
    IS_DEALER,
    LAYOUT,
    MOST_OF_A_VALUE,
    OTHER_TOTAL,
    OWN_TOTAL,
    PLAYER_DONE,
    observe,
    read_total,
)
from card_envs.ten_and_half.rules import DEALER, PLAYER, RULES, STATE, VALUES, TenAndHalfState

STAGE = 45  # its lowest bit, which is set if the player is to act
_DECK = RULES.deck_size


@inlined
def key_of(state: TenAndHalfState) -> int:
    key, drawn = int64(0), int64(_DECK)
    for value in range(VALUES):
        key, drawn = key << 3 | int64(state.left[value]), drawn - state.left[value]
    for seat in (PLAYER, DEALER):
        key = key << 5 | min(int64(state.totals[seat]), BUST)
    return (4 * drawn + 2 * state.player_done + (state.seat == PLAYER)) << STAGE | key


@formula
def seat_of(key: Any) -> Any:
    return 1 - (key >> STAGE & 1)


@inlined
def cards_left(key: int, value: int) -> int:
    return key >> (40 - 3 * value) & (7 if value else 31)


@inlined
def all_cards_left(key: int) -> int:
    return _DECK - (key >> STAGE) // 4


@inlined
def restore(key: int, state: TenAndHalfState) -> None:
    for value in range(VALUES):
        state.left[value] = cards_left(key, value)
    state.totals[PLAYER], state.totals[DEALER] = key >> 5 & 31, key & 31
    state.player_done, state.seat = key >> STAGE & 2 > 0, seat_of(key)


def keys_of(states: np.ndarray) -> np.ndarray:
    keys = np.empty(len(states), np.int64)
    _fill_keys(states, keys)
    return keys


def keys_seen(observations: np.ndarray) -> np.ndarray:
    """Those of the positions in which the seat to act sees `observations`."""
    keys = np.empty(len(observations), np.int64)
    _read_observations(observations, np.zeros(1, STATE), keys)
    return keys


def observations_of(keys: np.ndarray) -> np.ndarray:
    observations = np.zeros((len(keys), LAYOUT.size), np.float32)
    _observe_all(keys, np.zeros(1, STATE), observations)
    return observations


@compiled
def _fill_keys(states: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(states)):
        keys[row] = key_of(states[row])


@compiled
def _read_observations(observations: np.ndarray, scratch: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        observation, state = observations[row], scratch[0]
        state.seat, state.player_done = observation[IS_DEALER] > 0, observation[PLAYER_DONE] > 0
        state.totals[state.seat] = read_total(observation, OWN_TOTAL)
        state.totals[1 - state.seat] = read_total(observation, OTHER_TOTAL)
        for value in range(VALUES):
            state.left[value] = observation[CARDS_LEFT + value] * MOST_OF_A_VALUE[value] + 0.5
        keys[row] = key_of(state)


@compiled
def _observe_all(keys: np.ndarray, scratch: np.ndarray, observations: np.ndarray) -> None:
    for row in range(len(keys)):
        restore(keys[row], scratch[0])
        observe(scratch[0], scratch[0].seat, observations[row])
