"""The figures: a full scoresheet, summed up."""

import math
from dataclasses import asdict
from functools import cache, partial
from importlib.metadata import version

import numpy as np

from card_agents.kit import kit_for
from card_agents.players.chat import COUNTS
from card_envs.core.checks import BadInput

from .intervals import UNBOUNDED, estimate, estimate_rate
from .match import Match, as_option
from .per_deal import columns_maker
from .results import Evaluation, Figure, Interval, Usage
from .scoresheet import Scoresheet

_version = cache(partial(version, "card-envs"))


def sum_up(sheet: Scoresheet) -> Evaluation:
    match, game, values = sheet.match, sheet.match.setup.game, dict(sheet.values)
    check_forfeits(match, values["reward"], values["illegal"])
    for name in ("seat", *(prefix + count for prefix in match.chat_agents for count in COUNTS)):
        del values[name]
    reward = figure_of(match, "reward", values.pop("reward"))
    win_rate = estimate_rate(values["win"])
    assert reward and win_rate
    games = int(sheet.played.sum())
    wins, draws, unfinished, illegal = (
        int(np.nansum(values.pop(name))) for name in ("win", "draw", "unfinished", "illegal")
    )
    figures = {name: figure_of(match, name, each) for name, each in values.items()}
    if sheet.optimum is not None and (regret := figures["regret"]):
        figures["estimated_reward"] = _estimated_reward(sheet.optimum, regret, game.reward_range)
    agent, *others = (each.full for each in match.labels)
    result = Evaluation(
        agent=match.name,
        env_id=match.env_id,
        env_options=asdict(game) | ({"seat": match.setup.seat} if game.seats > 1 else {}),
        opponent=match.opponent_name,
        seed=match.seed,
        episodes=int(sheet.played.any(axis=1).sum()),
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
        exact=sheet.exact,
        usage=usage_of(sheet, ""),
        opponent_usage=usage_of(sheet, "opponent_"),
        provenance={"version": _version(), "agent": agent, "opponent": as_option(others)},
    )
    vars(result)["_make_per_deal"] = columns_maker(sheet)
    return result


def check_forfeits(match: Match, rewards: np.ndarray, illegal: np.ndarray) -> None:
    """The engine's price for a forfeit rests on the game's lowest reward, given or guessed."""
    forfeit = rewards[illegal == 1].max(initial=-math.inf)
    honest = rewards[illegal == 0].min(initial=math.inf)
    if not match.setup.game.rules.forfeit and round(forfeit - honest, 4) > 0:
        raise BadInput(
            f"in {match.setup.game.name} an illegal action has earned {forfeit:g}, and honest play "
            f"{honest:g}; give the game a `reward_range` that holds its lowest reward"
        )


def bounds_of(match: Match, name: str) -> Interval:
    low, high = match.setup.game.reward_range
    bounds: dict[str, Interval] = {
        "reward": (low, high),
        "estimated_reward": (low, high),
        "difference": (low - high, high - low),
        "moves": (0, match.step_limit or math.inf),
        **kit_for(match.setup.game).figure_bounds,
    }
    return (0, 1) if name.endswith("_rate") else bounds.get(name, UNBOUNDED)


def figure_of(match: Match, name: str, values: np.ndarray) -> Figure | None:
    if name.endswith("_rate"):
        return estimate_rate(values)
    figure = estimate(values, bounds_of(match, name))
    return Figure(figure.mean, None) if figure and match.episodes == 1 else figure


def usage_of(sheet: Scoresheet, prefix: str) -> Usage | None:
    if not (agent := sheet.match.chat_agents.get(prefix)):
        return None
    counts = (int(np.nansum(sheet.values[prefix + name])) for name in COUNTS)
    return Usage(str(sheet.prompt_versions[sheet.match.lineup.index(agent)]), *counts)


def _estimated_reward(optimum: float, regret: Figure, bounds: Interval) -> Figure:
    def reward(lost: float) -> float:
        return float(np.clip(optimum - lost, *bounds))

    interval = regret.interval and (reward(regret.interval[1]), reward(regret.interval[0]))
    return Figure(reward(regret.mean), interval)
