"""A game's log: an integer for each action, with its seat and whether it was secret."""

import numpy as np

from card_envs.core.game import MOST_SEATS, Game
from card_envs.jit import formula

SECRET = "secret"  # what the other seats see of a secret move
_OPEN, _KNOWN_TO_ITS_SEAT, _FORGOTTEN = range(3)


@formula
def entry_of(action: int, seat: int, is_secret: bool) -> int:
    return (3 * action + is_secret) * MOST_SEATS + seat


def read_entry(entry: int) -> tuple[int, int, int]:
    """The action, its seat, and its secrecy."""
    rest, seat = divmod(int(entry), MOST_SEATS)
    return rest // 3, seat, rest % 3


def forget_secrets(log: np.ndarray, seat: int) -> None:
    """For this seat's determinization: hide the others' secret moves from every viewer."""
    is_secret = log // MOST_SEATS % 3 == _KNOWN_TO_ITS_SEAT
    log[is_secret & (log % MOST_SEATS != seat)] += MOST_SEATS


def moves_in(log: np.ndarray, game: Game, viewer: int | None) -> list[tuple[int, str]]:
    """The whole moves as (seat, move), as one seat sees them, or with None as a spectator does."""
    moves, actions, is_hidden = [], [], False
    for action, seat, secrecy in map(read_entry, log.tolist()):
        actions.append(action)
        is_hidden |= secrecy == _FORGOTTEN or (secrecy != _OPEN and viewer not in (None, seat))
        if (move := game.move_text(actions)) is not None:
            moves.append((seat, SECRET if is_hidden else move))
            actions, is_hidden = [], False
    return moves
