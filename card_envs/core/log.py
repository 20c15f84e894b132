"""A game's log: an integer for each action, with its seat and whether it was secret.

A table's log is a ring buffer, whose length is a power of two.
"""

from collections.abc import Sequence

import numpy as np

from card_envs.jit import formula

from .game import MOST_SEATS, Game

SECRET = "secret"  # what the other seats see of a secret move
UNLOGGED = -1  # in place of an action that was not kept
_SEAT = MOST_SEATS - 1  # an entry's lowest bits
_IS_SECRET, _IS_FORGOTTEN, _ACTION_SHIFT = MOST_SEATS, 2 * MOST_SEATS, 5


@formula
def entry_of(action: int, seat: int, is_secret: bool) -> int:
    return action << _ACTION_SHIFT | is_secret * _IS_SECRET | seat


@formula
def read_entry(entry: int) -> tuple[int, int]:
    """The action and its seat."""
    return entry >> _ACTION_SHIFT, entry & _SEAT


@formula
def is_hidden_from(entry: int, viewer: int) -> bool:
    is_anothers = (entry & _IS_SECRET != 0) & (entry & _SEAT != viewer)
    return is_anothers | (entry & _IS_FORGOTTEN != 0)


def forget_secrets(log: np.ndarray, seat: int) -> None:
    """For this seat's determinization: hide the others' secret moves from every viewer."""
    log[(log & _IS_SECRET != 0) & (log & _SEAT != seat)] |= _IS_FORGOTTEN


def has_forgotten(log: np.ndarray) -> bool:
    return bool((log & _IS_FORGOTTEN).any())


def moves_in(log: np.ndarray, game: Game, viewer: int | None) -> list[tuple[int, str]]:
    """The whole moves as (seat, move), as one seat sees them, or with None as a spectator does."""
    moves, actions, is_hidden = [], [], False
    for entry in log.tolist():
        action, seat = read_entry(entry)
        actions.append(action)
        is_hidden |= is_hidden_from(entry, seat if viewer is None else viewer)
        if (move := game.move_text(actions)) is not None:
            moves.append((seat, SECRET if is_hidden else move))
            actions, is_hidden = [], False
    return moves


def latest_moves_in(log: np.ndarray, game: Game, viewer: int, count: int) -> list[tuple[int, str]]:
    """A game without `legal_moves` of its own has moves of one action, and may be very long."""
    is_simple = type(game).legal_moves is Game.legal_moves
    return moves_in(log[-count:] if is_simple else log, game, viewer)[-count:]


def half_move_in(log: Sequence[int], game: Game) -> list[int]:
    """The actions at the end of a log that make no whole move yet."""
    actions: list[int] = []
    for entry in log:
        actions.append(read_entry(entry)[0])
        actions = actions if game.move_text(actions) is None else []
    return actions


def widened(logs: np.ndarray, logged: np.ndarray, least: int) -> np.ndarray:
    """The rings of some tables, with room for `least` actions. `logged` counts each one's."""
    old, new = logs.shape[1], 1 << (least - 1).bit_length()
    wider = np.full((len(logs), new), UNLOGGED, np.int32)
    rows, ages = np.nonzero(np.arange(old) < logged[:, None])
    numbers = logged[rows] - 1 - ages
    wider[rows, numbers & new - 1] = logs[rows, numbers & old - 1]
    return wider
