"""What the built-in agents have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from card_envs.core.checks import Misfit
from card_envs.core.game import Game
from card_envs.seating.turns import Turn


class ForOneGame:
    """An agent that is made for a game, and has random numbers of its own."""

    def __init__(self, game: Game, seed: int | None = None) -> None:
        self.game = game
        self.name = type(self).__name__
        self.rng = np.random.default_rng(seed)

    def reset(self, seed: int | None = None) -> None:
        """Start a game."""
        if seed is not None:
            self.rng = np.random.default_rng(seed)

    def check_fit(self, game: Game, seat: int | None) -> None:
        """Raise unless this agent can play `seat` of `game`; None stands for every seat."""
        if game.name != self.game.name:
            raise Misfit(f"this agent was made for {self.game.name}, not {game.name}")


class Agent(ForOneGame, ABC):
    """A player that is given an observation and a mask, and nothing else.

    An agent of your own need not inherit from this: `act` is enough.
    """

    remembers = False
    """Whether it keeps anything between the steps of a game, and so needs a copy for each."""
    batched = True
    """Whether `act` takes a batch too."""
    plays_by_chance = True
    """Whether it may draw from `rng`, which all games of a batch share."""
    slow = False
    """Whether an evaluation is worth spreading over processes."""

    def act(self, observation: Any, action_mask: Any) -> Any:
        """The action for one observation, or an array of actions for a batch."""
        actions = self.choose(*self.as_batch(observation, action_mask))
        return actions.astype(np.int64) if np.ndim(observation) == 2 else int(actions[0])

    @abstractmethod
    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An action for each row of a checked batch: float32 observations and int8 masks."""

    def win_chance(self, observation: Any, action_mask: Any) -> float | None:
        """Its estimate for a hint, if it has one, in the position in which it has just acted."""
        return None

    def check_found(self, found: np.ndarray, masks: np.ndarray) -> None:
        """Raise if a row has no move `found`, unless its mask is that of a finished game."""
        if not found.all() and not masks[~found].all():
            raise ValueError(
                f"the agent {self.name} finds no move in an observation whose mask has one; "
                "pass both as the env gave them"
            )

    def as_batch(self, observation: Any, action_mask: Any) -> tuple[np.ndarray, np.ndarray]:
        """Check the input, since compiled code will not."""
        observations = np.atleast_2d(np.require(observation, np.float32, ["C", "W"]))
        masks = np.atleast_2d(np.require(action_mask, np.int8, ["C", "W"]))
        size, actions = self.game.layout.size, self.game.actions
        if observations.shape[1:] != (size,) or masks.shape != (len(observations), actions):
            raise ValueError(
                f"this agent was made for {self.game.name}, with observations of {size} values and "
                f"masks of {actions}; it got {np.shape(observation)} and {np.shape(action_mask)}"
            )
        if observations.size and not 0 <= observations.min() <= observations.max() <= 1:
            raise ValueError("an observation's values lie from 0 to 1; pass it as the env gave it")
        if not masks.any(axis=1).all():
            raise ValueError("the action mask allows no action")
        return observations, masks


class Searcher(Agent):
    """An agent that thinks about one game, and keeps what it finds for the next step."""

    remembers = True
    batched = False
    slow = True

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self.choose_one, observations, masks), np.int64, len(masks))

    @abstractmethod
    def choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int: ...


class MoveAgent(ABC):
    """A player that reads the table and answers in whole moves, as text.

    One object serves all games at once. Set `remembers = True` if it keeps anything about a game
    beyond `turn.history`; it is then copied for each game and seat.
    """

    remembers = False

    @abstractmethod
    def choose_move(self, turn: Turn) -> str:
        """One of `turn.legal_moves`, in any spelling that the env's `actions_for` takes."""

    def reset(self, seed: int | None = None) -> None:  # noqa: B027
        """Start a game, or if the agent does not remember, a batch of them."""


def check_variant(own: Game, game: Game) -> None:
    """For an agent that has solved one game, with all its options."""
    if game != own:
        raise Misfit(f"this agent was made for {own.variant}, not {game.variant}")
