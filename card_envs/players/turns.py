"""Agents that think in whole moves: what they are told, and how their answers become actions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from card_envs.core.checks import quoted
from card_envs.core.language import IllegalMove
from card_envs.engine.batch import Batch
from card_envs.engine.log import moves_in, read_entry
from card_envs.engine.table import NO_MOVE

from .awaiting import awaited


@dataclass(frozen=True, eq=False)
class Turn:
    """What the seat to act may know, and no more."""

    seat: int
    observation: np.ndarray
    text: str
    legal_moves: list[str]
    _read_history: Callable[[], list[tuple[int, str]]] = field(repr=False)

    @cached_property
    def history(self) -> list[tuple[int, str]]:
        """This game's moves as (seat, move), with "secret" for another seat's secret move."""
        return self._read_history()


def turn_at(batch: Batch, row: int) -> Turn:
    game, state = batch.game, batch.state(row)
    seat, moves = int(state.seat), [] if state.over else game.legal_moves(state)
    history = partial(moves_in, batch.log(row).copy(), game, seat)
    observation = batch.observe(np.array([row]))[0][0]
    return Turn(seat, observation, game.text(state, seat, "en"), moves, history)


def thinks_in_moves(agent: Any) -> bool:
    return hasattr(agent, "choose_move") and not hasattr(agent, "act")


class MoveQueues:
    """Asks for a move once, and then plays its actions for as long as they are followed."""

    def __init__(self) -> None:
        self.refusal = ""
        """Why the last answer that was no legal move was refused."""
        self._queues: dict[int, tuple[tuple[int, ...], list[int]]] = {}

    def next_action(self, agent: Any, batch: Batch, row: int) -> int:
        table, state = batch.tables[row], batch.state(row)
        episode, logged, seat = int(table["episode"]), int(table["logged"]), int(state.seat)
        expected, actions = self._queues.pop(row, ((), []))
        last = read_entry(batch.logs[row, logged - 1])[:2] if actions else ()
        if not actions or expected != (episode, logged, *last):
            answer = awaited(agent.choose_move(turn_at(batch, row)))
            try:
                if not isinstance(answer, str):
                    raise IllegalMove("a move is text", "着法必须是文字")
                actions = batch.game.actions_for(state, answer)
            except IllegalMove as error:
                self.refusal = f"move {quoted(answer)} is illegal: {error}"
                return NO_MOVE
        if len(actions) > 1:
            self._queues[row] = (episode, logged + 1, actions[0], seat), actions[1:]
        return actions[0]
