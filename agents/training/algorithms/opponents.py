"""Who the learner meets in self-play: itself, its past copies, and other agents."""

from collections.abc import Callable
from typing import Any

import numpy as np

from card_agents.players.policy import Learned, Weights
from card_agents.training.recipe import Recipe
from card_envs.core.checks import BadInput
from card_envs.registry import setup_for

_COPIES_A_RUN = 50


class Opponents:
    """Shares the tables out. A resumed run gathers its past copies anew."""

    def __init__(
        self, recipe: Recipe, envs: Any, policy: Callable[[], Learned], rng: np.random.Generator
    ) -> None:
        names, count = recipe.settings.get("opponents", ["self"]), envs.num_envs
        if count < len(names):
            raise BadInput(f"{len(names)} opponents need at least as many envs, not {count}")
        self._policy, self._rng = policy, rng
        self._copies: dict[int, Weights] = {}
        self.past = policy() if "past" in names else None
        if self.past:
            self.past.deterministic = False
        own = setup_for(recipe.env_id, recipe.env_options).opponent
        special: dict[str, Any] = {"past": self.past, "env": own}
        strays = min(round(recipe.settings.get("random_share", 0) * count), count - len(names))
        shares = np.array([*(names * count)[: count - strays], *["random"] * strays])
        for name in dict.fromkeys([*names, *["random"] * strays]):
            if name != "self":
                opponent = special.get(name, name)
                as_side = not isinstance(opponent, list | tuple)  # a list names the partners too
                envs.set_opponent(opponent, np.flatnonzero(shares == name), as_side)

    def renew(self, progress: float) -> None:
        """Keep a copy now and then, and let one of all that are kept play the next rollout."""
        if self.past:
            if (stage := int(progress * _COPIES_A_RUN)) not in self._copies:
                self._copies[stage] = self._policy().weights
            self.past.weights = self._copies[self._rng.choice(list(self._copies))]
