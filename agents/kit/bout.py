"""One game from its deal on, in whole moves. The env does all the judging."""

import copy
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from card_agents.storage.record import Players, Record
from card_envs.core.checks import quoted
from card_envs.core.language import IllegalMove
from card_envs.engine.batch import Batch
from card_envs.env import without_opponents
from card_envs.registry import find, setup_for

FORFEIT = "\0forfeit"
"""An agent's, in place of a move. It is known by its identity, so no typed or stored text is it."""


class Bout:
    """The deal of a record, before its first move.

    A record with no deck and no position gets the first deal of the env with its seed.
    """

    def __init__(self, record: Record) -> None:
        self.game = setup_for(record.env_id, record.options).game
        self._env = without_opponents(self.game)
        self._env.set_step_limit(find(record.env_id).step_limit)
        if not (record.deck or record.position):
            self._env.reset(seed=record.seed)
            record = replace(record, deck=self._env.deck(), seed=0)
        self.opening = replace(record, options=asdict(self.game), moves=(), forfeit=False)
        self.moves: list[tuple[int, str]] = []
        self.forfeiter: int | None = None
        self.points = np.zeros(self.game.seats)
        """What each seat has earned."""
        self._half_move: list[int] = []
        start = {"position": record.position} if record.position else {"deck": record.deck}
        self._take_in(*self._env.reset(seed=record.seed, options=start))

    @classmethod
    def after(cls, record: Record) -> "Bout":
        """The game at its record's end. An `IllegalMove` names the first move at fault."""
        bout = cls(record)
        for _ in bout.follow(record):
            pass
        return bout

    @property
    def players(self) -> Players:
        return self.opening.players

    @property
    def batch(self) -> Batch:
        return self._env.batch

    @property
    def over(self) -> bool:
        return bool(self.state.over)

    @property
    def seat(self) -> int:
        return int(self.state.seat)

    @property
    def winners(self) -> list[int]:
        return self.state.won.nonzero()[0].tolist()

    def result(self, seat: int) -> int:
        """`WIN`, `DRAW`, `LOSS` or `UNFINISHED`."""
        return int(self.batch.results()[0, seat])

    @property
    def at_step_limit(self) -> bool:
        return self._env.at_step_limit and not self.over

    def record(self) -> Record:
        moves = tuple(move for _, move in self.moves)
        return replace(self.opening, moves=moves, forfeit=self.forfeiter is not None)

    def last_move(self, viewer: int | None) -> tuple[int, str]:
        """As one seat sees it, or with None as a spectator does."""
        return (self.batch.history(0, viewer) if self.game.rules.is_secret else self.moves)[-1]

    def moves_of(self, seat: int) -> list[str]:
        return [move for mover, move in self.moves if mover == seat]

    def legal_moves(self) -> list[str]:
        return self._env.legal_moves()

    def allows(self, move: str) -> bool:
        try:
            self._env.actions_for(move)
        except IllegalMove:
            return False
        return True

    def play(self, move: str) -> None:
        if move is FORFEIT:
            self._forfeit()
            return
        for action in self._env.actions_for(move):
            self.step(action)

    def step(self, action: int) -> None:
        """Make a legal action, which may be only part of a move."""
        seat = self.seat
        observation, *_, info = self._env.step(action)
        self._half_move.append(action)
        if (move := self.game.move_text(self._half_move)) is not None:
            self.moves.append((seat, move))
            self._half_move = []
        self._take_in(observation, info)

    def follow(self, record: Record) -> Iterator[None]:
        """Play a record's moves, with a stop after each."""
        for number, move in enumerate(record.moves, start=1):
            try:
                self.play(move)
            except IllegalMove as error:
                raise IllegalMove(
                    f"move {number}, {quoted(move)}, is illegal: {error.reason('en')}",
                    f"第 {number} 步 {quoted(move)} 不合规则：{error.reason('zh')}",
                ) from None
            yield
        if record.forfeit:
            self._forfeit()

    def copy(self) -> "Bout":
        twin = copy.copy(self)
        twin._env = self._env.clone()
        twin._env.set_step_limit(find(self.opening.env_id).step_limit)
        twin.moves, twin._half_move = [*self.moves], [*self._half_move]
        return twin

    def _forfeit(self) -> None:
        if self.over:
            raise IllegalMove(
                "the record ends in a forfeit, but no action is illegal at that point",
                "记录以违规判负结束，但此时没有违规的动作",
            )
        self.forfeiter = self.seat
        self._take_in(*self._env.forfeit())

    def _take_in(self, observation: Any, info: dict[str, Any]) -> None:
        self.observation, self.mask = observation, info["action_mask"]
        self.points = self.points + info["rewards"]
        self.state: Any = self._env.snapshot()
