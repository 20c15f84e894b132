"""An evaluation from its arguments to its result."""

import math
import os
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from card_agents.catalog import make, with_agents
from card_agents.kit import kit_for
from card_agents.seeds import MOST_EPISODES
from card_envs.core.checks import BadInput, check_whole
from card_envs.core.options import Setup
from card_envs.engine.players import as_agent
from card_envs.registry import bare_id, find, setup_for

from .intervals import UNBOUNDED, estimate, estimate_rate
from .match import Match, Outcome
from .results import Evaluation, Exact, Figure, Interval
from .spread import on_cores, on_ray

# Fixed, so that a result does not depend on how the spans are shared out.
_SPAN, _SLOW_SPAN = 2048, 4


class Job:
    """An evaluation, checked and ready to run."""

    def __init__(
        self,
        agent: Any,
        env_id: str,
        episodes: int | None = None,
        seed: int = 0,
        opponent: Any = None,
        env_options: dict[str, Any] | None = None,
        keeps_games: bool = False,
    ) -> None:
        self.env_id = bare_id(env_id)
        options = dict(env_options or {}) | ({} if opponent is None else {"opponent": opponent})
        setup = setup_for(env_id, with_agents(env_id, options))
        if setup.opponent is None and setup.game.seats > 1:
            raise BadInput("an evaluation needs an opponent, so opponent cannot be None")
        self.kit = kit_for(setup.game)
        episodes = self.kit.episodes if episodes is None else episodes
        self.episodes = check_whole("episodes", episodes, 1, MOST_EPISODES)
        self.seed = check_whole("seed", seed, 0)
        if isinstance(agent, str | os.PathLike):
            agent = make(agent, env_id, env_options=env_options)
        if self.kit.sides and options.get("seat") is None:
            sides: tuple[tuple[int, ...] | None, ...] = self.kit.sides(setup.game)
        else:
            sides = (None if setup.seat is None else (setup.seat,),)
        self.match = Match(as_agent(agent), setup, sides, find(env_id).step_limit, keeps_games)
        for seats in sides:
            self.match.seat_players(seats, 1)

    def run(
        self,
        workers: int | None = None,
        ray: str | None = None,
        watch: Callable[[Outcome], None] = lambda outcome: None,
    ) -> Evaluation:
        """`watch` is given each span's outcome as it comes."""
        if workers is not None:
            check_whole("workers", workers, 1)
        slow = getattr(self.match.agent, "slow", False)
        size, end = _SLOW_SPAN if slow else _SPAN, self.seed + self.episodes
        spans = [range(first, min(first + size, end)) for first in range(self.seed, end, size)]
        if ray is None:
            outcomes = on_cores(self.match, spans, workers or (None if slow else 1))
        else:
            outcomes = on_ray(self.match, spans, ray)
        parts = []
        for outcome in outcomes:
            watch(outcome)
            parts.append(outcome.values)
        return self._sum_up({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})

    def _exact(self) -> Exact | None:
        return self.kit.exact(self.match.agent, self.match.setup) if self.kit.exact else None

    def _figure(self, name: str, values: np.ndarray) -> Figure | None:
        if name.endswith("_rate"):
            return estimate_rate(values)
        bounds: dict[str, Interval] = {
            "reward": self.match.setup.game.reward_range,
            "moves": (0, self.match.step_limit or math.inf),
            **self.kit.figure_bounds,
        }
        figure = estimate(values, bounds.get(name, UNBOUNDED))
        return Figure(figure.mean, None) if figure and self.episodes == 1 else figure

    def _sum_up(self, values: dict[str, np.ndarray]) -> Evaluation:
        setup = self.match.setup
        reward = self._figure("reward", values.pop("reward"))
        win_rate = estimate_rate(values["win"])
        assert reward and win_rate
        games = values["win"].size
        wins, draws, unfinished, illegal = (
            int(values.pop(name).sum()) for name in ("win", "draw", "unfinished", "illegal")
        )
        figures = {name: self._figure(name, each) for name, each in values.items()}
        return Evaluation(
            agent=name_of(self.match.agent),
            env_id=self.env_id,
            env_options=_options_of(setup),
            opponent=None if setup.opponent is None else name_of(setup.opponent),
            seed=self.seed,
            episodes=self.episodes,
            games=games,
            wins=wins,
            draws=draws,
            losses=games - wins - draws - unfinished,
            unfinished=unfinished,
            illegal=illegal,
            mean_reward=reward.mean,
            mean_reward_interval=reward.interval,
            win_rate=win_rate.mean,
            win_rate_interval=win_rate.interval,
            figures={name: figure for name, figure in figures.items() if figure},
            exact=self._exact(),
        )


def name_of(player: Any) -> str:
    if isinstance(player, list | tuple):
        return ", ".join(map(name_of, player))
    if isinstance(player, str):
        return player
    agent = as_agent(player)
    return str(getattr(agent, "name", type(agent).__name__))


def _options_of(setup: Setup) -> dict[str, Any]:
    return asdict(setup.game) | ({"seat": setup.seat} if setup.game.seats > 1 else {})
