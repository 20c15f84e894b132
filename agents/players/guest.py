"""Seats a wrapped agent as an opponent, in a game that runs in another env.

Wrappers expect to call `step` themselves, perhaps several times for one of the agent's actions. So
they get an env of their own, which mirrors the real game. Its loop runs in a thread, and each of
its steps waits there until the seat's next turn. The two threads never run at once.
"""

import threading
from collections.abc import Mapping
from queue import SimpleQueue
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, agents_code
from card_envs.core.game import Game
from card_envs.core.log import read_entry
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.seating.opponents import SeatedBatch
from card_envs.seating.player import ONLY_ROW, Player

from .wrapped import Wrapped, WrappedEnv


class _GameLeft(BaseException):
    """Ends the loop of a game that will have no more turns."""


class _Mirror(SeatedBatch):
    def __init__(self, game: Game) -> None:
        super().__init__(Setup(game, 0, None, "lose"), 1)
        self.turns: SimpleQueue[Batch | None] = SimpleQueue()
        self.answers: SimpleQueue[int | BaseException | None] = SimpleQueue()

    def copy_from(self, real: Batch) -> None:
        table, own = self.tables, self.tables.copy()
        table[:], self.logs, self.ready = real.tables, real.logs.copy(), True
        self.given_decks = real.given_decks
        for setting in ("players", "on_illegal", "step_limit", "plays_past_limit"):
            table[setting] = own[setting]
        table["learner"] = table["viewer"] = table["actor"] = table["state"]["seat"]
        table["steps"] = 0
        self.has_agents = True  # so that every step goes through `advance`

    def own_seat(self, row: int) -> int:
        return int(self.tables["learner"][row])

    def reset(self, *arguments: Any, **keywords: Any) -> None:
        """The real game has been dealt already, unless a wrapper is still being built."""
        if not self.has_agents:
            super().reset(*arguments, **keywords)

    def advance(self, actions: np.ndarray, autoreset: bool = False) -> None:
        self.answers.put(int(actions[0]))
        real = self.turns.get()
        if real is None:
            raise _GameLeft
        Batch.advance(self, actions)
        for entry in real.log()[len(self.log()) :]:
            self.answer(ONLY_ROW, np.array([read_entry(int(entry))[0]], np.int64))
        self.tables["viewer"] = self.tables["learner"]

    def clone(self) -> Any:
        twin = super().clone()
        twin.__class__, twin.has_agents = SeatedBatch, False  # type: ignore[assignment]
        return twin


class Guest(Player):
    def __init__(self, wrapped: Wrapped, game: Game, *arguments: Any, **keywords: Any) -> None:
        super().__init__(wrapped.agent, *arguments, **keywords)
        self.reads_table, self._mirror = True, _Mirror(game)
        self._wrapped_env = WrappedEnv(wrapped, self, self._mirror)
        self._seed: int | None = None
        self._thread: threading.Thread | None = None

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_wrapped_fit(self, game, seat)

    def reset(self, seeds: Mapping[int, int | None], autoreset: bool = False) -> None:
        self.leave()
        super().reset(seeds, autoreset)
        self._seed = seeds[0]

    def act(self, batch: Batch, rows: np.ndarray = ONLY_ROW) -> np.ndarray:
        if self._thread:
            self._mirror.turns.put(batch)
        else:
            self._mirror.copy_from(batch)
            self._thread = threading.Thread(target=self._play, name="card-envs", daemon=True)
            self._thread.start()
        return self.judged(np.array([self._answer()], np.int64), batch.observe(rows)[1])

    def leave(self, finished: Batch | None = None) -> None:
        """End the game. With the `finished` table, the wrappers see its last step too."""
        while self._thread:
            self._mirror.turns.put(finished)
            finished = None
            self._answer()

    def close(self) -> None:
        self.leave()
        self._wrapped_env.env.close()

    def _answer(self) -> int | None:
        thread, self._thread = self._thread, None
        answer = self._mirror.answers.get()
        if isinstance(answer, BaseException):
            raise answer
        self._thread = None if answer is None else thread
        return answer

    def _play(self) -> None:
        error = None
        try:
            with agents_code():
                observation, info = self._wrapped_env.env.reset(seed=self._seed)
                while not self._mirror.state().over:  # the real env alone can cut the game short
                    observation, _, info = self._wrapped_env.step(observation, info)
        except _GameLeft:
            pass
        except BaseException as raised:
            error = raised
        self._mirror.answers.put(error)

    def clone(self) -> Player:
        raise BadInput("an env cannot be cloned while a wrapped agent holds another of its seats")


def check_wrapped_fit(player: Player, game: Game, seat: int | None) -> None:
    """A model's spaces are checked against the wrapped env instead."""
    if not hasattr(player.agent, "check_spaces"):
        Player.check_fit(player, game, seat)


def seat_agent(agent: Any, game: Game, *arguments: Any, **keywords: Any) -> Player:
    """A player for an agent that may be wrapped. The other arguments are `Player`'s."""
    if isinstance(agent, Wrapped):
        return Guest(agent, game, *arguments, **keywords)
    return Player(agent, *arguments, **keywords)
