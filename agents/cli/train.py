"""`card-envs train`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from card_agents.catalog.imported import load_files
from card_agents.catalog.names import read_pairs
from card_agents.runs.folder import runs_in
from card_agents.training.config import read_config
from card_agents.training.recipe import in_step
from card_agents.training.request import DEFAULT_ID, Request, check_kept
from card_agents.training.side_by_side import Order
from card_envs.core.checks import BadInput

from . import many_runs, one_run
from .arguments import Options, Trust, count_option
from .person import env_options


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
    request = Request(
        env_id=env_id,
        algo=algo,
        steps=steps,
        minutes=minutes,
        settings=read_pairs("--set", setting) | ({"teacher": teacher} if teacher else {}),
        settings_in_file=read_config(config) if config else {},
        env_options=env_options(option, trust),
        network=network,
        tensorboard=tensorboard,
        exact=exact,
        trust=trust,
    )
    load = partial(load_files, request.agents_named())
    load()
    command = shlex.join(["card-envs", *context.obj])
    if resume is None and seeds:
        many_runs.start([*map(request.new_recipe, seeds)], command, out, device, load)
        return
    if resume is None:
        one_run.carry_out(request.new_recipe(seed or 0), [command], out, False, device)
        return
    orders, several = [], runs_in(resume)
    for folder in several or [resume]:
        recipe, commands = request.resumed_recipe(folder, seed)
        orders.append(Order(recipe, [*commands, command], folder))
    recipes = in_step({order.folder: order.recipe for order in orders})
    orders = [order._replace(recipe=recipes[order.folder]) for order in orders]
    check_kept({"--out": (out and out.resolve(), resume.resolve())})
    check_kept({"--seeds": (set(seeds) if seeds else None, {o.recipe.seed for o in orders})})
    if not several:
        one_run.carry_out(*orders[0], True, device)
    elif all(each.recipe.is_like(orders[0].recipe) for each in orders):
        many_runs.carry_out(orders, resume, device, load)
    else:
        raise BadInput(f"the runs in {resume} differ in more than their seeds; resume each alone")
