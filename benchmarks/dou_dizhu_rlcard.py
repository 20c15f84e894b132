"""Plays Dou Dizhu agents against RLCard's rule agent, the yardstick of published results.

    python benchmarks/dou_dizhu_rlcard.py rule trained runs/my-run

There is no bidding, and each deal is played from both sides. That agent answers any error by
playing at random, so the match fails on such an error, and first reproduces two published figures.
It comes from the package `douzero`, in the extra `douzero`.
"""

import argparse
import math
import sys
from typing import Any

import numpy as np

import card_agents
from card_agents.evaluation import Evaluation
from card_agents.players.agent import Agent
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.batch import whole_moves

ENV_ID = "DouDizhuNoBidding-v0"
GAME = DouDizhu(bidding=False)

# From Zha and others, "DouZero" (ICML 2021), over 10,000 deals.
PUBLISHED_DEALS = 10_000
AGAINST_RANDOM = 0.943
AS_LANDLORD_AGAINST_ITSELF = 0.447
STANDARD_ERRORS_ALLOWED = 3


class RandomMoves(Agent):
    """Uniform over whole moves, as in the paper. Our `random` is uniform over actions."""

    name = "random moves"

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        moves = whole_moves(observations)
        return moves.actions[moves.starts[:-1] + self.rng.integers(moves.counts), 0]


def calibrate(deals: int) -> None:
    """Exit unless the agent plays here as it did in the paper."""
    matches: list[tuple[str, float, int, Any, dict[str, int]]] = [
        ("against random play", AGAINST_RANDOM, 2, RandomMoves(GAME), {}),
        (
            "as landlord against itself",
            AS_LANDLORD_AGAINST_ITSELF,
            1,
            "rlcard",
            {"seat": 0},
        ),
    ]
    for title, published, sides, opponent, options in matches:
        result = card_agents.evaluate(
            "rlcard", ENV_ID, episodes=deals, opponent=opponent, env_options=options
        )
        print(f"rlcard {title}: {_rate(result.win_rate, result.win_rate_interval)}", end="")
        print(f", published {published}", flush=True)
        variance = published * (1 - published) * (1 / deals + 1 / PUBLISHED_DEALS) / sides
        if abs(result.win_rate - published) > STANDARD_ERRORS_ALLOWED * math.sqrt(variance):
            sys.exit("RLCard's agent does not play as published, so a match would mean nothing")


def _rate(mean: float, interval: tuple[float, float] | None) -> str:
    return f"{mean:.4f}" + (f" ({interval[0]:.4f} to {interval[1]:.4f})" if interval else "")


def _row(result: Evaluation) -> str:
    figures = (result.figures[name] for name in ("landlord_win_rate", "peasant_win_rate", "adp"))
    cells = [_rate(result.win_rate, result.win_rate_interval)]
    cells += [_rate(figure.mean, figure.interval) for figure in figures]
    return f"| {result.agent} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", help="built-in agents, or folders of training runs")
    parser.add_argument("--episodes", type=int, default=PUBLISHED_DEALS, help="deals")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reward", choices=["win", "score"], default="win", help="to play for")
    arguments = parser.parse_args()
    options = {"reward": arguments.reward}
    terms = {"episodes": arguments.episodes, "seed": arguments.seed, "env_options": options}
    try:
        agents = [card_agents.make(name, ENV_ID, env_options=options) for name in arguments.agents]
        calibrate(arguments.episodes)
        print("\n| agent | wins | as landlord | as peasants | ADP |\n|---|---|---|---|---|")
        for agent in agents:
            result = card_agents.evaluate(agent, ENV_ID, opponent="rlcard", **terms)
            print(_row(result), flush=True)
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
