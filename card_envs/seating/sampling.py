"""A user's model that draws each action from its policy."""

from typing import Any

import numpy as np


class Sampling:
    """`model` gives `chances(observation, action_mask)`. In all else this stands for it."""

    plays_by_chance = True

    def __init__(self, model: Any) -> None:
        self.model, self.rng = model, np.random.default_rng()

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("__"):  # which copying and pickling ask for
            raise AttributeError(name)
        return getattr(self.model, name)

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        if hasattr(self.model, "reset"):
            self.model.reset(seed)

    def action_probabilities(self, observation: Any, action_mask: np.ndarray) -> np.ndarray:
        chances = self.model.chances(observation, action_mask).astype(np.float64)
        return chances / chances.sum(axis=-1, keepdims=True)

    def act(self, observation: Any, action_mask: np.ndarray) -> Any:
        chances = self.action_probabilities(observation, action_mask)
        return (chances / self.rng.exponential(size=chances.shape)).argmax(axis=-1)
