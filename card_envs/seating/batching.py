"""Batches for a model that has not asked for them. It must answer there as it does alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

_ROWS_TO_COMPARE, _OF_ONE_BATCH = 256, 32
_ROUNDING = 1e-4

Ask = Callable[[Any], np.ndarray]
"""The model's answer for a slice of the rows, or for one row without its batch axis."""


class Batching:
    """Compares the first batches' answers with those given alone. After one difference, the model
    is asked row by row."""

    def __init__(self) -> None:
        self._rows_to_compare = _ROWS_TO_COMPARE
        self._mixes_rows = self._needs_batch_axis = False

    def __call__(self, ask: Ask, shape: tuple[int, ...]) -> np.ndarray:
        """All rows' answers, which should have this shape."""
        count = shape[0]
        if not (self._mixes_rows or self._rows_to_compare > 0):
            return ask(slice(None))
        if count > 1 and not self._mixes_rows:
            answers = _tried(ask, slice(None), shape)
            rows = np.unique(np.linspace(0, count - 1, _OF_ONE_BATCH).astype(int)).tolist()
            self._rows_to_compare -= len(rows)
            alone = np.array([self._alone(ask, row, shape[1:]) for row in rows])
            rounding = _ROUNDING * np.abs(alone[np.isfinite(alone)]).max(initial=0)
            if answers is not None and np.allclose(answers[rows], alone, rtol=0, atol=rounding):
                return answers
            self._mixes_rows = True
        return np.array([self._alone(ask, row, shape[1:]) for row in range(count)])

    def _alone(self, ask: Ask, row: int, shape: tuple[int, ...]) -> np.ndarray:
        answer = None if self._needs_batch_axis else _tried(ask, row, shape)
        self._needs_batch_axis = answer is None
        return ask(slice(row, row + 1))[0] if answer is None else answer


def rows_of(observation: Any, rows: Any) -> Any:
    if isinstance(observation, dict):
        return {key: rows_of(each, rows) for key, each in observation.items()}
    return observation[rows]


def _tried(ask: Ask, rows: int | slice, shape: tuple[int, ...]) -> np.ndarray | None:
    """A model may be written for one observation only, or for batches only."""
    try:
        answer = ask(rows)
    except Exception:
        return None
    return answer if answer.shape == shape else None
