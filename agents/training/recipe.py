"""What a run is to do: its env, method, settings and length."""

import math
import tomllib
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from card_agents.evaluation.seeds import TRAINING
from card_agents.kit import kit_for
from card_agents.players.own_network import MakeNetwork, name_of_network
from card_agents.storage.run_files import damaged, read_json, write_json
from card_agents.storage.run_folder import RUN, RunFile, read_run
from card_envs.core.checks import BadInput, check_known, check_whole, listed, notice, quoted
from card_envs.core.game import Game
from card_envs.core.options import NO_POOL
from card_envs.registry import bare_id, find_unwrapped, setup_for

from .methods import all_methods, methods
from .migration import settings_of
from .settings import faults_of, lack_of_memory, meanings

_LARGEST_SEED = 2**32 - 1
_OTHER_NAMES = {"n_envs": "envs"}  # as Stable-Baselines3 has it
_SIZES = ("envs", "batch_size", "target_update_interval")
_FEWEST_BATCHES, _MOST_HALVINGS = 200, 6
_RATE_A_HALVING = 0.87  # smaller batches are noisier, and A2C collapses at the full rate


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
    tensorboard: bool = False
    exact: bool = True
    """Whether its curve and its result have exact figures, in a game that allows them."""
    network: str | MakeNetwork | None = None
    """The user's own, or its name."""
    deterministic: bool = True
    """Whether the agent takes its likeliest action. If not, it samples from its policy."""

    @cached_property
    def game(self) -> Game:
        return setup_for(self.env_id, self.env_options).game

    @cached_property
    def pool(self) -> range:
        return setup_for(self.env_id, self.env_options).pool

    def without_pool(self) -> "Recipe":
        return replace(self, env_options=self.env_options | NO_POOL) if self.pool else self

    def outside_pool(self, first: int, count: int) -> range:
        """The seeds from `first` on, or those that follow the pool if it has any of them."""
        if self.pool.start - count < first < self.pool.stop:
            first = self.pool.stop
        return range(first, first + count)

    def is_like(self, other: "Recipe") -> bool:
        """Whether two runs are the same experiment, but for their seeds."""
        return replace(other, seed=self.seed, tensorboard=self.tensorboard) == self

    def write(self, folder: Path, commands: list[str], steps_done: int = 0, **notes: Any) -> None:
        done = {"commands": commands, "steps_done": steps_done}
        named = replace(self, network=self.network and name_of_network(self.network))
        write_json(folder / RUN, asdict(named) | done | notes)

    def write_length(self, folder: Path) -> None:
        """Into the folder of a run that is to go on, if it has another."""
        stored = read_json(folder / RUN, dict)
        length = {"steps": self.steps, "minutes": self.minutes}
        if stored | length != stored:
            write_json(folder / RUN, stored | length)

    def env_seed(self, steps: int) -> int:
        """The seed of the training deals. A resumed run meets new ones."""
        entropy = np.random.SeedSequence([self.seed, steps]).generate_state(1, np.uint64)[0]
        return TRAINING + int(entropy) % (TRAINING // 2)

    def share_done(self, steps: int, seconds: float) -> float:
        return steps / self.steps if self.steps else seconds / (60 * (self.minutes or 0))

    def progress(self, steps: int, seconds: float) -> float:
        return min(self.share_done(steps, seconds), 1.0)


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
    algo, defaults = tuned_settings(env_id, game, algo)
    default_steps, method = defaults.pop("steps"), methods(game)[algo]
    if setup.pool and not method.takes_pool:
        raise BadInput(f"{algo} deals its own games, so it cannot keep to a pool of num_deals")
    deterministic, changes = defaults.pop("deterministic", True), changes or {}
    if steps is None and minutes is None:
        steps = default_steps
    check_length(steps, minutes)
    settings = changed(defaults, changes, algo, method.settings, ranges=not resumed)
    if steps and not resumed:  # in a given time, smaller batches would only take fewer steps
        settings = changed(_fitted(defaults, changes, steps), changes, algo, method.settings)
    if fault := lack_of_memory(settings, game):
        raise BadInput(fault)
    # Only a stored run can have one, and it still goes on.
    for fault in faults_of(settings, method.settings):
        notice(f"this run keeps a faulty setting: {fault}")
    seed = check_whole("seed", seed, 0, _LARGEST_SEED)
    return Recipe(
        env_id, env_options, algo, seed, settings, steps, minutes, deterministic=deterministic
    )


def _fitted(tuned: dict[str, Any], changes: dict[str, Any], steps: int) -> dict[str, Any]:
    """The tuned settings, with their sizes halved until `steps` make enough batches."""
    # A method without a rollout counts whole games, each of which gives many samples.
    length = tuned.get("n_steps") or tuned.get("train_freq")
    if not length or changes.keys() & {"envs", "n_envs"}:
        return tuned
    rollout = tuned["envs"] * length
    in_rollout = tuned.get("minibatches") or max(rollout / tuned.get("batch_size", rollout), 1)
    batches = steps / rollout * in_rollout * tuned.get("n_epochs", 1)
    halvings = sum(
        batches * 2**done < _FEWEST_BATCHES and rollout >> done >= 2 * changes.get("batch_size", 0)
        for done in range(_MOST_HALVINGS)
    )
    rate = round(tuned["learning_rate"] * _RATE_A_HALVING**halvings, 8)
    sizes = {name: max(tuned[name] >> halvings, 2) for name in _SIZES if name in tuned}
    return tuned | sizes | {"learning_rate": rate} if halvings else tuned


def stored_recipe(
    folder: Path, steps: int | None = None, minutes: float | None = None
) -> tuple[Recipe, list[str]]:
    """A run's recipe, perhaps with a new length, and the commands that have worked on it."""
    game = read_run(folder)[1].game
    run = read_json(folder / RUN, RunFile)
    if run.best_response_to is not None:
        raise BadInput(
            f"{folder} holds a learned best response, which has no checkpoint and no curve; "
            "to train a longer one, run `card-envs exploitability` with more --minutes"
        )
    if steps is None and minutes is None:
        steps, minutes = run.steps, run.minutes
    else:
        check_length(steps, minutes)
    try:
        stored = run.env_id, run.env_options, run.algo, run.seed, settings_of(run, game)
        recipe = make_recipe(*stored, steps, minutes, resumed=True)
    except BadInput as error:
        raise damaged(folder / RUN, f"has a wrong value: {error}") from None
    kept = ("tensorboard", "exact", "network", "deterministic")
    return replace(recipe, **{name: getattr(run, name) for name in kept}), run.commands


def in_step(recipes: dict[Path, Recipe]) -> dict[Path, Recipe]:
    """A folder's seeds share one length, and a stop can leave only some of them with a new one.

    They go on to the length that leaves the most to do.
    """
    runs = [read_json(folder / RUN, RunFile) for folder in recipes]
    steps, seconds = sum(run.steps_done for run in runs), sum(run.seconds for run in runs)
    longest = min(recipes.values(), key=lambda recipe: recipe.share_done(steps, seconds))
    exact = all(recipe.exact for recipe in recipes.values())
    return {
        folder: replace(recipe, steps=longest.steps, minutes=longest.minutes, exact=exact)
        for folder, recipe in recipes.items()
    }


def tuned_settings(env_id: str, game: Game, algo: str | None = None) -> tuple[str, dict[str, Any]]:
    """The method, by default the id's best, and its tuned table for this id."""
    path = kit_for(game).tuned_settings
    tuned = _read_settings(path) if path else {}
    for_id = tuned.get("ids", {}).get(env_id, {})
    algo = for_id.get("algo", tuned.get("algo", "ppo")) if algo is None else algo
    if algo in all_methods(game) and (refusal := all_methods(game)[algo].refusal(game)):
        raise BadInput(f"{algo} {refusal}; the choices are {listed(methods(game))}")
    check_known("algo", [algo], methods(game))
    shared = _read_settings(Path(__file__).with_name("defaults.toml")).get(algo, {})
    for_one_seat = shared.pop("one_seat", {})
    shared |= for_one_seat if game.seats == 1 else {}
    return algo, shared | tuned.get(algo, {}) | for_id.get(algo, {})


def best_response_settings(game: Game, algo: str) -> dict[str, Any]:
    """What changes when a method trains against a frozen agent: the game's table, or the shared."""
    paths = kit_for(game).tuned_settings, Path(__file__).with_name("defaults.toml")
    tables = (_read_settings(path).get("best_response") for path in paths if path)
    return next(filter(None, tables))[algo]


def overridden(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A change also replaces the same setting under its other name."""
    names = _OTHER_NAMES | {"minibatches": "batch_size"}
    replaced = {names.get(name, name) for name in changes}
    return {k: value for k, value in settings.items() if names.get(k, k) not in replaced} | changes


def changed(
    defaults: dict[str, Any], changes: dict[str, Any], algo: str, kinds: type, ranges: bool = True
) -> dict[str, Any]:
    """A method's checked settings. `minibatches` is another way to give `batch_size`."""
    known, given = meanings(kinds), {}
    for name, value in changes.items():
        own_name = _OTHER_NAMES.get(name, name)
        if own_name in given:
            raise BadInput(f"{own_name} is given twice, under two names")
        if not (name == "minibatches" and {"n_steps", "batch_size"} <= known.keys()):
            check_known(f"setting of {algo}:", [own_name], known)
        if fault := next(faults_of({own_name: value}, kinds, ranges), None):
            raise BadInput(fault.replace(own_name, name, 1))
        given[own_name] = value
    settings = defaults | given
    if "minibatches" in given and "batch_size" in given:
        raise BadInput("give minibatches or batch_size, not both")
    if "minibatches" in settings and "batch_size" not in given:
        parts = check_whole("minibatches", settings["minibatches"], 1)
        settings["batch_size"] = max(settings["envs"] * settings["n_steps"] // parts, 2)
    hints = get_type_hints(kinds)
    return {n: float(settings[n]) if hints[n] is float else settings[n] for n in known}


def _read_settings(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def check_length(steps: int | None, minutes: float | None) -> None:
    if steps is not None and minutes is not None:
        raise BadInput("give steps or minutes, not both")
    if steps is not None:
        check_whole("steps", steps, 1)
    elif not (isinstance(minutes, int | float) and 0 < minutes < math.inf):
        raise BadInput(f"minutes must be a number above 0, not {quoted(minutes)}")
