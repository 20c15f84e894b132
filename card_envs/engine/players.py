"""One way to call whatever users bring as a player: see `models.py` for the kinds."""

import copy
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

import numpy as np

from card_envs.core.checks import agents_code, quoted
from card_envs.core.game import Game

from .models import ModelAgent, as_agent
from .table import NO_MOVE
from .turns import MoveQueues
from .wrapping import Views, Wrapped, stacked

if TYPE_CHECKING:
    from .batch import Batch


class Calls(Enum):
    """How a caller asks agents for actions. An agent has its say through `batched`."""

    ONE_BY_ONE = auto()
    IN_BATCHES_IF_OFFERED = auto()
    IN_BATCHES_UNLESS_REFUSED = auto()


class Player:
    """An agent that holds one place at many tables. One that remembers is copied for each."""

    def __init__(self, agent: Any, place: int, calls: Calls) -> None:
        self._views = Views(agent) if isinstance(agent, Wrapped) else None
        self.agent, self.place = as_agent(agent.agent if self._views else agent), place
        self.remembers = bool(getattr(self.agent, "remembers", False))
        willing = getattr(self.agent, "batched", calls is Calls.IN_BATCHES_UNLESS_REFUSED)
        self.gets_batches = bool(willing) and calls is not Calls.ONE_BY_ONE and not self.remembers
        self._queues = MoveQueues() if thinks_in_moves(self.agent) else None
        self.reads_history = bool(self._queues or self._views)
        self.sees_the_past = bool(
            self.remembers or self._queues or (self._views and self._views.remember)
        )
        self._copies: dict[int, Any] = {}

    def check_fit(self, game: Game, seat: int | None) -> None:
        if isinstance(self.agent, ModelAgent):
            space = self._views.space if self._views else game.layout.space()
            self.agent.check_space(space, wrapped=bool(self._views))
        if hasattr(self.agent, "check_fit"):
            self.agent.check_fit(game, seat)

    def start_shared(self, seed: int | None) -> None:
        """Reset an agent that serves all tables."""
        if not self.remembers:
            self._reset(self.agent, seed)

    def start_table(self, row: int, seed: int | None) -> None:
        """Reset the copy that serves one table."""
        if self._views:
            self._views.last_actions.pop(row, None)
        if self.remembers:
            if row not in self._copies:
                self._copies[row] = copy.deepcopy(self.agent)
            self._reset(self._copies[row], seed)

    def _reset(self, agent: Any, seed: int | None) -> None:
        if seed is not None:
            # Fixed by the env's seed, but not that seed, which would give the deal away.
            seed = int(np.random.SeedSequence([seed, self.place]).generate_state(1)[0])
        if hasattr(agent, "reset"):
            with agents_code():
                agent.reset(seed=seed)

    def observed(
        self, rows: np.ndarray, seen: np.ndarray, masks: np.ndarray, batch: "Batch | None" = None
    ) -> Any:
        """The observations as the agent takes them: a batch, or else one for each row."""
        if not self._views:
            return seen
        each = [
            self._views.observe(batch, *one) for one in zip(rows.tolist(), seen, masks, strict=True)
        ]
        return stacked(each) if self.gets_batches else each

    def choose(
        self, rows: np.ndarray, seen: np.ndarray, masks: np.ndarray, batch: "Batch | None" = None
    ) -> np.ndarray:
        """For each of the tables `rows` an action within the space, or `NO_MOVE`."""
        with agents_code():
            if self._queues and batch:
                ask = self._queues.next_action
                return np.array(
                    [ask(self._copies.get(row, self.agent), batch, row) for row in rows.tolist()]
                )
            own_masks = masks.copy()
            actions = self._act(rows, self.observed(rows, seen, own_masks, batch), own_masks)
        if self._views:
            self._views.last_actions.update(zip(rows.tolist(), actions.tolist(), strict=True))
        return actions

    def refusal(self, action: int, mask: np.ndarray) -> str:
        return self._queues.refusal if self._queues else illegal_action_text(action, mask)

    def _act(self, rows: np.ndarray, seen: Any, masks: np.ndarray) -> np.ndarray:
        if self.gets_batches:
            answer = self.agent.act(seen, masks)
            wanted = f"{len(rows)} integers for a batch (or have `batched = False`)"
        else:
            agents = (self._copies.get(row, self.agent) for row in rows.tolist())
            answer = [agent.act(seen[i], masks[i]) for i, agent in enumerate(agents)]
            wanted = "an integer"
        actions = np.asarray(answer)
        if actions.shape != rows.shape or actions.dtype.kind not in "iub":
            shown = answer[0] if isinstance(answer, list) and answer else answer
            raise ValueError(f"an agent must return {wanted}, but returned {quoted(shown)}")
        outside = actions[(actions < 0) | (actions >= masks.shape[1])]
        if len(outside):
            last = masks.shape[1] - 1
            raise ValueError(f"an agent chose action {outside[0]}; the actions are 0 to {last}")
        return actions.astype(np.int64)

    def clone(self) -> "Player":
        """A copy that shares the agent, unless playing changes it."""
        twin = copy.copy(self)
        twin._copies, twin._queues = copy.deepcopy((self._copies, self._queues))
        if hasattr(self.agent, "action_probabilities"):
            twin.agent = copy.deepcopy(self.agent)
        return twin


def thinks_in_moves(agent: Any) -> bool:
    return hasattr(agent, "choose_move") and not hasattr(agent, "act")


def are_legal(actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return (actions != NO_MOVE) & (masks[np.arange(len(masks)), actions] != 0)


def illegal_action_text(action: int, mask: np.ndarray) -> str:
    legal = np.flatnonzero(mask).tolist()
    shown = ", ".join(map(str, legal[:20])) + (" …" if len(legal) > 20 else "")
    return f"action {action} is illegal here; the legal actions are {shown}"
