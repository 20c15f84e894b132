"""What `advise` returns."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from card_envs.core.checks import BadInput

_DIGITS = 12  # sums in another order differ further on, and must not rank equal moves


class TooLarge(BadInput):
    """A position that would be solved exactly, if it were smaller."""


class MoveValue(NamedTuple):
    move: str
    value: float


class Advice(list[MoveValue]):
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


def ranked(moves: Iterable[str], values: Iterable[float], agent: str | None = None) -> Advice:
    """Equal moves keep their order."""
    rounded = (round(float(value), _DIGITS) + 0.0 for value in values)
    advice = Advice(sorted(map(MoveValue, moves, rounded), key=lambda each: -each.value))
    advice.agent = agent
    return advice
