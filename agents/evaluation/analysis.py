"""What each choice of a recorded game cost, by what its seat knew at the time."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from card_agents.kit.advice import Advice
from card_agents.kit.bout import Bout
from card_agents.players.catalog import runs_code
from card_agents.storage.record import Record
from card_envs.core.checks import BadInput, Misfit
from card_envs.seating.turns import Turn, turn_at

from .advice import Adviser, CannotValue


@dataclass(frozen=True)
class Choice:
    number: int
    """Of the move in its record, from 1."""
    seat: int
    move: str
    best: str
    loss: float
    value: float
    """The best move's."""
    exact: bool
    agent: str | None
    """Whose estimates they are."""
    opponent: str | None
    """Who held the other seats, if the values are against them."""


def open_choices(
    record: Record, is_wanted: Callable[[int, int], bool]
) -> Iterator[tuple[int, Turn, str]]:
    """The number, turn and move where a seat had several moves, if `is_wanted(number, seat)`."""
    bout = Bout(record)
    for number, move in enumerate(record.moves, start=1):
        turn = turn_at(bout.batch, 0) if is_wanted(number, bout.seat) else None
        bout.play(move)
        if turn and len(turn.legal_moves) > 1:
            yield number, turn, bout.moves[-1][1]


class Analyst:
    """Judges each seat against those who held the others. Where they cannot play here, the usual
    assumptions of advice stand in for them, and no value is exact."""

    def __init__(self, record: Record, agent: Any = None) -> None:
        self._record, self._agent = record, agent
        self._usual = Adviser(record.env_id, record.options, agent)
        self._by_seat = [*map(self._adviser_for, range(len(record.players)))]

    def judged(self, number: int, turn: Turn, move: str) -> Choice:
        own = self._against_own_opponents(turn)
        advice = own or self._usual.advice(turn, one_of_many=True)
        best, value = advice[0]
        loss = value - dict(advice)[move]
        exact = advice.exact and (own is not None or not any(self._record.players))
        opponent = own and ", ".join(dict.fromkeys(map(str, self._others(turn.seat))))
        best = best if loss else move
        return Choice(
            number, turn.seat, move, best, loss, value, exact, advice.agent, opponent or None
        )

    def _others(self, seat: int) -> list[str | None]:
        players = self._record.players
        return [*players[seat + 1 :], *players[:seat]]

    def _adviser_for(self, seat: int) -> Adviser | None:
        """None for a person, a name that runs code, and an agent that is not here."""
        names = self._others(seat)
        if not names:
            return self._usual
        with contextlib.suppress(BadInput):
            if None not in names and not runs_code(names, self._usual.game):
                options = self._record.options | {"opponent": names}
                return Adviser(self._record.env_id, options, self._agent)
        return None

    def _against_own_opponents(self, turn: Turn) -> Advice | None:
        with contextlib.suppress(CannotValue, Misfit):
            if adviser := self._by_seat[turn.seat]:
                advice = adviser.advice(turn, one_of_many=True)
                # What a seat earns by playing on at random says less than a search does.
                return None if advice.agent == "random" and self._agent is None else advice
        return None
