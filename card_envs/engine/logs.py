"""The logs of a batch's tables. It keeps no more of them than something has asked for."""

from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, check_whole
from card_envs.core.game import Game
from card_envs.core.log import UNLOGGED, forget_secrets, moves_in, read_entry, widened
from card_envs.core.state import Position

from .table import MOST_ACTIONS_A_STEP

# How much a batch logs. Until its first step, it cannot know whether a history will be asked for.
_NOTHING, _UNTIL_THE_FIRST_STEP, _THE_LATEST, _ALL = range(4)
_FIRST_LOG_WIDTH = 32
LONGEST_HISTORY = 2**14


class Logs:
    """The part of `Batch` that has to do with them."""

    game: Game
    compiled: Any
    tables: np.ndarray

    def __init__(self, count: int) -> None:
        self.logs = np.zeros((count, 0), np.int32)
        self._logging, self._checked_history = _NOTHING, 0

    def keep_logs(self) -> None:
        """Log all actions of the games dealt from now on. A batch does not unless it is asked."""
        self._log_at_least(_ALL, int(self.tables["logged"].max()) + MOST_ACTIONS_A_STEP + 1)

    def keep_latest(self, count: int) -> None:
        """The same for each game's latest actions."""
        self._log_at_least(_THE_LATEST, max(count, _FIRST_LOG_WIDTH))

    def _log_at_least(self, logging: int, width: int) -> None:
        self._logging = max(self._logging, logging)
        if width > self.logs.shape[1]:
            self.logs = widened(self.logs, self.tables["logged"], width)

    def _before_dealing_all(self) -> None:
        if self._logging == _NOTHING:
            self._log_at_least(_UNTIL_THE_FIRST_STEP, _FIRST_LOG_WIDTH)

    def _log_position(self, rows: np.ndarray, position: Position) -> None:
        log = position.log.copy()
        if position.resamples:
            forget_secrets(log, position.seat)
        if self._logging:
            self._log_at_least(self._logging, len(log) + MOST_ACTIONS_A_STEP)
            self.logs[rows, : len(log)] = log
        self.tables["logged"][rows] = len(log)

    def _before_an_answer(self) -> None:
        if self._logging == _ALL:
            self.keep_logs()

    def before_a_step(self) -> None:
        if self._logging == _ALL:
            self.keep_logs()
        elif self._logging == _UNTIL_THE_FIRST_STEP:
            self.logs, self._logging = self.logs[:, :0].copy(), _NOTHING

    def is_ready_for_history(self, count: int) -> bool:
        check_whole("the length of a history", count, 1, LONGEST_HISTORY)
        return count <= self._checked_history

    def get_ready_for_history(self, count: int) -> None:
        """Keep so many actions from now on, and raise if any that are wanted already are lost."""
        self.keep_latest(count)
        logged = self.tables["logged"]
        oldest = self.logs[
            np.arange(len(logged)), np.maximum(logged - count, 0) % self.logs.shape[1]
        ]
        if ((oldest == UNLOGGED) & (logged > 0)).any():
            raise BadInput(
                f"some games have gone on without a history of {count} actions being kept; call "
                f"action_history({count}) before the first step, or reset the games now"
            )
        self._checked_history = count

    def action_history(self, count: int, rows: np.ndarray | None = None) -> np.ndarray:
        """At `rows` for the seats to act, or at all tables for the seats that are to observe."""
        out = np.empty((len(self.tables if rows is None else rows), count), np.int64)
        rows = np.zeros(0, np.int64) if rows is None else rows
        self.compiled.write_histories(self.tables, self.logs, rows, out)
        return out[..., None].view(np.int32)

    def log(self, row: int = 0) -> np.ndarray:
        """A view of the game's actions so far, which `log.py` reads."""
        log = self.logs[row, : (count := self.tables["logged"][row])]
        if len(log) < count or (count and log[0] == UNLOGGED):
            raise RuntimeError(f"a history holds {MOST_ACTIONS_A_STEP} actions a step, and no more")
        return log

    def actions(self) -> np.ndarray:
        """Each table's so far, and then -1. The logs must have been kept whole."""
        counts = self.tables["logged"][:, None]
        entries: Any = self.logs[:, : counts.max()]
        is_logged = np.arange(entries.shape[1]) < counts
        return np.where(is_logged, read_entry(entries)[0], -1).astype(np.int16)

    def history(self, row: int = 0, viewer: int | None = None) -> list[tuple[int, str]]:
        return moves_in(self.log(row), self.game, viewer)
