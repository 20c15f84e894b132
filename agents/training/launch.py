"""`card_agents.train`, the one way into training. The command calls it too."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from card_agents.evaluation import Evaluation
from card_agents.players.catalog import agent_named
from card_agents.players.own_network import MakeNetwork, name_of_network
from card_agents.storage.claiming import check_unused, create_folder, held
from card_agents.storage.run_folder import SUMMARY, runs_in

from .measuring import on_new_deals, on_the_pool
from .new_or_resumed import check_kept, recipe_for
from .recipe import Recipe

if TYPE_CHECKING:
    from .run import Run

Folder = str | os.PathLike[str]


@dataclass
class Monitor:
    """How a command follows a run and stops it. This one does neither."""

    command: str
    should_stop: Callable[[], bool] = lambda: False

    def training(self, run: "Run", folder: Path) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def show(self, run: "Run") -> None:
        """Called between the updates."""

    def found_finished(self, run: "Run", folder: Path, mended: list[str]) -> None:
        """Called in place of all the others."""


@dataclass(frozen=True)
class Training:
    folder: Path
    agent: Any
    finished: bool
    """False if the callback ended the run early."""
    curve: list[dict[str, float]] = field(repr=False)
    """The rows of `curve.csv`."""
    _recipe: Recipe = field(repr=False)

    @cached_property
    def evaluation(self) -> Evaluation:
        """On new deals. A run that was ended early is evaluated only when this is read."""
        return on_new_deals(self.agent, self._recipe, self._recipe.settings["final_episodes"])

    @cached_property
    def pool_evaluation(self) -> Evaluation | None:
        """On the deals that it trained on, if the option `num_deals` gave it a pool."""
        return on_the_pool(self.agent, self._recipe)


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
    monitor: Monitor | None = None,
) -> Training:
    """Train an agent in a run folder, as `card-envs train` does with the flags of these names.

    `network(observation_size, actions)` gives a torch module of your own to train. In the
    `selfplay` of Dou Dizhu and Jack Fishing it is `network(position_size, move_size)`.
    `callback(point)` gets each new row of the learning curve, and ends the run by returning False
    or by raising. Either way the run can be resumed. `monitor` is for the commands alone.
    """
    arguments = locals().copy()
    recipe, commands = recipe_for(arguments)
    given = {k: v for k, v in arguments.items() if k != "callback" and v is not None}
    given |= {"network": name_of_network(network)} if network else {}
    call = f"card_agents.train({', '.join(f'{k}={v!r}' for k, v in given.items())})"
    monitor, result = monitor or Monitor(call), None
    commands.append(monitor.command)
    new, resumed = (None if each is None else Path(each) for each in (out, resume))
    with _opened_run(recipe, commands, new, resumed, device) as (run, folder):
        if run.is_finished(folder):
            monitor.found_finished(run, folder, run.mend(folder))
        else:
            with monitor.training(run, folder):
                run.train(folder, monitor.should_stop, partial(monitor.show, run), callback)
            result = run.finish(folder) if run.progress >= 1 else None
    own = {"network": recipe.network} if recipe.network else {}
    agent = agent_named(folder, recipe.game, **own)
    training = Training(folder, agent, run.progress >= 1, run.position.curve, recipe)
    if result:
        vars(training).update(evaluation=result[0], pool_evaluation=result[1])
    return training


@contextlib.contextmanager
def _opened_run(
    recipe: Recipe, commands: list[str], out: Path | None, resumed: Path | None, device: str | None
) -> Iterator[tuple["Run", Path]]:
    """The run, and a folder that is its alone. Bad input is found before anything is written."""
    if resumed:
        check_kept({"--out": (out and out.resolve(), resumed.resolve())})
    elif out:
        check_unused(out)
    import torch

    from .run import Run

    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        if resumed:
            stack.enter_context(held(resumed))
        run = Run(recipe, commands, resumed, device)
        stack.callback(run.trainer.close)
        folder = resumed or create_folder(f"{recipe.env_id}-{recipe.algo}", out)
        if not resumed:
            stack.enter_context(held(folder))
            check_unused(folder)
        is_a_seed = resumed and folder.resolve().name == f"seed-{recipe.seed}"
        if is_a_seed and not run.is_finished(folder) and runs_in(folder / ".."):
            # The mean over the seeds stops being true when one of them trains on.
            (folder / ".." / SUMMARY).unlink(missing_ok=True)
        yield run, folder
