"""`card-envs train`."""

import shlex
import tomllib
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from card_agents.players.catalog import check_stored
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.run_folder import read_run, runs_in
from card_agents.storage.text import read_text
from card_agents.training import launch
from card_agents.training.new_or_resumed import AGENT_FLAGS, DEFAULT_ID, check_kept, load_code
from card_agents.training.recipe import overridden
from card_envs.core.checks import BadInput, quoted
from card_envs.registry import setup_for

from . import many_runs, one_run
from .arguments import Options, Trust, count_option

_LARGEST_CONFIG = 2**16
_NOT_SETTINGS = ("algo", "steps", "minutes", "seed", "seeds", "device", "tensorboard", "out")


def train(
    context: typer.Context,
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help=f"An env id. [default: {DEFAULT_ID}]")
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
    network: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="A torch network of your own.")
    ] = None,
    exact: Annotated[bool, typer.Option(help="Exact figures (Ten and a Half).")] = True,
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
    env_options = read_pairs("--option", option)
    typed = read_pairs("--set", setting) | ({"teacher": teacher} if teacher else {})
    settings = overridden(_read_config(config) if config else {}, typed)
    several = runs_in(resume) if resume else []
    named_in_file = [settings[name] for name in AGENT_FLAGS if name in settings.keys() - typed]
    if named_in_file and not trust:
        load_code(env_options | typed, network)
        run = several[0] if several else resume
        setup = read_run(run)[1] if run else setup_for(env_id or DEFAULT_ID, env_options)
        for name in named_in_file:
            check_stored(name, setup.game, "--trust")
    arguments = {k: v for k, v in locals().items() if k in signature(launch.train).parameters}
    command = shlex.join(["card-envs", *context.obj])
    if resume and several:
        check_kept({"--out": (out and out.resolve(), resume.resolve())})
        many_runs.resume(arguments, seeds, command, resume)
    elif seeds and not resume:
        many_runs.start(arguments, seeds, command, out)
    else:
        check_kept({"--seeds": (len(seeds) if seeds else None, 1)})
        only_seed = {"seed": seeds[0]} if seeds else {}
        one_run.carry_out(arguments | only_seed, command)


def _read_config(path: Path) -> dict[str, Any]:
    text = read_text(path, "config file", _LARGEST_CONFIG)
    try:
        settings = tomllib.loads(text, parse_float=_as_meant)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    for name, value in settings.items():
        if isinstance(value, dict):
            raise BadInput(
                f"{path} has the table {quoted(name)}; write the settings alone, as KEY = VALUE"
            )
        if name in _NOT_SETTINGS:
            raise BadInput(f"{path} holds what --set takes; give {name} as the flag --{name}")
    return settings


def _as_meant(number: str) -> float:
    """TOML reads 1e6 as a float, where people mean a count."""
    value = float(number)
    return int(value) if value.is_integer() else value
