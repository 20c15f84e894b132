"""Learned agents, and the file that holds one: safetensors, which cannot run code."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from card_agents.kit.built_in import WinningActions
from card_agents.storage.run_files import Weights
from card_envs.core.checks import Misfit, check_choice
from card_envs.core.game import Game

from .agent import Agent

# Moves that look alike to a network get scores that differ by rounding, and that differs with the
# processor and the batch. Counting them as equal lets the first one be played everywhere.
_ROUNDING = 1e-4


class Learned(Agent):
    """An agent that a run folder holds. It needs no torch to play."""

    kind: ClassVar[str]
    """The name under which a run folder finds this class again. It never changes."""

    def __init__(
        self, game: Game, weights: Weights, seed: int | None = None, deterministic: bool = True
    ) -> None:
        super().__init__(game, seed)
        check_choice("deterministic", deterministic, (True, False))
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.deterministic, self.plays_by_chance = deterministic, not deterministic
        self.trained_seat: int | None = None
        self.winning_actions: WinningActions | None = None

    @staticmethod
    def variant_of(game: Game) -> str:
        """One set of weights plays all games for which this is the same."""
        return game.variant


class SearchGuide(Learned):
    """A network that serves a search. Its run folder plays as that search, with few nodes."""

    remembers = True
    batched = False

    def __init__(
        self, game: Game, weights: Weights, seed: int | None = None, deterministic: bool = True
    ) -> None:
        super().__init__(game, weights, seed, deterministic)
        self._search = self.new_search()

    @abstractmethod
    def new_search(self) -> Agent: ...

    def reset(self, seed: int | None = None) -> None:
        self._search.reset(seed)

    def check_fit(self, game: Game, seat: int | None) -> None:
        self._search.check_fit(game, seat)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._search.choose(observations, masks)

    def __deepcopy__(self, memo: dict[int, Any]) -> "SearchGuide":
        twin = copy.copy(self)
        twin._search = copy.deepcopy(self._search, memo | {id(self.weights): self.weights})
        return twin


class Policy(Learned):
    """Plays its best action, or with `deterministic=False` draws from its probabilities."""

    @abstractmethod
    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """A score for each action of each row. Those of illegal actions are ignored."""

    def _scores(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        scores = np.where(masks, self.logits(observations, masks), -np.inf)
        if self.winning_actions:
            wins = self.winning_actions(observations)
            rows = np.flatnonzero((wins >= 0) & (masks[np.arange(len(masks)), wins] != 0))
            scores[rows] = -np.inf
            scores[rows, wins[rows]] = 0
        best = scores.max(axis=1, keepdims=True)
        return np.where(scores >= best - _ROUNDING, best, scores)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        scores = self._scores(observations, masks)
        if not self.deterministic:
            scores = scores + self.rng.gumbel(size=scores.shape)
        return scores.argmax(axis=1)

    def action_probabilities(self, observation: Any, action_mask: Any) -> np.ndarray:
        observations, masks = self.as_batch(observation, action_mask)
        scores = self._scores(observations, masks).astype(np.float64)
        if self.deterministic:
            weights = np.arange(masks.shape[1]) == scores.argmax(axis=1, keepdims=True)
        else:
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (weights / weights.sum(axis=1, keepdims=True)).reshape(np.shape(action_mask))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Policy":
        """Copies share the weights, so that cloning an env stays cheap."""
        twin = copy.copy(self)
        twin.rng = copy.deepcopy(self.rng, memo)
        return twin

    def check_fit(self, game: Game, seat: int | None) -> None:
        if game.variant != self.game.variant:
            raise Misfit(f"this agent was trained on {self.game.variant}, not {game.variant}")
        if self.trained_seat not in (None, seat):
            raise Misfit(f"this agent was trained for seat {self.trained_seat} alone")


def run_layers(weights: Mapping[str, np.ndarray], prefix: str, inputs: np.ndarray) -> np.ndarray:
    """Apply a torch `Sequential` of linear layers with ReLUs between, from its state dict."""
    index, units = 0, inputs.T  # with the weights on the left, small batches are far quicker
    while True:
        units = weights[f"{prefix}{index}.weight"] @ units
        units += weights[f"{prefix}{index}.bias"][:, None]
        index += 2
        if f"{prefix}{index}.weight" not in weights:
            return np.ascontiguousarray(units.T)
        np.maximum(units, 0, out=units)


class MlpPolicy(Policy):
    """Layers from the observation straight to a score for each action."""

    kind = "mlp"

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return run_layers(self.weights, "", observations)
