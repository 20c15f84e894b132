"""A round robin: every pair of agents on the same deals, from every side."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_agents.kit.tables import Report, Shown, Table
from card_agents.players.catalog.entrants import Entrant
from card_envs.core.checks import BadInput, check_choice

from .checkpoint import format_1
from .figures import check_forfeits, figure_of, usage_of
from .intervals import estimate
from .playing import play
from .ratings import rate
from .results import Figure, Usage
from .scoresheet import Scoresheet
from .terms import Terms

Pairs = dict[str, dict[str, Figure]]
Pair = tuple[str, str | None]
"""An agent and its rival, which is None in a solitaire."""


@dataclass(frozen=True, repr=False)
class Standings(Shown):
    env_id: str
    seed: int
    episodes: int
    by: str
    """What earns a point: a "win", or the higher "reward" on a deal."""
    cross_table: Pairs
    """The first agent's share of the points against the second."""
    reward_table: Pairs
    """The first agent's mean reward against the second."""
    ratings: dict[str, Figure]
    illegal: dict[str, int]
    """The games that each agent lost by an illegal action."""
    usage: dict[str, Usage]
    """That of each language model."""

    def _report(self) -> Report:
        names = sorted(self.ratings, key=lambda name: -self.ratings[name].mean)
        points = "points" if self.by == "win" else "deals in which it earned more"

        def table(pairs: Pairs, form: str) -> Table:
            cells = [{a: "-" if a == b else pairs[a][b].text(form) for a in names} for b in names]
            return Table("", names, cells)

        rated = {name: self.ratings[name].text("+.0f", " ") for name in names}
        illegal = {name: f"{self.illegal[name]:,}" for name in names}
        usage = Table("", [*self.usage], [each.cells() for each in self.usage.values()])
        return [
            self.env_id,
            f"{self.episodes:,} deals from seed {self.seed}, with 95% intervals.",
            f"The row's share of the {points} against the column:",
            table(self.cross_table, ".1%"),
            "The row's mean reward against the column:",
            table(self.reward_table, "+.3f"),
            Table("", ["Bradley–Terry rating", "illegal games"], [rated, illegal]),
            *[usage] * bool(self.usage),
        ]


class _Games(NamedTuple):
    """One agent's games in one match, as deals × sides."""

    pair: Pair
    points: np.ndarray
    reward: np.ndarray
    illegal: np.ndarray
    usage: Usage | None


def tournament(
    agents: Iterable[Any] | Mapping[str, Any], env_id: str, *, by: str = "win", **arguments: Any
) -> Standings:
    """Play every pair of `agents`, a list or a dict by name, and rate them.

    It takes `evaluate`'s arguments but `opponent`. With `by="reward"`, a deal's point goes to the
    agent that earned more in it.
    """
    check_choice("by", by, ("win", "reward"))
    if {"seat", "opponent"} & {*(arguments.get("env_options") or ()), *arguments}:
        raise BadInput("a tournament seats the agents itself, so it takes no seat or opponent")
    terms = replace(Terms(env_id=env_id, **arguments), exact=False)
    if len(entrants := terms.by_name(agents)) < 2:
        raise BadInput("a tournament needs two different agents or more")
    # The order in which they were given, and a dict's names, change no game and no random number.
    names = sorted(entrants)
    if not format_1.has_begun(terms.checkpoint):
        names.sort(key=lambda name: entrants[name].label.shown)
    names.sort(key=lambda name: not getattr(entrants[name].agent, "slow", False))
    sheets = _meetings({name: entrants[name] for name in names}, terms)
    play([*sheets.values()], terms)
    if not all(sheet.played.all() for sheet in sheets.values()):
        raise BadInput(
            "some games are missing under version 1 of the prompt; use another checkpoint"
        )
    first = next(iter(sheets.values())).match
    played = [_games(sheet, (b, a), True) for (a, b), sheet in sheets.items() if b is not None]
    played += [_games(sheet, pair, False) for pair, sheet in sheets.items()]
    by_pair = {each.pair: each for each in played}  # a match of its own counts, where it has one
    for each in by_pair.values():
        check_forfeits(first, each.reward, each.illegal)

    def games(a: str, b: str) -> _Games:
        return by_pair[a, b if first.has_rival else None]

    by_wins = by == "win" and first.has_rival
    points = {(a, b): _points(games(a, b), games(b, a), by_wins) for a, b in combinations(names, 2)}
    own = {name: [each for each in played if each.pair[0] == name] for name in entrants}
    ratings = dict(zip(names, rate(len(names), np.array([*points.values()])), strict=True))
    points |= {(b, a): 1 - each for (a, b), each in points.items()}

    def table(of_pair: Any) -> Pairs:
        return {a: {b: of_pair(a, b) for b in entrants if b != a} for a in entrants}

    return Standings(
        *(first.env_id, first.seed, first.episodes, by),
        cross_table=table(lambda a, b: estimate(points[a, b][:, None], (0, 1))),
        reward_table=table(lambda a, b: figure_of(first, "reward", games(a, b).reward)),
        ratings={name: ratings[name] for name in entrants},
        illegal={name: int(sum(each.illegal.sum() for each in own[name])) for name in entrants},
        usage={name: usage for name in entrants if (usage := _total_usage(own[name]))},
    )


def _meetings(entrants: dict[str, Entrant], terms: Terms) -> dict[Pair, Scoresheet]:
    game, pairs = terms.setup.game, list[Pair](combinations(entrants, 2))
    sides = kit_for(game).sides(game)
    if game.seats == 1:
        pairs = [(name, None) for name in entrants]
    # Where each side's other seats are a side too, the return match would have the same games.
    elif {frozenset(range(game.seats)) - set(each) for each in sides} != set(map(frozenset, sides)):
        pairs += [(b, a) for a, b in combinations(entrants, 2)]
    named = {
        name: Entrant(agent, replace(label, shown=name))
        for name, (agent, label) in entrants.items()
    }
    lineups = [[named[name] for name in pair if name is not None] for pair in pairs]
    matches = terms.matches(lineups, sides, has_rival=game.seats > 1)
    return dict(zip(pairs, map(Scoresheet, matches), strict=True))


def _games(sheet: Scoresheet, pair: Pair, as_rival: bool) -> _Games:
    """A win is 1, and a draw or an unfinished game a half. Whoever forfeits gets nothing, and the
    other agent the point, even where it holds a partner's seat."""
    values, (own, other) = sheet.values, ("rival_", "") if as_rival else ("", "rival_")
    points = values[own + "win"] + (values["draw"] + values["unfinished"]) / 2
    points = np.maximum(points, values.get(other + "illegal", 0))
    usage = usage_of(sheet, "opponent_" if as_rival else "")
    return _Games(pair, points, values[own + "reward"], values[own + "illegal"], usage)


def _points(own: _Games, other: _Games, by_wins: bool) -> np.ndarray:
    """For each deal, the first agent's share."""
    if by_wins:
        return (own.points.mean(axis=1) + 1 - other.points.mean(axis=1)) / 2
    fewer_illegal = (other.illegal - own.illegal).sum(axis=1)
    earned_more = (own.reward - other.reward).sum(axis=1).round(6)
    return (1 + np.sign(np.where(fewer_illegal, fewer_illegal, earned_more))) / 2


def _total_usage(played: list[_Games]) -> Usage | None:
    if not (parts := [astuple(each.usage) for each in played if each.usage]):
        return None
    versions, *counts = zip(*parts, strict=True)
    return Usage(versions[0], *map(sum, counts))
