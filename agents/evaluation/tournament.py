"""Every pair of agents on the same deals from every side, and Bradley–Terry ratings from that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from card_agents.kit import kit_for
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.registry import bare_id, find, setup_for

from .cluster import ray_connection
from .intervals import estimate
from .job import Job, Terms, Values, play_all, under_wrappers
from .results import Figure

_ELO = 400 / math.log(10)
_RESAMPLES = 2000


@dataclass(frozen=True)
class Standings:
    env_id: str
    seed: int
    episodes: int
    cross_table: dict[str, dict[str, Figure]]
    """The first agent's share of the points against the second."""
    ratings: dict[str, Figure]


def hold(agents: Mapping[str, Any], terms: Terms) -> Standings:
    if len(agents) < 2:
        raise BadInput("a tournament needs two different agents or more")
    if {"seat", "opponent"} & (terms.env_options or {}).keys():
        raise BadInput("a tournament seats the agents itself, so it takes no seat or opponent")
    pairs, game = list(combinations(agents, 2)), setup_for(terms.env_id, terms.env_options).game
    if game.seats == 1:
        jobs = {(name, ""): Job(agent, terms) for name, agent in agents.items()}
    else:
        sides = every_side(game)
        # Where each side's other seats are a side too, the return match has the same games.
        mirrored = {frozenset(range(game.seats)) - set(each) for each in sides} == set(
            map(frozenset, sides)
        )
        meetings = pairs if mirrored else [*pairs, *((b, a) for a, b in pairs)]
        jobs = {(a, b): _meeting(agents[a], agents[b], sides, terms) for a, b in meetings}
    with ray_connection(terms.ray):
        values = dict(zip(jobs, play_all([*jobs.values()]), strict=True))
    points = np.array([_points(values, *pair) for pair in pairs])
    table: dict[str, dict[str, Figure]] = {name: {} for name in agents}
    for (a, b), each in zip(pairs, points, strict=True):
        table[a][b], table[b][a] = _share(each), _share(1 - each)
    ratings = dict(zip(agents, rate(len(agents), points), strict=True))
    return Standings(bare_id(terms.env_id), terms.seed, points.shape[1], table, ratings)


def every_side(game: Game) -> tuple[tuple[int, ...], ...]:
    sides = kit_for(game).sides
    return sides(game) if sides else tuple((seat,) for seat in range(game.seats))


def _meeting(agent: Any, rival: Any, sides: tuple[tuple[int, ...], ...], terms: Terms) -> Job:
    options = (terms.env_options or {}) | {"seat": None}
    job = Job(agent, replace(terms, opponent=rival, env_options=options))
    setup = job.match.setup
    rival = under_wrappers(setup.opponent, setup.game, find(terms.env_id).wrapper)
    job.match = replace(
        job.match, setup=replace(setup, opponent=rival), sides=sides, rival_forfeits=True
    )
    return job


def _points(values: dict[tuple[str, str], Values], a: str, b: str) -> np.ndarray:
    """For each deal, the share of `a`. A win is 1, and a draw or an unfinished game a half."""
    if (a, "") in values:  # in a solitaire, the higher reward takes the deal
        return (1 + np.sign(values[a, ""]["reward"] - values[b, ""]["reward"]))[:, 0] / 2

    def share(games: Values) -> np.ndarray:
        return (games["win"] + (games["draw"] + games["unfinished"]) / 2).mean(axis=1)

    own = share(values[a, b])
    return (own + 1 - share(values[b, a])) / 2 if (b, a) in values else own


def _share(points: np.ndarray) -> Figure:
    figure = estimate(points[:, None], (0, 1))
    assert figure
    return figure


def rate(agents: int, points: np.ndarray) -> list[Figure]:
    """Ratings on Elo's scale, with a mean of 0, from the points of each pair on each deal.

    Each pair also gets half a deal won and half a deal lost, which keeps a clean sweep finite. The
    intervals come from weighing the deals at random, with one weight for a deal in all pairs.
    """
    pairs, deals = points.shape
    rng, shares = np.random.default_rng(0), [(points.sum(axis=1) + 0.5) / (deals + 1)]
    for _ in range(_RESAMPLES):
        weights, (won, lost) = rng.exponential(size=(deals,)), rng.gamma(0.5, size=(2, pairs))
        shares.append((points @ weights + won) / (weights.sum() + won + lost))
    best, *others = _ELO * _fit(agents, np.array(shares))
    lows, highs = np.quantile(others, (0.025, 0.975), axis=0)
    ends = zip(
        best.tolist(),
        np.minimum(lows, best).tolist(),
        np.maximum(highs, best).tolist(),
        strict=True,
    )
    return [Figure(mean, (low, high)) for mean, low, high in ends]


def _fit(agents: int, shares: np.ndarray) -> np.ndarray:
    """The most likely strengths, as log odds, for each row of shares. By Newton's method."""
    identity = np.eye(agents)
    signs = np.array([identity[a] - identity[b] for a, b in combinations(range(agents), 2)])
    strengths = np.zeros((len(shares), agents))
    for _ in range(100):
        expected = 1 / (1 + np.exp(-strengths @ signs.T))
        # Adding a constant holds the mean at 0, which the likelihood leaves open.
        curvature = np.einsum("rp,pa,pb->rab", expected * (1 - expected), signs, signs) + 1
        step = np.linalg.solve(curvature, ((shares - expected) @ signs)[..., None])[..., 0]
        strengths += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        if np.abs(step).max() < 1e-9:
            break
    return strengths
