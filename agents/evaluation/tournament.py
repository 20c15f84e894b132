"""A round robin: every pair of agents on the same deals, from every side."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from card_agents.catalog import name_of
from card_agents.kit import kit_for
from card_envs.core.checks import BadInput, check_choice
from card_envs.core.game import Game
from card_envs.registry import setup_for

from .intervals import estimate
from .job import Job, Terms, limit_costs, play_all
from .ratings import rate
from .results import Figure, Usage
from .transcripts import keeping

Table = dict[str, dict[str, Figure]]
Jobs = dict[tuple[str, str | None], Job]
"""By the agent and its rival, which is None in a solitaire."""


@dataclass(frozen=True)
class Standings:
    env_id: str
    seed: int
    episodes: int
    by: str
    """What earns a point: a "win", or the higher "reward" on a deal."""
    cross_table: Table
    """The first agent's share of the points against the second."""
    reward_table: Table
    """The first agent's mean reward against the second."""
    ratings: dict[str, Figure]
    illegal: dict[str, int]
    """The games that each agent lost by an illegal action."""
    usage: dict[str, Usage]
    """That of each language model."""


class _Games(NamedTuple):
    """One agent's games against another, as deals × sides."""

    points: np.ndarray
    reward: np.ndarray
    illegal: np.ndarray


def tournament(
    agents: Iterable[Any] | Mapping[str, Any], env_id: str, *, by: str = "win", **arguments: Any
) -> Standings:
    """Play every pair of `agents`, a list or a dict by name, and rate them.

    It takes `evaluate`'s arguments but `opponent`. With `by="reward"`, a deal's point goes to the
    agent that earned more in it.
    """
    check_choice("by", by, ("win", "reward"))
    options = dict(arguments.pop("env_options", None) or {})
    if {"seat", "opponent"} & (options.keys() | arguments.keys()):
        raise BadInput("a tournament seats the agents itself, so it takes no seat or opponent")
    setup = setup_for(env_id, options)
    if setup.on_illegal == "ignore":  # or an agent could stall a lost game into a draw
        options["on_illegal"] = "lose"
    terms = replace(Terms(env_id=env_id, env_options=options, **arguments), exact=False)
    entrants = _by_name(agents, terms)
    # The order in which they were given must change no game and no random number.
    names = sorted(entrants, key=lambda name: (not getattr(entrants[name], "slow", False), name))
    jobs = _meetings({name: entrants[name] for name in names}, setup.game, terms)
    limit_costs([*jobs.values()])
    with keeping([*jobs.values()]):
        play_all([*jobs.values()])
    first, pairs = next(iter(jobs.values())), list(combinations(names, 2))
    points = {pair: _points(jobs, *pair, by) for pair in pairs}
    ratings = dict(zip(names, rate(len(names), np.array([*points.values()])), strict=True))
    points |= {(b, a): 1 - each for (a, b), each in points.items()}

    def table(figure_of: Any) -> Table:
        return {a: {b: figure_of(a, b) for b in entrants if b != a} for a in entrants}

    return Standings(
        *(first.env_id, first.seed, first.episodes, by),
        cross_table=table(lambda a, b: estimate(points[a, b][:, None], (0, 1))),
        reward_table=table(lambda a, b: first.figure("reward", _games(jobs, a, b).reward)),
        ratings={name: ratings[name] for name in entrants},
        illegal={name: _illegal_games(jobs, name) for name in entrants},
        usage={name: usage for name in entrants if (usage := _usage(jobs, name))},
    )


def _by_name(agents: Iterable[Any] | Mapping[str, Any], terms: Terms) -> dict[str, Any]:
    if isinstance(agents, Mapping):
        entrants = {str(name): terms.entrant(agent) for name, agent in agents.items()}
    else:
        entrants, uses = {}, Counter[str]()
        given = [agents] if isinstance(agents, str) else agents
        for agent in {each if isinstance(each, str) else id(each): each for each in given}.values():
            uses[name := name_of(entrant := terms.entrant(agent))] += 1
            entrants[name if uses[name] == 1 else f"{name} ({uses[name]})"] = entrant
    if len(entrants) < 2:
        raise BadInput("a tournament needs two different agents or more")
    return entrants


def _meetings(entrants: dict[str, Any], game: Game, terms: Terms) -> Jobs:
    if game.seats == 1:
        return {(name, None): Job(agent, terms) for name, agent in entrants.items()}
    sides, pairs = kit_for(game).sides(game), list(combinations(entrants, 2))
    # Where each side's other seats are a side too, the return match would have the same games.
    other_seats = {frozenset(range(game.seats)) - set(each) for each in sides}
    if other_seats != set(map(frozenset, sides)):
        pairs += [(b, a) for a, b in pairs]
    return {(a, b): Job(entrants[a], terms, entrants[b], sides) for a, b in pairs}


def _games(jobs: Jobs, a: str, b: str) -> _Games:
    if job := jobs.get((a, b)) or jobs.get((a, None)):
        return _Games(_points_of(job.values), job.values["reward"], job.values["illegal"])
    values = jobs[b, a].values
    return _Games(1 - _points_of(values), values["rival_reward"], values["rival_illegal"])


def _points_of(values: dict[str, np.ndarray]) -> np.ndarray:
    """A win is 1, and a draw or an unfinished game a half. Whoever forfeits gets nothing."""
    points = values["win"] + (values["draw"] + values["unfinished"]) / 2
    return np.maximum(points * (1 - values["illegal"]), values.get("rival_illegal", 0))


def _points(jobs: Jobs, a: str, b: str, by: str) -> np.ndarray:
    """For each deal, the share of `a`."""
    own, other = _games(jobs, a, b), _games(jobs, b, a)
    if by == "win" and (a, None) not in jobs:
        return (own.points.mean(axis=1) + 1 - other.points.mean(axis=1)) / 2
    fewer_illegal = (other.illegal - own.illegal).sum(axis=1)
    earned_more = (own.reward - other.reward).sum(axis=1).round(6)
    return (1 + np.sign(np.where(fewer_illegal, fewer_illegal, earned_more))) / 2


def _illegal_games(jobs: Jobs, name: str) -> int:
    return sum(
        int(job.values[key].sum())
        for pair, job in jobs.items()
        for key, holder in zip(("illegal", "rival_illegal"), pair, strict=True)
        if holder == name
    )


def _usage(jobs: Jobs, name: str) -> Usage | None:
    parts = [
        astuple(usage)
        for pair, job in jobs.items()
        for prefix, holder in zip(("", "opponent_"), pair, strict=True)
        if holder == name and (usage := job.usage(prefix))
    ]
    return (
        Usage(parts[0][0], *np.sum([each[1:] for each in parts], axis=0).tolist())
        if parts
        else None
    )
