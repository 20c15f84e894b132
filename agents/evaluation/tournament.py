"""A round robin: every pair of agents on the same deals, from every side."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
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

Table = dict[str, dict[str, Figure]]
Sheets = dict[tuple[str, str | None], Scoresheet]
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
    if {"seat", "opponent"} & {*(arguments.get("env_options") or ()), *arguments}:
        raise BadInput("a tournament seats the agents itself, so it takes no seat or opponent")
    terms = replace(Terms(env_id=env_id, **arguments), exact=False)
    entrants = _by_name(agents, terms)
    # The order in which they were given, and a dict's names, change no game and no random number.
    names = sorted(entrants)
    if not format_1.has_begun(terms.checkpoint):
        names.sort(key=lambda name: entrants[name].label.shown)
    names.sort(key=lambda name: not getattr(entrants[name].agent, "slow", False))
    sheets = _meetings({name: entrants[name] for name in names}, terms)
    play([*sheets.values()], terms)
    first, pairs = next(iter(sheets.values())).match, list(combinations(names, 2))
    points = {pair: _points(sheets, *pair, by) for pair in pairs}
    ratings = dict(zip(names, rate(len(names), np.array([*points.values()])), strict=True))
    points |= {(b, a): 1 - each for (a, b), each in points.items()}

    def table(of_pair: Any) -> Table:
        return {a: {b: of_pair(a, b) for b in entrants if b != a} for a in entrants}

    return Standings(
        *(first.env_id, first.seed, first.episodes, by),
        cross_table=table(lambda a, b: estimate(points[a, b][:, None], (0, 1))),
        reward_table=table(lambda a, b: figure_of(first, "reward", _games(sheets, a, b).reward)),
        ratings={name: ratings[name] for name in entrants},
        illegal={name: _illegal_games(sheets, name) for name in entrants},
        usage={name: usage for name in entrants if (usage := _usage(sheets, name))},
    )


def _by_name(agents: Iterable[Any] | Mapping[str, Any], terms: Terms) -> dict[str, Entrant]:
    if isinstance(agents, Mapping):
        entrants = {str(name): terms.entrant(agent) for name, agent in agents.items()}
    else:
        entrants, uses = {}, Counter[str]()
        given = [agents] if isinstance(agents, str) else agents
        for agent in {each if isinstance(each, str) else id(each): each for each in given}.values():
            uses[name := (entrant := terms.entrant(agent)).label.shown] += 1
            entrants[name if uses[name] == 1 else f"{name} ({uses[name]})"] = entrant
    if len(entrants) < 2:
        raise BadInput("a tournament needs two different agents or more")
    return entrants


def _meetings(entrants: dict[str, Entrant], terms: Terms) -> Sheets:
    game, pairs = terms.setup.game, list[tuple[str, str | None]](combinations(entrants, 2))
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


def _games(sheets: Sheets, a: str, b: str) -> _Games:
    """A win is 1, and a draw or an unfinished game a half. Whoever forfeits gets nothing, and the
    other agent the point, even where it holds a partner's seat."""
    is_rival = not ((a, b) in sheets or (a, None) in sheets)
    sheet = sheets[b, a] if is_rival else sheets.get((a, b)) or sheets[a, None]
    values, (own, other) = sheet.values, ("rival_", "") if is_rival else ("", "rival_")
    forfeited = values[own + "illegal"], values.get(other + "illegal", 0)
    check_forfeits(sheet.match, values[own + "reward"], forfeited[0])
    points = values[own + "win"] + (values["draw"] + values["unfinished"]) / 2
    return _Games(np.maximum(points, forfeited[1]), values[own + "reward"], forfeited[0])


def _points(sheets: Sheets, a: str, b: str, by: str) -> np.ndarray:
    """For each deal, the share of `a`."""
    own, other = _games(sheets, a, b), _games(sheets, b, a)
    if by == "win" and (a, None) not in sheets:
        return (own.points.mean(axis=1) + 1 - other.points.mean(axis=1)) / 2
    fewer_illegal = (other.illegal - own.illegal).sum(axis=1)
    earned_more = (own.reward - other.reward).sum(axis=1).round(6)
    return (1 + np.sign(np.where(fewer_illegal, fewer_illegal, earned_more))) / 2


def _illegal_games(sheets: Sheets, name: str) -> int:
    return sum(
        int(sheet.values[key].sum())
        for pair, sheet in sheets.items()
        for key, holder in zip(("illegal", "rival_illegal"), pair, strict=True)
        if holder == name
    )


def _usage(sheets: Sheets, name: str) -> Usage | None:
    parts = [
        astuple(usage)
        for pair, sheet in sheets.items()
        for prefix, holder in zip(("", "opponent_"), pair, strict=True)
        if holder == name and (usage := usage_of(sheet, prefix))
    ]
    return (
        Usage(parts[0][0], *np.sum([each[1:] for each in parts], axis=0).tolist())
        if parts
        else None
    )
