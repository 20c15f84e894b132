"""Turns what a user asks of training, in Python or by the command, into checked recipes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from card_agents.catalog import check_stored, network_named
from card_agents.players.own_network import MakeNetwork, name_of_network
from card_envs.core.checks import BadInput, check_choice, trusted
from card_envs.registry import bare_id

from .methods import methods
from .recipe import Recipe, changed, make_recipe, overridden, stored_recipe

DEFAULT_ID = "TenAndHalf-v0"
_NAMING_AGENTS = {"teacher": "--teacher", "opponents": "--set opponents=…"}


@dataclass(frozen=True, kw_only=True)
class Request:
    env_id: str | None
    algo: str | None
    steps: int | None
    minutes: float | None
    settings: dict[str, Any]
    settings_in_file: dict[str, Any]
    """Those of a config file. Unlike `settings`, they may name code only with `trust`."""
    env_options: dict[str, Any]
    network: str | MakeNetwork | None
    tensorboard: bool
    exact: bool
    trust: bool

    @property
    def _changes(self) -> dict[str, Any]:
        changes = overridden(self.settings_in_file, self.settings)
        return changes | {
            k: trusted(changes[k], self.trust) for k in _NAMING_AGENTS if k in changes
        }

    @property
    def _allowed(self) -> dict[str, Any]:
        return {k: v for k, v in self._changes.items() if self.trust or k in self.settings}

    def agents_named(self) -> list[str]:
        """The names that may run code, and so may register the id."""
        given = [self.env_options.get("opponent"), self.network]
        given += map(self._allowed.get, _NAMING_AGENTS)
        names = [name for each in given for name in (each if isinstance(each, list) else [each])]
        return [name for name in names if isinstance(name, str)]

    def new_recipe(self, seed: int) -> Recipe:
        arguments = self.algo, seed, self._changes, self.steps, self.minutes
        recipe = make_recipe(self.env_id or DEFAULT_ID, self.env_options, *arguments)
        for name in _NAMING_AGENTS.keys() - self._allowed.keys():
            check_stored(self._changes.get(name), recipe.game, "--trust")
        if self.network is not None and not methods(recipe.game)[recipe.algo].takes_network:
            others = [algo for algo, each in methods(recipe.game).items() if each.takes_network]
            raise BadInput(
                f"{recipe.algo} has a network of its own in {recipe.game.name}; "
                f"yours can be trained by {', '.join(others)}"
            )
        return self._finished(recipe, self.network)

    def resumed_recipe(self, folder: Path, seed: int | None) -> tuple[Recipe, list[str]]:
        """With the commands that have worked on the run so far."""
        recipe, commands = stored_recipe(folder, self.steps, self.minutes)
        kinds = methods(recipe.game)[recipe.algo].settings
        settings = changed(recipe.settings, self._changes, recipe.algo, kinds, ranges=False)
        check_kept(
            {"ID": (self.env_id and bare_id(self.env_id), recipe.env_id)}
            | {"--algo": (self.algo, recipe.algo), "--seed": (seed, recipe.seed)}
            | {f"--option {k}": (v, recipe.env_options.get(k)) for k, v in self.env_options.items()}
            | {f"--set {k}": (v, recipe.settings[k]) for k, v in settings.items()}
            | {"--network": (self.network and True, recipe.network and True)}
        )
        self._allow_agents(recipe)
        network = self.network or recipe.network
        if network and not self.network:
            network_named(folder, None, self.trust)  # raises unless the stored name is trusted
        return self._finished(recipe, network), commands

    def _finished(self, recipe: Recipe, network: str | MakeNetwork | None) -> Recipe:
        check_choice("exact", self.exact, (True, False))
        return replace(
            recipe,
            network=name_of_network(network) if isinstance(network, str) else network,
            tensorboard=self.tensorboard or recipe.tensorboard,
            exact=self.exact and recipe.exact,
        )

    def _allow_agents(self, recipe: Recipe) -> None:
        """A stored name that runs code counts only when the user has given it again."""
        places = [("opponent", recipe.env_options, self.env_options, "--option opponent=NAME")]
        places += [(k, recipe.settings, self._allowed, flag) for k, flag in _NAMING_AGENTS.items()]
        for name, stored, given, flag in places:
            if given.get(name) is None:
                check_stored(stored.get(name), recipe.game, f"it again with {flag}")
            else:
                stored[name] = given[name]  # the same name, but perhaps trusted


def check_kept(given: dict[str, tuple[Any, Any]]) -> None:
    for flag, (new, kept) in given.items():
        if new not in (None, kept):
            raise BadInput(f"a resumed run keeps its {flag}; only its length may change")
