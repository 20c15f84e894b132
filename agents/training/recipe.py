"""What a run is to do: its env, method, settings and length."""

import math
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from card_agents.cores import core_count
from card_agents.kit import kit_for
from card_agents.seeds import TRAINING
from card_envs.core.checks import BadInput, check_known, check_whole, listed, notice, quoted
from card_envs.core.game import Game
from card_envs.registry import bare_id, find_unwrapped, setup_for

from .settings import SHARED_METHODS, Method, faults_of, lack_of_memory

_LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Recipe:
    env_id: str
    env_options: dict[str, Any]
    algo: str
    seed: int
    settings: dict[str, Any]
    steps: int | None
    minutes: float | None
    """The run's whole length is `steps` or `minutes`; the other is None."""

    @cached_property
    def game(self) -> Game:
        return setup_for(self.env_id, self.env_options).game

    @property
    def threads(self) -> int:
        return core_count()

    @property
    def device(self) -> str:
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"

    def env_seed(self, steps: int) -> int:
        """The seed of the training deals. A resumed run meets new ones."""
        entropy = np.random.SeedSequence([self.seed, steps]).generate_state(1, np.uint64)[0]
        return TRAINING + int(entropy) % (TRAINING // 2)

    def progress(self, steps: int, seconds: float) -> float:
        done = steps / self.steps if self.steps else seconds / (60 * (self.minutes or 0))
        return min(done, 1.0)


def methods(game: Game) -> dict[str, Method]:
    shared = {a: m for a, m in SHARED_METHODS.items() if a != "dqn" or not game.has_illegal_actions}
    return shared | dict(kit_for(game).methods)


def make_recipe(
    env_id: str,
    env_options: dict[str, Any],
    algo: str | None = None,
    seed: int = 0,
    changes: dict[str, Any] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    resumed: bool = False,
) -> Recipe:
    """Check a run's arguments, and fill in the settings tuned for its env."""
    env_id, setup = bare_id(env_id), setup_for(env_id, env_options)
    game = setup.game
    find_unwrapped(env_id)
    kit_for(game).check_learnable(game)
    if setup.opponent is None and game.seats > 1:
        raise BadInput("training is measured against an opponent, so opponent cannot be None")
    path = kit_for(game).tuned_settings
    tuned = _read_settings(path) if path else {}
    for_id = tuned.get("ids", {}).get(env_id, {})
    algo = for_id.get("algo", tuned.get("algo", "ppo")) if algo is None else algo
    if algo == "dqn" and game.has_illegal_actions:
        raise BadInput(
            f"dqn cannot mask the illegal actions of {game.name}; "
            f"the choices are {listed(methods(game))}"
        )
    check_known("algo", [algo], methods(game))
    defaults = _read_settings(Path(__file__).with_name("defaults.toml"))
    settings = defaults.get(algo, {}) | tuned.get(algo, {}) | for_id.get(algo, {})
    default_steps = settings.pop("steps")
    check_known(f"setting of {algo}:", changes or {}, settings)
    settings |= changes or {}
    _check_settings(settings, methods(game)[algo], game, resumed)
    if steps is None and minutes is None:
        steps = default_steps
    check_length(steps, minutes)
    seed = check_whole("seed", seed, 0, _LARGEST_SEED)
    return Recipe(env_id, env_options, algo, seed, settings, steps, minutes)


def _read_settings(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def check_length(steps: int | None, minutes: float | None) -> None:
    if steps is not None and minutes is not None:
        raise BadInput("give steps or minutes, not both")
    if steps is not None:
        check_whole("steps", steps, 1)
    elif not (isinstance(minutes, int | float) and 0 < minutes < math.inf):
        raise BadInput(f"minutes must be a number above 0, not {quoted(minutes)}")


def _check_settings(settings: dict[str, Any], method: Method, game: Game, resumed: bool) -> None:
    """A run that an earlier release began with a value out of range still goes on."""
    fault = next(faults_of(settings, method, ranges=not resumed), None)
    if fault := fault or lack_of_memory(settings, game):
        raise BadInput(fault)
    for fault in faults_of(settings, method):
        notice(f"this run keeps a faulty setting: {fault}")
    settings |= {
        name: float(settings[name])
        for name, kind in get_type_hints(method.settings).items()
        if kind is float
    }
