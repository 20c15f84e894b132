"""A training run from start to end: its loop, checkpoints, curve and final evaluation."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch

from card_agents.evaluation import Evaluation
from card_agents.evaluation.cores import processor_name
from card_agents.evaluation.seeds import TUNING
from card_agents.evaluation.terms import Terms
from card_agents.kit import kit_for
from card_agents.players.policy import Learned
from card_agents.players.trained import save_policy
from card_agents.players.wrapped_view import NoFixedPolicy
from card_agents.storage.pictures import is_by, picture_of
from card_agents.storage.run_files import read_json, read_tensors, write_file, write_json
from card_agents.storage.run_folder import (
    CHART,
    CHECKPOINT,
    CURVE_CSV,
    CURVE_PICTURE,
    EVALUATION,
    WEIGHTS,
    Findings,
)
from card_envs.core.checks import BadInput
from card_envs.jit.clock import CLOCK
from card_envs.solving.sequence_form import NotExact

from . import curve
from .board import Board
from .chart import Curve, drawn
from .exploitability import exact_exploitability
from .measuring import on_new_deals, on_the_pool
from .migration import figures_of
from .recipe import Recipe
from .resuming import last_checkpoint, restore, save_checkpoint
from .trainer import start_trainer

_CREATOR = "drawn by card-envs train"
_CURVE_POINTS = 16
_SECONDS_BETWEEN_CHECKPOINTS = 15


class Run:
    """Building one checks all its input and writes nothing."""

    def __init__(
        self,
        recipe: Recipe,
        commands: list[str],
        resumed: Path | None = None,
        device: str | None = None,
    ) -> None:
        self.recipe, self.commands, self._learns_until = recipe, commands, 0.0
        self._curve_is_exact = False
        plays_all_seats = recipe.algo == "selfplay" or not kit_for(recipe.game).seats_differ
        self._has_exploitability = recipe.exact and recipe.game.seats == 2 and plays_all_seats
        tensors, self.position = last_checkpoint(resumed)
        self.trainer = start_trainer(recipe, self.position.steps, device)
        if resumed and tensors:
            restore(resumed / CHECKPOINT, tensors, self.trainer)

    @property
    def progress(self) -> float:
        return self.recipe.progress(self.position.steps, self.position.seconds)

    def is_finished(self, folder: Path) -> bool:
        """A result that is damaged, or is not of the agent as it plays, is measured again."""
        try:
            final = read_json(folder / EVALUATION, Findings)
        except BadInput:
            return False
        is_true = final.findings == figures_of(final.findings, final.format, self.recipe.algo)
        return is_true and self.progress >= 1

    def train(
        self,
        folder: Path,
        should_stop: Callable[[], bool] = lambda: False,
        show: Callable[[], None] = lambda: None,
        callback: Callable[[dict[str, float]], Any] | None = None,
    ) -> None:
        """Learn until the recipe is done, `should_stop`, or `callback` returns False for a new
        point of the curve. Either way the folder is left whole."""
        # A longer run outdates these.
        (folder / EVALUATION).unlink(missing_ok=True)
        if is_by(_CREATOR, folder / CHART):
            (folder / CHART).unlink()
        self._describe(folder)
        position, reported = self.position, len(self.position.curve)
        with contextlib.closing(Board(folder, position, self.recipe.tensorboard)) as board:

            def is_ended_by_callback() -> bool:
                nonlocal reported
                is_new, reported = len(position.curve) > reported, len(position.curve)
                try:
                    answer = callback(dict(position.curve[-1])) if callback and is_new else None
                except BaseException:
                    self._save(folder, board)
                    raise
                return answer is False or answer is np.False_

            if not position.curve:
                self._add_point()
            elif self._agent().slow:  # or its workers would compile, where the clock cannot tell
                on_new_deals(self._agent(), self.recipe, 1)
            self._save(folder, board)
            saved_at = time.monotonic()
            while not is_ended_by_callback() and self.progress < 1 and not should_stop():
                show()
                self._advance(board)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(folder, board)
                    saved_at = time.monotonic()
            if position.curve[-1]["steps"] < position.steps:
                self._add_point()
            self._save(folder, board)
        show()

    @property
    def _points_due(self) -> int:
        """They lie closer together at the start, where the most is learned."""
        return int(self.progress**0.5 * _CURVE_POINTS)

    def _advance(self, board: Board) -> None:
        position, point = self.position, self._points_due
        started = position.seconds
        with self._timed():
            steps = self.trainer.advance(self.progress)
        position.steps += steps
        board.note_update(self.trainer.measures, steps / (position.seconds - started))
        if self._points_due > point and position.seconds >= self._learns_until:
            started = position.seconds
            with self._timed():
                self._add_point()
            if self.recipe.minutes:  # of which the curve may take no more than about a quarter
                self._learns_until = position.seconds + 3 * (position.seconds - started)

    def finish(self, folder: Path) -> tuple[Evaluation, Evaluation | None]:
        """The results on new deals and on the pool."""
        result = on_new_deals(self._agent(), self.recipe, self.recipe.settings["final_episodes"])
        on_pool = on_the_pool(self._agent(), self.recipe)
        findings = self.trainer.findings() | self._exploitability()
        if result.exact and kit_for(self.recipe.game).chart and not (folder / CHART).exists():
            terms = Terms(env_id=self.recipe.env_id, env_options=self.recipe.env_options)
            write_file(folder / CHART, picture_of(terms.chart([self._agent()]), creator=_CREATOR))

        def stored(each: Evaluation) -> dict[str, Any]:
            each.provenance["agent"] = str(folder)
            return asdict(each) | {"provenance": each.provenance | {"agent": "."}}  # it may move

        pool = {"pool": stored(on_pool)} if on_pool else {}
        write_json(folder / EVALUATION, stored(result) | {"findings": findings} | pool)
        return result, on_pool

    def mend(self, folder: Path) -> list[str]:
        """Write the missing or damaged files again from the checkpoint, and name them."""
        lost = [name for name in (CURVE_CSV, CURVE_PICTURE) if not (folder / name).exists()]
        try:
            read_tensors(folder / WEIGHTS)
        except BadInput:
            lost.append(WEIGHTS)
        if lost:
            self._save_derived(folder)
        return lost

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        started = CLOCK.read()
        yield
        wall, cpu = (CLOCK.read() - started).tolist()
        self.position.seconds += wall
        self.position.cpu_seconds += cpu

    def _agent(self) -> Learned:
        policy, game = self.trainer.policy(), self.recipe.game
        policy.name, policy.winning_actions = self.recipe.algo, kit_for(game).winning_actions(game)
        policy.deterministic = self.recipe.deterministic
        policy.plays_by_chance = not policy.deterministic
        return policy

    def _add_point(self) -> None:
        recipe, position = self.recipe, self.position
        episodes = 1 if self._curve_is_exact else recipe.settings["curve_episodes"]
        result = on_new_deals(self._agent(), recipe, episodes, TUNING)
        self._curve_is_exact = result.exact is not None
        figures = kit_for(recipe.game).curve_figures
        point = curve.point_of(result, position.steps, position.seconds, figures)
        position.curve.append(point | self._exploitability())

    def _exploitability(self) -> dict[str, float]:
        """Where it is exact and the agent plays every seat."""
        if not self._has_exploitability:
            return {}
        recipe, agent = self.recipe, self._agent()
        try:
            return {"exploitability": exact_exploitability(agent, recipe.env_id, recipe.game)[0]}
        except (NotExact, NoFixedPolicy):
            self._has_exploitability = False
            return {}

    def _save(self, folder: Path, board: Board) -> None:
        if not all(value.isfinite().all() for value in self.trainer.network.parameters()):
            raise BadInput(f"the weights are no longer finite; {folder} keeps the last good ones")
        board.flush()
        save_checkpoint(folder / CHECKPOINT, self.trainer, self.position)
        self._save_derived(folder)
        self._describe(folder)

    def _save_derived(self, folder: Path) -> None:
        save_policy(folder, self.trainer.policy())
        curve.write_csv(folder, self.position.curve)
        if len(points := self.position.curve) > 1:
            picture = drawn([[Curve(folder, self.recipe, points)]], curve.figures_in(points))
            write_file(folder / CURVE_PICTURE, picture_of(picture))

    def _describe(self, folder: Path) -> None:
        position = self.position
        on_gpu = next(self.trainer.network.parameters()).is_cuda
        gpu = {"gpu": torch.cuda.get_device_name()} if on_gpu else {}
        made_by = {
            "seconds": round(position.seconds, 1),
            "cpu_seconds": round(position.cpu_seconds, 1),
            "hardware": {"processor": processor_name(), "threads": torch.get_num_threads(), **gpu},
            "version": metadata.version("card-envs"),
        }
        self.recipe.write(folder, self.commands, position.steps, **made_by)
