"""An evaluation from its arguments to its result."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.catalog import agent_named
from card_agents.decks import Decks, read_decks
from card_agents.kit import kit_for
from card_agents.seeds import MOST_EPISODES
from card_envs.core.checks import BadInput, check_whole, trusted
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.engine.models import as_agent
from card_envs.engine.opponents import with_agents
from card_envs.engine.players import thinks_in_moves
from card_envs.engine.wrapping import Wrap, Wrapped
from card_envs.registry import bare_id, find, setup_for

from .intervals import UNBOUNDED, estimate, estimate_rate
from .match import Deals, Match, Outcome
from .progress import Progress
from .results import Evaluation, Exact, Figure, Interval
from .spread import Count, on_cores, on_ray

# Fixed, so that a result does not depend on how the batches are shared out.
_DEALS_AT_ONCE, _SLOW_DEALS_AT_ONCE = 2048, 4

Values = dict[str, np.ndarray]
Watch = Callable[[Outcome], None]


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What is the same for all agents that are measured side by side. See `evaluate`."""

    env_id: str
    episodes: int | None = None
    seed: int = 0
    opponent: Any = None
    env_options: dict[str, Any] | None = None
    workers: int | None = None
    ray: str | None = None
    wrapper: Wrap | None = None
    exact: bool = True
    decks: Decks | None = None
    trust: bool = False
    keeps_games: bool = False
    quiet: bool = False

    @cached_property
    def given_decks(self) -> list[list[int]] | None:
        game = setup_for(self.env_id, self.env_options).game
        return None if self.decks is None else read_decks(self.decks, game)


class Job:
    """An evaluation, checked and ready to run."""

    def __init__(self, agent: Any, terms: Terms) -> None:
        self.terms, self.env_id, entry = terms, bare_id(terms.env_id), find(terms.env_id)
        options = dict(terms.env_options or {})
        options |= {} if terms.opponent is None else {"opponent": terms.opponent}
        setup = setup_for(self.env_id, options)
        game, self.kit = setup.game, kit_for(setup.game)
        if setup.opponent is None and game.seats > 1:
            raise BadInput("an evaluation needs an opponent, so opponent cannot be None")
        setup = replace(setup, opponent=with_agents(game, trusted(setup.opponent, terms.trust)))
        self.episodes, self.seed = self._count_deals(), check_whole("seed", terms.seed, 0)
        if terms.workers is not None:
            check_whole("workers", terms.workers, 1)
        if isinstance(agent, str | os.PathLike):
            agent = agent_named(trusted(agent, terms.trust), game)
        self.agent = as_agent(agent)
        self.name = name_of(self.agent)
        if self.kit.sides and setup.seat is None:
            sides: tuple[tuple[int, ...] | None, ...] = self.kit.sides(game)
        else:
            sides = (None if setup.seat is None else (setup.seat,),)
        player = under_wrappers(self.agent, game, entry.wrapper, terms.wrapper)
        self.match = Match(player, setup, sides, entry.step_limit, terms.keeps_games)
        for seats in sides:
            self.match.seat_players(seats, 1)

    def _count_deals(self) -> int:
        decks, episodes = self.terms.given_decks, self.terms.episodes
        if episodes is None:
            return len(decks) if decks else self.kit.episodes
        return check_whole("episodes", episodes, 1, len(decks) if decks else MOST_EPISODES)

    def play(self, watch: Watch = lambda outcome: None) -> Values:
        """Each game's values, as deals × sides. `watch` is given the outcomes as they come."""
        return play_all([self], watch)[0]

    def play_counted(self, watch: Watch, count: Count) -> Values:
        terms, opponent = self.terms, self.match.setup.opponent
        players = [self.agent, *(opponent if isinstance(opponent, list) else [opponent])]
        slow = any(getattr(each, "slow", False) for each in players)
        size, decks = _SLOW_DEALS_AT_ONCE if slow else _DEALS_AT_ONCE, terms.given_decks
        seeds = range(self.seed, self.seed + self.episodes)
        parts = [
            slice(first, min(first + size, len(seeds))) for first in range(0, len(seeds), size)
        ]
        work = [Deals(seeds[part], decks and decks[part]) for part in parts]
        if terms.ray is None:
            outcomes = on_cores(self.match, work, terms.workers or (None if slow else 1), count)
        else:
            outcomes = on_ray(self.match, work, terms.ray, count)
        found = []
        for outcome in outcomes:
            watch(outcome)
            found.append(outcome.values)
        return {name: np.concatenate([each[name] for each in found]) for name in found[0]}

    def _exact(self) -> Exact | None:
        if not (self.kit.exact and self.terms.exact):
            return None
        what = "positions asked for the exact figures (--no-exact or exact=False skips them)"
        with Progress(what, quiet=self.terms.quiet) as progress:
            return self.kit.exact(self.match.agent, self.match.setup, progress.advance)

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

    def sum_up(self, values: Values) -> Evaluation:
        setup, values = self.match.setup, dict(values)
        del values["seat"]
        reward = self._figure("reward", values.pop("reward"))
        win_rate = estimate_rate(values["win"])
        assert reward and win_rate
        games = values["win"].size
        wins, draws, unfinished, illegal = (
            int(values.pop(name).sum()) for name in ("win", "draw", "unfinished", "illegal")
        )
        figures = {name: self._figure(name, each) for name, each in values.items()}
        return Evaluation(
            agent=self.name,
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


def play_all(jobs: Sequence[Job], watch: Watch = lambda outcome: None) -> list[Values]:
    """One after another, with one count of their progress."""
    games = sum(job.episodes * len(job.match.sides) for job in jobs)
    with Progress("games played", games, jobs[0].terms.quiet) as progress:
        return [job.play_counted(watch, progress.advance) for job in jobs]


def under_wrappers(agent: Any, game: Game, *wrappers: Wrap | None) -> Any:
    """Our own agents take observations as the game gives them, and a `MoveAgent` its turn."""
    used = [each for each in wrappers if each]
    if not used or isinstance(agent, Agent | str) or thinks_in_moves(agent):
        return agent
    return Wrapped(agent, partial(reduce, lambda env, wrap: wrap(env), used), game)


def difference(first: Job, values: Values, other_values: Values) -> Figure:
    """How much more reward the first values have, with the interval of the deals' differences."""
    low, high = first.match.setup.game.reward_range
    figure = estimate(values["reward"] - other_values["reward"], (low - high, high - low))
    assert figure
    return Figure(figure.mean, None) if first.episodes == 1 else figure


def name_of(player: Any) -> str:
    if isinstance(player, Wrapped):
        return name_of(player.agent)
    if isinstance(player, list | tuple):
        return ", ".join(map(name_of, player))
    if isinstance(player, str):
        return player
    agent = as_agent(player)
    return str(getattr(agent, "name", type(agent).__name__))


def _options_of(setup: Setup) -> dict[str, Any]:
    return asdict(setup.game) | ({"seat": setup.seat} if setup.game.seats > 1 else {})
