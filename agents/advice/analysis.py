"""What each choice of a recorded game cost, by what its seat knew at the time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from card_agents.records.bout import Bout
from card_agents.records.record import Record
from card_envs.players.turns import Turn, turn_at

from . import Adviser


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


def judged(adviser: Adviser, number: int, turn: Turn, move: str) -> Choice:
    advice = adviser.advice(turn, may_estimate=True)
    best, value = advice[0]
    loss = value - dict(advice)[move]
    return Choice(
        number, turn.seat, move, best if loss else move, loss, value, advice.exact, advice.agent
    )
