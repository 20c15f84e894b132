"""An evaluation from its arguments to its result."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from card_agents.catalog import agent_named, name_of
from card_agents.deals.given import Decks, read_decks
from card_agents.deals.seeds import MOST_EPISODES
from card_agents.kit import kit_for
from card_agents.kit.built_in import Exact
from card_agents.players.chat import COUNTS
from card_agents.players.training_env import check_training_env
from card_agents.players.wrapped import Wrap, Wrapped, under_wrappers
from card_agents.players.wrapped_view import NoFixedPolicy
from card_envs.core.checks import BadInput, check_whole, notice, trusted
from card_envs.core.decks import Deck
from card_envs.core.game import side_of
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.players.models import as_agent
from card_envs.players.opponents import one_for_each_place, with_agents
from card_envs.registry import bare_id, find, setup_for

from .cluster import ray_connection
from .cores import core_count
from .intervals import UNBOUNDED, estimate, estimate_rate
from .lockstep import shares_random_numbers, suits_lockstep
from .match import TRAIL, Deals, Keep, Match, Outcome, Seats
from .one_by_one import OneByOne
from .per_deal import columns_of
from .progress import Progress
from .results import Evaluation, Figure, Interval, Usage
from .spread import in_this_process, on_cores, on_ray

# Fixed, so that a result does not depend on how the batches are shared out.
_DEALS_AT_ONCE, _SLOW_DEALS_AT_ONCE = 2048, 4
FEW_EPISODES = 100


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
    checkpoint: str | os.PathLike[str] | None = None
    transcripts: str | os.PathLike[str] | None = None
    keeps_games: bool = False
    quiet: bool = False

    @cached_property
    def given_decks(self) -> list[Deck] | None:
        game = setup_for(self.env_id, self.env_options).game
        return None if self.decks is None else read_decks(self.decks, game, self.trust)

    def entrant(self, agent: Any) -> Any:
        """An agent or its name, ready to play under the wrappers of these terms."""
        game = setup_for(self.env_id, self.env_options).game
        if isinstance(agent, str | os.PathLike):
            agent = agent_named(trusted(agent, self.trust), game)
        entrant = under_wrappers(as_agent(agent), self.env_id, game, self.wrapper)
        if not isinstance(entrant, Wrapped):
            remedy = "give its wrappers as wrapper=, or wrapper=lambda env: env to play without"
            check_training_env(agent, remedy)
        return entrant


class Job:
    """An evaluation, checked and ready to run. It gathers its games as they end.

    In a tournament it has a `rival` for its opponent, whom the agent meets on each of `sides`.
    """

    def __init__(
        self, entrant: Any, terms: Terms, rival: Any = None, sides: tuple[Seats, ...] = ()
    ) -> None:
        self.terms, self.env_id, self.name = terms, bare_id(terms.env_id), name_of(entrant)
        setup = self._setup(rival)
        self.kit = kit_for(setup.game)
        self.episodes, self.seed = self._count_deals(), check_whole("seed", terms.seed, 0)
        if terms.workers is not None:
            check_whole("workers", terms.workers, 1)
        self.match = Match(
            agent=entrant,
            setup=setup,
            sides=sides or self._sides(setup),
            step_limit=find(self.env_id).step_limit,
            seed=self.seed,
            keeps_games=terms.keeps_games,
            has_rival=rival is not None,
            seconds_between_reports=0.2 if terms.checkpoint is None else 0,
        )
        for side in range(len(self.match.sides)):
            with closing(OneByOne(self.match, side)):
                pass  # seating the players checks that they fit
        self.played = np.zeros((self.episodes, len(self.match.sides)), bool)
        self.values: dict[str, np.ndarray] = {}
        """Each game's, as deals × sides."""
        self.watchers: list[Keep] = []
        self.exact: Exact | None = None
        self._optimum: float | None = None
        self.needs_walk = bool(self.kit.exact and terms.exact)

    def _setup(self, rival: Any) -> Setup:
        terms, options = self.terms, dict(self.terms.env_options or {})
        options |= {} if terms.opponent is None else {"opponent": terms.opponent}
        setup = setup_for(self.env_id, options)
        if rival is not None:
            return replace(setup, opponent=rival, seat=None)
        if setup.opponent is None and setup.game.seats > 1:
            raise BadInput("an evaluation needs an opponent, so opponent cannot be None")
        for each in one_for_each_place(setup.game, setup.opponent):
            check_training_env(each, "an opponent gets none, so let it be the agent, with wrapper=")
        opponent = with_agents(setup.game, trusted(setup.opponent, terms.trust))
        return replace(setup, opponent=opponent)

    def _sides(self, setup: Setup) -> tuple[Seats, ...]:
        game, seat = setup.game, setup.seat
        if game.teams and isinstance(setup.opponent, list | tuple):  # which names the partners too
            return tuple(zip(range(game.seats) if seat is None else [seat]))
        return self.kit.sides(game) if seat is None else (side_of(game, seat),)

    def _count_deals(self) -> int:
        decks, episodes = self.terms.given_decks, self.terms.episodes
        if episodes is None:
            return len(decks) if decks else self.kit.episodes
        return check_whole("episodes", episodes, 1, len(decks) if decks else MOST_EPISODES)

    @property
    def opponent_name(self) -> str | None:
        return None if self.match.setup.opponent is None else name_of(self.match.setup.opponent)

    @cached_property
    def carries_state(self) -> bool:
        """Whether a game depends on those before it, so that all must be played in one go."""
        return any(
            isinstance(each, Wrapped) and each.carries_state() for each in self.match.entrants
        )

    def keep(self, outcome: Outcome) -> None:
        for name, each in outcome.values.items():
            if name not in self.values:
                self.values[name] = np.full(self.played.shape, np.nan)
            self.values[name][outcome.numbers, outcome.side] = each
        self.played[outcome.numbers, outcome.side] = True
        for watch in self.watchers:
            watch(outcome)

    def play(self, progress: Progress) -> None:
        """Play the games that it does not have yet."""
        terms, match = self.terms, self.match
        slow = any(getattr(each, "slow", False) for each in match.agents)
        calls_out = match.concurrency > 1 or match.chat_agents  # each process would add its calls
        workers = terms.workers or (core_count() if slow and not calls_out else 1)
        is_spread = workers > 1 or terms.ray is not None
        # A worker reports only when its piece is done, and a kill loses what it has not reported.
        small = slow or (is_spread and terms.checkpoint is not None and not suits_lockstep(match))
        work = list(self._work(_SLOW_DEALS_AT_ONCE if small else _DEALS_AT_ONCE))

        def keep(outcome: Outcome) -> None:
            new = np.count_nonzero(~self.played[outcome.numbers, outcome.side])
            self.keep(outcome)
            progress.advance(int(new))

        if match.concurrency > 1 and self.carries_state:
            raise BadInput("these wrappers carry state from game to game, so set concurrency=1")
        if is_spread and self.carries_state:
            notice("the wrappers carry state from game to game, so one process plays all games")
            in_this_process(match, work, keep)
        elif terms.ray is not None:
            on_ray(match, work, terms.ray, keep)
        elif workers > 1 and len(work) > len(match.sides):
            on_cores(match, work, min(workers, len(work)), keep)
        else:
            in_this_process(match, work, keep)

    def _work(self, size: int) -> Iterator[Deals]:
        decks, only_whole = self.terms.given_decks, shares_random_numbers(self.match)
        for first in range(0, self.episodes, size):
            for side, played in enumerate(self.played[first : first + size].T):
                if not played.all():
                    numbers = first + np.flatnonzero(~played | only_whole)
                    yield Deals(side, numbers, decks and [decks[number] for number in numbers])

    def walk(self) -> None:
        """Find the exact figures, where the game has them."""
        if self.needs_walk and self.kit.exact:
            what = "positions asked for the exact figures (--no-exact or exact=False skips them)"
            with Progress(what, quiet=self.terms.quiet) as progress:
                match = self.match
                self.exact = self.kit.exact(
                    match.agent, match.setup, match.step_limit, progress.advance
                )
            self.needs_walk = False
        if self.exact is None:
            self._add_regrets()

    def _add_regrets(self) -> None:
        """Without `exact`, only an opponent that the engine plays itself is solved for them."""
        match, decks, regrets = self.match, self.terms.given_decks, self.kit.regrets
        opponents = one_for_each_place(match.setup.game, match.setup.opponent)
        is_allowed = self.terms.exact or all(isinstance(each, str) for each in opponents)
        if not (regrets and is_allowed and TRAIL in self.values):
            return
        if np.isnan(self.values[TRAIL]).any():  # from a checkpoint that has no trails
            return
        lost, optima = np.empty(self.played.shape), np.empty(len(match.sides))
        for side, (seat, *_) in enumerate(match.sides):
            dealt = Batch(replace(match.setup, opponent=None), self.episodes, redeals=False)
            seeds = range(self.seed, self.seed + self.episodes)
            dealt.reset(seeds=seeds, decks=decks and decks[: self.episodes])
            played = (self.values[name][:, side] for name in (TRAIL, "reward"))
            try:
                lost[:, side], optima[side] = regrets(match.setup, seat, dealt, *played)
            except NoFixedPolicy:
                return
        self.values["regret"] = lost
        # The optimum is that of shuffled deals.
        self._optimum = None if decks else float(optima.mean())

    def usage(self, prefix: str) -> Usage | None:
        if not (agent := self.match.chat_agents.get(prefix)):
            return None
        return Usage(agent.prompt_version, *(int(self.values[prefix + n].sum()) for n in COUNTS))

    def figure(self, name: str, values: np.ndarray) -> Figure | None:
        if name.endswith("_rate"):
            return estimate_rate(values)
        low, high = self.match.setup.game.reward_range
        bounds: dict[str, Interval] = {
            "reward": (low, high),
            "difference": (low - high, high - low),
            "moves": (0, self.match.step_limit or math.inf),
            **self.kit.figure_bounds,
        }
        figure = estimate(values, bounds.get(name, UNBOUNDED))
        return Figure(figure.mean, None) if figure and self.episodes == 1 else figure

    def gain_over(self, other: "Job") -> Figure:
        """The difference in mean reward, with the interval of the deals' differences."""
        figure = self.figure("difference", self.values["reward"] - other.values["reward"])
        assert figure
        return figure

    @property
    def per_deal(self) -> Callable[[], dict[str, np.ndarray]]:
        """Makes the columns. It holds no agent, so that a result that keeps it can be pickled."""
        values = {name: each for name, each in self.values.items() if name != TRAIL}
        return partial(columns_of, self.name, self.opponent_name, self.seed, values, self.played)

    def sum_up(self) -> Evaluation:
        setup, values = self.match.setup, dict(self.values)
        for name in ("seat", TRAIL, *(p + n for p in self.match.chat_agents for n in COUNTS)):
            values.pop(name, None)
        reward = self.figure("reward", values.pop("reward"))
        win_rate = estimate_rate(values["win"])
        assert reward and win_rate
        games = values["win"].size
        wins, draws, unfinished, illegal = (
            int(values.pop(name).sum()) for name in ("win", "draw", "unfinished", "illegal")
        )
        figures = {name: self.figure(name, each) for name, each in values.items()}
        if (best := self._optimum) is not None and (regret := figures["regret"]):
            interval = regret.interval and (best - regret.interval[1], best - regret.interval[0])
            figures["estimated_reward"] = Figure(best - regret.mean, interval)
        result = Evaluation(
            agent=self.name,
            env_id=self.env_id,
            env_options=asdict(setup.game) | ({"seat": setup.seat} if setup.game.seats > 1 else {}),
            opponent=self.opponent_name,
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
            exact=self.exact,
            usage=self.usage(""),
            opponent_usage=self.usage("opponent_"),
        )
        vars(result)["_make_per_deal"] = self.per_deal
        return result


def limit_costs(jobs: Sequence[Job]) -> None:
    """Calls cost money, and records and transcripts take room, so by default they get few deals."""
    terms = jobs[0].terms
    keeps_games = bool(terms.keeps_games or terms.transcripts)
    for job in jobs if keeps_games or any(each.match.chat_agents for each in jobs) else ():
        if terms.episodes is None and terms.decks is None:
            job.episodes = FEW_EPISODES
            job.played = np.zeros((FEW_EPISODES, len(job.match.sides)), bool)
        # With the games in its checkpoint, a later call can still write the transcripts.
        job.match = replace(job.match, keeps_games=keeps_games or bool(terms.checkpoint))


def play_all(jobs: Sequence[Job]) -> None:
    """One after another, with one count of their progress."""
    terms, games = jobs[0].terms, sum(job.played.size for job in jobs)
    with ray_connection(terms.ray), Progress("games played", games, terms.quiet) as progress:
        progress.advance(sum(int(job.played.sum()) for job in jobs))
        for job in jobs:
            job.play(progress)
    for job in jobs:
        job.walk()
