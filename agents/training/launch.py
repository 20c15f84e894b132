"""`card_agents.train`, and the opening of a run, which the command shares."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from card_agents.catalog import agent_named
from card_agents.catalog.imported import load_files
from card_agents.evaluation import Evaluation, evaluate
from card_agents.players.own_network import MakeNetwork, name_of_network
from card_agents.runs.claiming import check_unused, create_folder, held
from card_agents.runs.folder import SUMMARY, runs_in
from card_envs.core.checks import BadInput, trusted

from .recipe import Recipe
from .request import Request, check_kept

if TYPE_CHECKING:
    from .run import Run

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    folder: Path
    agent: Any
    finished: bool
    """False if the callback ended the run early."""
    _evaluate: Callable[[], Evaluation] = field(repr=False)

    @cached_property
    def evaluation(self) -> Evaluation:
        """A run that was ended early is evaluated only when this is read."""
        return self._evaluate()


def train(
    env_id: str | None = None,
    *,
    algo: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    resume: Folder | None = None,
    settings: dict[str, Any] | None = None,
    env_options: dict[str, Any] | None = None,
    device: str | None = None,
    network: str | MakeNetwork | None = None,
    callback: Callable[[dict[str, float]], Any] | None = None,
    exact: bool = True,
    tensorboard: bool = False,
    trust: bool = False,
) -> Training:
    """Train an agent in a run folder, as `card-envs train` does with the flags of these names.

    `network(observation_size, actions)` gives a torch module of your own to train.
    `callback(point)` gets each new row of the learning curve, and ends the run by returning False
    or by raising. Either way the run can be resumed.
    """
    given = {k: v for k, v in locals().items() if k != "callback" and v is not None}
    options = _as_stored(env_options or {})
    request = Request(
        env_id=env_id,
        algo=algo,
        steps=int(steps) if isinstance(steps, float) and steps.is_integer() else steps,
        minutes=minutes,
        settings=_as_stored(settings or {}),
        settings_in_file={},
        env_options=options | {k: trusted(options[k], trust) for k in {"opponent"} & {*options}},
        network=network,
        tensorboard=tensorboard,
        exact=exact,
        trust=trust,
    )
    load_files(request.agents_named())
    given |= {"network": name_of_network(network)} if network else {}
    commands = [f"card_agents.train({', '.join(f'{k}={v!r}' for k, v in given.items())})"]
    if resume is None:
        recipe, folder = request.new_recipe(seed or 0), None if out is None else Path(out)
    else:
        check_kept({"out": (out and Path(out).resolve(), Path(resume).resolve())})
        (recipe, earlier), folder = request.resumed_recipe(Path(resume), seed), Path(resume)
        commands = earlier + commands
    with opened_run(recipe, commands, folder, resume is not None, device) as (run, folder):
        if run.is_finished(folder):
            run.mend(folder)
            result = None
        else:
            run.train(folder, callback=callback)
            result = run.finish(folder)[0] if run.progress >= 1 else None
    own = {"network": recipe.network} if recipe.network else {}
    agent = agent_named(folder, recipe.game, **own)
    terms = {"episodes": recipe.settings["final_episodes"], "env_options": recipe.env_options}
    later = partial(evaluate, agent, recipe.env_id, exact=recipe.exact, **terms)
    training = Training(folder, agent, run.progress >= 1, later)
    vars(training).update({"evaluation": result} if result else {})
    return training


def _as_stored(value: Any) -> Any:
    """A sweep's NumPy numbers, tuples and paths, as `run.json` will give them back."""
    if isinstance(value, dict):
        return {key: _as_stored(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_stored(each) for each in value]
    if isinstance(value, np.generic | os.PathLike):
        return value.item() if isinstance(value, np.generic) else os.fspath(value)
    if not isinstance(value, str | int | float | None):
        raise BadInput(
            f"a run folder cannot store a {type(value).__name__}; give an agent by its name, "
            "such as a run's folder or FILE.py:NAME"
        )
    return value


@contextlib.contextmanager
def opened_run(
    recipe: Recipe, commands: list[str], folder: Path | None, resumes: bool, device: str | None
) -> Iterator[tuple["Run", Path]]:
    """The run, and a folder that is its alone. Bad input is found before anything is written."""
    if folder and not resumes:
        check_unused(folder)
    import torch

    from .run import Run

    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        if folder and resumes:
            stack.enter_context(held(folder))
        run = Run(recipe, commands, folder if resumes else None, device)
        stack.callback(run.trainer.close)
        if not (folder and resumes):
            folder = create_folder(f"{recipe.env_id}-{recipe.algo}", folder)
            stack.enter_context(held(folder))
            check_unused(folder)
        elif not run.is_finished(folder) and folder.resolve().name == f"seed-{recipe.seed}":
            _remove_summary(folder / "..")
        yield run, folder


def _remove_summary(parent: Path) -> None:
    """The mean over the seeds stops being true when one of them trains on."""
    if runs_in(parent):
        (parent / SUMMARY).unlink(missing_ok=True)
