"""The storage of one search by `ismcts.py`."""

import numpy as np

from card_envs.core.state import take_states
from card_envs.core.structs import struct_type
from card_envs.engine.batch import Batch, compiled_player
from card_envs.engine.binding import bound

from . import ismcts

_HORIZON = 1000  # actions, since some games go on for ever
_EDGE = struct_type(ismcts.Edge)


class SearchTree:
    """For at most `simulations` from the only table of `root`. `player` is the rollout policy."""

    def __init__(self, root: Batch, simulations: int, player: str, seed: int) -> None:
        game = root.game
        self._simulate = bound(game, ismcts).simulate
        self._tables = take_states(root.tables, [0] * 3)
        self._edges = np.zeros(4 << simulations.bit_length(), _EDGE)
        self._search = np.zeros(1, struct_type(ismcts.Search, actions=game.actions))
        self._search["horizon"] = min(root.steps_left(0) * game.seats - 1, _HORIZON)
        self._search["seed"], self._search["player"] = seed, compiled_player(game, player)
        words = np.zeros(-(-game.layout.size // 2), np.uint64)
        self._views = words.view(np.float32)[: game.layout.size], words

    def simulate(self, moves: np.ndarray, worlds: int) -> np.ndarray:
        """The reward of the searcher's side, by new determinization and move."""
        rewards = np.empty((worlds, len(moves)))
        self._simulate(self._search, self._edges, self._tables, self._views, moves, rewards)
        return rewards
