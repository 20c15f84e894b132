"""The one way to seat an agent: `reset` when games are dealt, and `act` on its turns."""

import copy
import inspect
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, agents_code, check_whole, quoted
from card_envs.core.game import Game
from card_envs.engine.batch import Batch, illegal_action_text
from card_envs.engine.logs import LONGEST_HISTORY
from card_envs.engine.table import NO_MOVE

from .awaiting import awaited
from .models import as_agent
from .turns import MoveQueues, concurrency_of, thinks_in_moves

ONLY_ROW = np.zeros(1, np.int64)


class Calls(Enum):
    """How a caller asks agents for actions. An agent has its say through `batched`."""

    ONE_BY_ONE = auto()
    IN_BATCHES_IF_OFFERED = auto()
    IN_BATCHES_UNLESS_REFUSED = auto()


class Player:
    """An agent that holds one place at many tables. One that remembers is copied for each.

    A place counts the seats after the learner's. `role` names the agent in the error that its
    illegal action raises. With `may_offend`, such an action is returned as `NO_MOVE` instead.
    """

    def __init__(
        self,
        agent: Any,
        place: int = 0,
        calls: Calls = Calls.IN_BATCHES_IF_OFFERED,
        role: str = "an agent",
        may_offend: bool = False,
    ) -> None:
        self.agent, self.place, self.role = as_agent(agent), place, role
        self.may_offend = may_offend
        self.remembers = bool(getattr(self.agent, "remembers", False))
        self.reads_table = thinks_in_moves(self.agent)
        """Whether it needs more of a game than observations, masks and a history."""
        self.history = 0 if self.reads_table else _history_length(self.agent)
        willing = getattr(self.agent, "batched", calls is Calls.IN_BATCHES_UNLESS_REFUSED)
        alone = calls is Calls.ONE_BY_ONE or self.remembers or self.reads_table
        self.gets_batches = bool(willing) and not alone
        self.queues = MoveQueues() if self.reads_table else None
        self._copies: dict[int, Any] = {}

    def check_fit(self, game: Game, seat: int | None) -> None:
        if hasattr(self.agent, "check_fit"):
            self.agent.check_fit(game, seat)

    def ask_for_logs(self, batch: Batch) -> None:
        """Before the deal of the first game that it plays there."""
        if self.reads_table:
            batch.keep_logs()
        elif self.history:
            batch.keep_latest(self.history)

    def reset(self, seeds: Mapping[int, int | None], autoreset: bool = False) -> None:
        """Games start at these rows, with these seeds of the env's.

        An agent that serves all tables is reset once, with the first seed, and not by an autoreset.
        """
        if self.remembers:
            for row, seed in seeds.items():
                # A seeded game must not depend on the games before it.
                if seed is not None or row not in self._copies:
                    self._copies[row] = copy.deepcopy(self.agent)
                self._reset(self._copies[row], seed)
        elif not autoreset:
            self._reset(self.agent, next((s for s in seeds.values() if s is not None), None))

    def _reset(self, agent: Any, seed: int | None) -> None:
        if not hasattr(agent, "reset"):
            return
        if seed is not None:
            # Fixed by the env's seed, but not that seed, which would give the deal away.
            seed = int(np.random.SeedSequence([seed, self.place]).generate_state(1)[0])
        with agents_code():
            awaited(agent.reset(seed=seed))

    def act(self, batch: Batch, rows: np.ndarray = ONLY_ROW) -> np.ndarray:
        """A legal action for the seat to act at each of these tables."""
        if self.queues:
            with agents_code():
                actions = np.array(self._next_actions(self.queues, batch, rows.tolist()))
            if NO_MOVE in actions:
                self._offend(self.queues.refusal)
            return actions
        observations, masks = batch.observe(rows)
        return self.judged(self.ask(observations, masks.copy(), rows, batch), masks)

    def _next_actions(self, queues: MoveQueues, batch: Batch, rows: list[int]) -> list[int]:
        def ask(row: int) -> int:
            return queues.next_action(self.agent_at(row), batch, row)

        if (threads := min(concurrency_of(self.agent), len(rows))) <= 1:
            return [*map(ask, rows)]
        with ThreadPoolExecutor(threads, "card-envs") as pool:
            return [*pool.map(ask, rows)]

    def judged(self, actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if len(wrong := np.flatnonzero(masks[np.arange(len(masks)), actions] == 0)):
            self._offend(illegal_action_text(actions[wrong[0]], masks[wrong[0]]))
            actions[wrong] = NO_MOVE
        return actions

    def _offend(self, refusal: str) -> None:
        if not self.may_offend:
            raise BadInput(f"{self.role}'s {refusal}")

    def agent_at(self, row: int) -> Any:
        return self._copies.get(row, self.agent)

    def ask(
        self, observations: Any, masks: np.ndarray, rows: np.ndarray, batch: Any = None
    ) -> np.ndarray:
        """An action within the space for each mask, whether it is legal or not."""
        with agents_code():
            if self.gets_batches:
                more = {"history": batch.action_history(self.history, rows)} if self.history else {}
                answer = awaited(self.agent.act(observations, masks, **more))
            else:
                games = zip(observations, masks, rows.tolist(), strict=True)
                answer = [self.answer_at(*game, batch) for game in games]
        return self._within_space(answer, *masks.shape)

    def answer_at(self, observation: Any, mask: np.ndarray, row: int, batch: Batch) -> Any:
        """The agent's own, at one table."""
        agent = self.agent_at(row)
        if not self.history:
            return awaited(agent.act(observation, mask))
        history = batch.action_history(self.history, np.array([row]))[0]
        return awaited(agent.act(observation, mask, history=history))

    def ask_one(self, observation: Any, mask: np.ndarray, batch: Batch) -> int:
        """As `ask` for the only table, and quicker. The observation may be of any space."""
        if self.gets_batches:
            return int(self.ask(stacked([observation]), mask[None], ONLY_ROW, batch)[0])
        answer = self.answer_at(observation, mask, 0, batch)
        if isinstance(answer, int | np.integer) and 0 <= answer < len(mask):
            return int(answer)
        return int(self._within_space([answer], 1, len(mask))[0])

    def _within_space(self, answer: Any, count: int, size: int) -> np.ndarray:
        actions = np.asarray(answer)
        if actions.shape != (count,) or actions.dtype.kind not in "iub":
            in_batches = f"{count} integers for a batch (or have `batched = False`)"
            wanted = in_batches if self.gets_batches else "an integer"
            shown = answer[0] if isinstance(answer, list) and answer else answer
            raise ValueError(f"an agent must return {wanted}, but returned {quoted(shown)}")
        if len(outside := actions[(actions < 0) | (actions >= size)]):
            raise ValueError(f"an agent chose action {outside[0]}; the actions are 0 to {size - 1}")
        return actions.astype(np.int64)

    def clone(self) -> "Player":
        """A copy that shares the agent, unless playing changes it."""
        twin = copy.copy(self)
        twin._copies, twin.queues = copy.deepcopy((self._copies, self.queues))
        if hasattr(self.agent, "action_probabilities"):
            twin.agent = copy.deepcopy(self.agent)
        return twin


def forfeits(agent: Any) -> bool:
    """Whether an illegal action is its own loss wherever it sits, and never a fault in its code."""
    return getattr(agent, "forfeits", None) is True


def _history_length(agent: Any) -> int:
    """An attribute of that name asks for a history only if `act` takes one. It may be anything."""
    length = getattr(agent, "history", None)
    if length is None or isinstance(length, list | tuple | dict):
        return 0
    act = getattr(agent.act, "forward", agent.act)
    parameters = inspect.signature(act).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    if "history" in parameters or (takes_any and type(length) is int):
        return check_whole("an agent's `history`", length, 0, LONGEST_HISTORY)
    return 0


def stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: stacked([each[key] for each in observations]) for key in observations[0]}
    return np.array(observations)
