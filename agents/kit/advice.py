"""What `advise` returns."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from card_envs.core.checks import BadInput

from .tables import Report, Shown, Table

_DIGITS = 12  # sums in another order differ further on, and must not rank equal moves
_MARGIN = 2  # standard errors


class TooLarge(BadInput):
    """A position that would be solved exactly, if it were smaller."""


class MoveValue(NamedTuple):
    move: str
    value: float


class Advice(Shown, list[MoveValue]):
    """The legal moves, best first."""

    agent: str | None = None
    """Whose estimates the values are."""
    line: Sequence[tuple[int, str]] = ()
    """In a solved endgame, best play to the end, as (seat, move)."""
    position: dict[str, Any] | None = None
    """A written position, as it was read."""

    @property
    def exact(self) -> bool:
        return self.agent is None

    def _report(self) -> Report:
        values = {move: shown(value, self.exact) for move, value in self}
        title = "Exact values" if self.exact else f"Estimates by {self.agent}"
        line = ", ".join(f"seat {seat} {move}" for seat, move in self.line)
        table = Table("move", ["expected reward"], [values])
        return [title, table, *[f"Best play: {line}"] * bool(line)]


def shown(value: float, exact: bool, sign: str = "+") -> str:
    return f"{value:{sign}.4f}" if exact else f"≈{value:{sign}.2f}"


def beside_own_move(
    rewards: np.ndarray, own: int, weights: np.ndarray, inverse_size: float
) -> np.ndarray:
    """Each move's mean, from its row of playouts in the same weighted determinizations.

    The best of several noisy means is mostly luck, and a worse guide than the agent itself. So a
    move whose lead over the agent's `own` is within the noise gets the value of that one.
    """
    means, differences = rewards @ weights, rewards - rewards[own]
    leads = differences @ weights
    errors = np.sqrt((differences - leads[:, None]) ** 2 @ weights * inverse_size)
    return np.where((leads > 0) & (leads < _MARGIN * errors), means[own], means)


def ranked(moves: Iterable[str], values: Iterable[float], agent: str | None = None) -> Advice:
    """Equal moves keep their order."""
    rounded = (round(float(value), _DIGITS) + 0.0 for value in values)
    advice = Advice(sorted(map(MoveValue, moves, rounded), key=lambda each: -each.value))
    advice.agent = agent
    return advice
