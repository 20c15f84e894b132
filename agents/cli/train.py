"""`card-envs train`."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from card_agents.catalog import check_stored
from card_agents.runs.folder import runs_in
from card_agents.training.config import read_config
from card_agents.training.methods import methods
from card_agents.training.recipe import Recipe, changed, make_recipe, overridden, stored_recipe
from card_agents.training.side_by_side import Order
from card_envs.core.checks import BadInput, trusted

from . import many_runs, one_run
from .arguments import Options, Trust, count_option, read_pairs
from .lineup import load_files
from .person import env_options

_DEFAULT_ID = "TenAndHalf-v0"
_NAMING_AGENTS = {"teacher": "--teacher", "opponents": "--set opponents=…"}


def train(
    context: typer.Context,
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help=f"An env id. [default: {_DEFAULT_ID}]")
    ] = None,
    algo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The method; `card-envs list` has all.")
    ] = None,
    steps: Annotated[int | None, count_option("The run's whole length.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="The same in time.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="[default: 0]")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: under runs/]")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with a run, or a folder of seeds.")
    ] = None,
    option: Options = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the method."),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent that `imitate` learns from.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Settings; --set overrides them.")
    ] = None,
    seeds: Annotated[
        list[int] | None, typer.Option(metavar="N…", help="A run for each, side by side.")
    ] = None,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Keep a log for TensorBoard in the run's folder.")
    ] = False,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where torch learns, such as cpu or cuda:1.")
    ] = None,
    trust: Trust = False,
) -> None:
    """Train an agent, and evaluate it against the house player.

    `card-envs list` shows each method's settings, with their meanings.
    """
    if seeds and (seed is not None or len(set(seeds)) < len(seeds)):
        raise BadInput("give each seed once, with either --seed or --seeds")
    options, from_file = env_options(option, trust), read_config(config) if config else {}
    typed = read_pairs("--set", setting) | ({"teacher": teacher} if teacher else {})
    changes = overridden(from_file, typed)
    changes |= {name: trusted(changes[name], trust) for name in _NAMING_AGENTS.keys() & changes}
    allowed = changes if trust else {name: changes[name] for name in typed}
    load = partial(load_files, _agents_named(options, allowed))
    load()
    command = shlex.join(["card-envs", *context.obj])
    if resume is None:
        recipes = [
            make_recipe(env_id or _DEFAULT_ID, options, algo, each, changes, steps, minutes)
            for each in seeds or [seed or 0]
        ]
        recipes = [replace(each, tensorboard=tensorboard) for each in recipes]
        for name in _NAMING_AGENTS.keys() - allowed.keys():
            check_stored(changes.get(name), recipes[0].game, "--trust")
        if seeds:
            many_runs.start(recipes, command, out, device, load)
        else:
            one_run.start(recipes[0], command, out, device)
        return
    orders, several = [], runs_in(resume)
    for folder in several or [resume]:
        recipe, commands = stored_recipe(folder, steps, minutes)
        _check_kept({"ID": (env_id, recipe.env_id), "--algo": (algo, recipe.algo)})
        _check_kept({"--seed": (seed, recipe.seed)} | _compared(recipe, options, changes))
        _allow_agents(recipe, options, allowed)
        recipe = replace(recipe, tensorboard=tensorboard or recipe.tensorboard)
        orders.append(Order(recipe, [*commands, command], folder))
    _check_kept({"--out": (out and out.resolve(), resume.resolve())})
    _check_kept({"--seeds": (set(seeds) if seeds else None, {o.recipe.seed for o in orders})})
    if not several:
        one_run.resume(*orders[0], device)
    elif all(each.recipe.is_like(orders[0].recipe) for each in orders):
        many_runs.carry_out(orders, resume, device, load)
    else:
        raise BadInput(f"the runs in {resume} differ in more than their seeds; resume each alone")


def _agents_named(options: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    given = [options.get("opponent"), *map(settings.get, _NAMING_AGENTS)]
    names = [name for each in given for name in (each if isinstance(each, list) else [each])]
    return [name for name in names if isinstance(name, str)]


def _compared(
    recipe: Recipe, options: dict[str, Any], changes: dict[str, Any]
) -> dict[str, tuple[Any, Any]]:
    kinds = methods(recipe.game)[recipe.algo].settings
    settings = changed(recipe.settings, changes, recipe.algo, kinds, ranges=False)
    return {f"--option {k}": (new, recipe.env_options.get(k)) for k, new in options.items()} | {
        f"--set {k}": (new, recipe.settings[k]) for k, new in settings.items()
    }


def _check_kept(given: dict[str, tuple[Any, Any]]) -> None:
    for flag, (new, kept) in given.items():
        if new not in (None, kept):
            raise BadInput(f"a resumed run keeps its {flag}; only its length may change")


def _allow_agents(recipe: Recipe, options: dict[str, Any], settings: dict[str, Any]) -> None:
    """A stored name that runs code counts only when the user has given it again."""
    places = [("opponent", recipe.env_options, options, "--option opponent=NAME")]
    places += [(name, recipe.settings, settings, flag) for name, flag in _NAMING_AGENTS.items()]
    for name, stored, given, flag in places:
        if given.get(name) is None:
            check_stored(stored.get(name), recipe.game, f"it again with {flag}")
        else:
            stored[name] = given[name]  # the same name, but perhaps trusted
