"""Hit-or-stand charts over both totals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps

from card_agents.storage.pictures import Picture
from card_envs.core.options import Setup
from card_envs.ten_and_half.observation import BUST, OTHER_TOTAL, OWN_TOTAL, PLAYER_DONE
from card_envs.ten_and_half.rules import LIMIT, PLAYER
from card_envs.ten_and_half.view import points

from .keys import observations_of
from .responses import best_response, policy_of
from .solver import graph_of


def hit_probabilities(
    agents: Mapping[str, Any], setup: Setup, player_done: bool = False
) -> dict[str, np.ndarray]:
    """For each agent and for optimal play, the probability of a hit by own and other total.

    A cell averages over the positions with those totals. All agents get the same weights, the
    reach probabilities of uniform play. A cell is NaN if its totals never occur together.
    """
    seat = setup.seat or PLAYER
    graph = graph_of(setup.game)
    best = best_response(setup.game, seat, setup.opponent)
    walk = graph.walk({1 - seat: best.p_hit.take})
    numbers = np.concatenate([layer for layer in walk.layers if graph.seats[layer[0]] == seat])
    seen = observations_of(graph.keys[numbers])
    reach = walk.reach[numbers] * (seen[:, PLAYER_DONE] == player_done)
    own, other = (seen[:, at : at + BUST + 1].argmax(axis=1) for at in (OWN_TOTAL, OTHER_TOTAL))
    cells, size = own * (BUST + 1) + other, LIMIT * (BUST + 1)
    weights = np.bincount(cells, reach, size)
    weights[weights == 0] = np.nan
    hits = {name: policy_of(graph, agent)(numbers) for name, agent in agents.items()}
    return {
        name: (np.bincount(cells, reach * each, size) / weights).reshape(LIMIT, BUST + 1)
        for name, each in (hits | {"optimal": best.p_hit[numbers]}).items()
    }


def draw_charts(agents: Mapping[str, Any], setup: Setup) -> Picture:
    phases = {", while the player chooses": False, ", once the player is done": True}
    rows = [
        {name + title: chart for name, chart in hit_probabilities(agents, setup, is_done).items()}
        for title, is_done in (phases if setup.seat else {"": False}).items()
    ]
    charts = {name: chart for row in rows for name, chart in row.items()}
    own, other = ("Dealer", "Player") if setup.seat else ("Player", "Dealer")
    figure = Picture(figsize=(4.6 * len(rows[0]) + 1, 4.6 * len(rows)), layout="constrained")
    colours = colormaps["RdBu_r"].with_extremes(bad="0.85")
    panels = figure.subplots(len(rows), len(rows[0]), squeeze=False).ravel()
    for axes, (name, chart) in zip(panels, charts.items(), strict=True):
        image = axes.imshow(chart, colours, vmin=0, vmax=1, origin="lower")
        ticks = range(0, LIMIT, 2)
        axes.set_xticks([*ticks, BUST], [*map(points, ticks), "bust"], fontsize=8)
        axes.set_yticks(ticks, map(points, ticks), fontsize=8)
        axes.set(xlabel=f"{other}'s total", ylabel=f"{own}'s total")
        axes.set_title(name, parse_math=False)
    bar = figure.colorbar(image, ax=panels, ticks=[0, 0.5, 1], shrink=0.8)
    bar.set_ticklabels(["stands", "either", "hits"])
    figure.supxlabel("In a grey cell, the two totals never occur together.", fontsize=9)
    return figure
