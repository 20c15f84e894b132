"""A game's log: an integer for each action, with its seat and whether it was secret."""

import numpy as np

from card_envs.core.game import MOST_SEATS, Game
from card_envs.jit import formula

SECRET = "secret"  # what the other seats see of a secret move


@formula
def entry_of(action: int, seat: int, is_secret: bool) -> int:
    return (2 * action + is_secret) * MOST_SEATS + seat


def read_entry(entry: int) -> tuple[int, int, bool]:
    """The arguments of `entry_of`."""
    rest, seat = divmod(int(entry), MOST_SEATS)
    return rest >> 1, seat, bool(rest & 1)


def moves_in(log: np.ndarray, game: Game, viewer: int | None) -> list[tuple[int, str]]:
    """The whole moves as (seat, move), as one seat sees them, or with None as a spectator does."""
    moves, actions, is_hidden = [], [], False
    for action, seat, is_secret in map(read_entry, log.tolist()):
        actions.append(action)
        is_hidden |= is_secret and viewer not in (None, seat)
        if (move := game.move_text(actions)) is not None:
            moves.append((seat, SECRET if is_hidden else move))
            actions, is_hidden = [], False
    return moves
