"""A folder of seeds as one entry of an evaluation, whose figures are the means over its runs."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit.built_in import Exact
from card_agents.players.catalog.names import split_name
from card_agents.storage.run_files import read_json
from card_agents.storage.run_folder import RUN, RunFile, runs_in
from card_envs.core.checks import BadInput, Trusted, trusted, without_secrets

from .figures import bounds_of, figure_of, sum_up
from .intervals import estimate_over_runs
from .results import Evaluation, Figure, Interval, MeanOverSeeds
from .scoresheet import Scoresheet
from .terms import Terms

_COUNTS = ("games", "wins", "draws", "losses", "unfinished", "illegal")
_OF_AN_EXPERIMENT = ("env_id", "env_options", "algo", "settings", "steps", "minutes", "network")


class Entry(NamedTuple):
    sheets: list[Scoresheet]
    folder: str | None
    """None for a single agent."""

    def result(self) -> Evaluation:
        runs, match = [*map(sum_up, self.sheets)], self.sheets[0].match
        if self.folder is None:
            return runs[0]

        def mean(name: str, figures: list[Figure]) -> Figure:
            means = [each.mean for each in figures]
            ends = [each.interval or (each.mean, each.mean) for each in figures]
            interval = figures[0].interval and tuple(np.mean(ends, axis=0).tolist())
            of_deals = Figure(float(np.mean(means)), interval)
            return _widened(of_deals, [means], bounds_of(match, name))

        reward = mean("reward", [Figure(r.mean_reward, r.mean_reward_interval) for r in runs])
        wins = mean("win_rate", [Figure(r.win_rate, r.win_rate_interval) for r in runs])
        names = [name for name in runs[0].figures if all(name in run.figures for run in runs)]
        exact = np.array([astuple(run.exact) for run in runs if run.exact])
        is_exact = len(exact) == len(runs)
        fields: dict[str, Any] = {name: sum(vars(run)[name] for run in runs) for name in _COUNTS}
        fields |= {"mean_reward": reward.mean, "mean_reward_interval": reward.interval}
        fields |= {"win_rate": wins.mean, "win_rate_interval": wins.interval}
        first = replace(
            runs[0],
            **fields,
            agent=self.folder,
            figures={name: mean(name, [run.figures[name] for run in runs]) for name in names},
            exact=Exact(*exact.mean(axis=0).tolist()) if is_exact else None,
            provenance=runs[0].provenance | {"agent": self.folder},
        )
        interval = estimate_over_runs(exact[:, 0].tolist()).interval if is_exact else None
        return MeanOverSeeds(**vars(first), runs=runs, exact_interval=interval)

    def less(self, other: "Entry") -> Figure:
        """The difference in mean reward, with the interval of the deals' differences."""
        own, others = (np.array([s.values["reward"] for s in e.sheets]) for e in (self, other))
        match = self.sheets[0].match
        figure = figure_of(match, "difference", own.mean(axis=0) - others.mean(axis=0))
        assert figure
        groups = [np.nanmean(each, axis=(1, 2)) for each in (own, others) if len(each) > 1]
        return _widened(figure, groups, bounds_of(match, "difference")) if groups else figure


def entries(
    players: Sequence[Any], terms: Terms, make: Callable[[list[Any]], Sequence[Any]] = list
) -> list[Entry]:
    """`make` turns names into agents, where `terms` alone cannot."""
    seeds = [*map(_seeds_in, players)]
    names = [each for player, runs in zip(players, seeds, strict=True) for each in runs or [player]]
    sheets = map(Scoresheet, terms.against_the_opponent(make(names)))
    return [
        Entry([*islice(sheets, len(runs) or 1)], without_secrets(str(player)) if runs else None)
        for player, runs in zip(players, seeds, strict=True)
    ]


def _seeds_in(player: Any) -> list[str]:
    """The names of the runs, with the settings that the folder's name has."""
    base = split_name(player)[0]
    if not (isinstance(base, str | os.PathLike) and base and (folders := runs_in(Path(base)))):
        return []
    runs = [read_json(folder / RUN, RunFile) for folder in folders]
    first, *others = ([getattr(run, name) for name in _OF_AN_EXPERIMENT] for run in runs)
    if any(each != first for each in others) or len({run.seed for run in runs}) < len(runs):
        raise BadInput(
            f"the runs in {base} are not different seeds of one experiment, so they have no mean; "
            f"name one of them, such as {folders[0]}"
        )
    settings = str(player).removeprefix(str(base))
    return [trusted(f"{folder}{settings}", isinstance(player, Trusted)) for folder in folders]


def _widened(of_deals: Figure, groups: Sequence[Any], bounds: Interval) -> Figure:
    """With the luck of training added to that of the deals. They are independent."""
    if not of_deals.interval:
        return of_deals
    mean, (low, high), figures = of_deals.mean, of_deals.interval, map(estimate_over_runs, groups)
    margins = [each.interval[1] - each.mean for each in figures if each.interval]
    low, high = mean - math.hypot(mean - low, *margins), mean + math.hypot(high - mean, *margins)
    return Figure(mean, (min(max(low, bounds[0]), mean), max(min(high, bounds[1]), mean)))
