"""One way to call whatever users bring as a player: an agent, an SB3 model or a function."""

import copy
import inspect
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, Misfit, quoted
from card_envs.core.game import Game


class Calls(Enum):
    """How a caller asks agents for actions. An agent has its say through `batched`."""

    ONE_BY_ONE = auto()
    IN_BATCHES_IF_OFFERED = auto()
    IN_BATCHES_UNLESS_REFUSED = auto()


class FunctionAgent:
    """A plain function of observation and mask, called for one game at a time."""

    batched = False

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], Any]) -> None:
        self.act = function
        self.name = getattr(function, "__name__", type(function).__name__)


class ModelAgent:
    """A Stable-Baselines3 model, playing its best action."""

    batched = True

    def __init__(self, model: Any) -> None:
        self.model = model
        self.name = type(model).__name__
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters

    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> Any:
        masks = {"action_masks": action_mask.astype(bool)} if self._takes_masks else {}
        return self.model.predict(observation, deterministic=True, **masks)[0]

    def check_fit(self, game: Game, seat: int | None) -> None:
        space = getattr(self.model, "observation_space", None)
        if space is not None and space.shape != (game.layout.size,):
            raise Misfit(
                f"this model was made for another env: it takes observations of shape "
                f"{space.shape}, and those of {game.name} have {game.layout.size} values"
            )


def as_agent(player: Any) -> Any:
    if not isinstance(player, type):
        if hasattr(player, "act"):
            return player
        if hasattr(player, "predict"):
            return ModelAgent(player)
        if callable(player):
            return FunctionAgent(player)
    raise BadInput(
        f"{quoted(player)} cannot play; a player is an object with act(observation, action_mask), "
        "a Stable-Baselines3 model, or a function of observation and mask"
    )


class Player:
    """An agent that holds one place at many tables. One that remembers is copied for each."""

    def __init__(self, agent: Any, place: int, calls: Calls) -> None:
        self.agent, self.place = as_agent(agent), place
        self.remembers = bool(getattr(self.agent, "remembers", False))
        willing = getattr(self.agent, "batched", calls is Calls.IN_BATCHES_UNLESS_REFUSED)
        self.gets_batches = bool(willing) and calls is not Calls.ONE_BY_ONE and not self.remembers
        self._copies: dict[int, Any] = {}

    def check_fit(self, game: Game, seat: int | None) -> None:
        if hasattr(self.agent, "check_fit"):
            self.agent.check_fit(game, seat)

    def start_shared(self, seed: int | None) -> None:
        """Reset an agent that serves all tables."""
        if not self.remembers:
            self._reset(self.agent, seed)

    def start_table(self, row: int, seed: int | None) -> None:
        """Reset the copy that serves one table."""
        if self.remembers:
            if row not in self._copies:
                self._copies[row] = copy.deepcopy(self.agent)
            self._reset(self._copies[row], seed)

    def _reset(self, agent: Any, seed: int | None) -> None:
        if seed is not None:
            # Fixed by the env's seed, but not that seed, which would give the deal away.
            seed = int(np.random.SeedSequence([seed, self.place]).generate_state(1)[0])
        if hasattr(agent, "reset"):
            agent.reset(seed=seed)

    def choose(self, rows: np.ndarray, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An action within the space for each of the tables `rows`."""
        own_masks = masks.copy()
        if self.gets_batches:
            answer = self.agent.act(seen, own_masks)
            wanted = f"{len(rows)} integers for a batch (or have `batched = False`)"
        else:
            agents = (self._copies.get(row, self.agent) for row in rows.tolist())
            answer = [agent.act(seen[i], own_masks[i]) for i, agent in enumerate(agents)]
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
        twin._copies = copy.deepcopy(self._copies)
        if hasattr(self.agent, "action_probabilities"):
            twin.agent = copy.deepcopy(self.agent)
        return twin


def illegal_action_text(action: int, mask: np.ndarray) -> str:
    legal = np.flatnonzero(mask).tolist()
    shown = ", ".join(map(str, legal[:20])) + (" …" if len(legal) > 20 else "")
    return f"action {action} is illegal here; the legal actions are {shown}"
