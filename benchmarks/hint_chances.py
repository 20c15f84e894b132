"""Follows every hint, and compares the chances that the hints gave with the games that were won.

python benchmarks/hint_chances.py DouDizhuNoBidding-v0 --opponent trained --episodes 300
"""

import argparse
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np

import card_agents
from card_agents.evaluation.intervals import estimate
from card_agents.players.agent import Agent

BANDS = (0, 0.25, 0.5, 0.75, np.inf)


def play(env: gymnasium.Env[Any, Any], agent: Agent, seed: int) -> tuple[list[float], bool]:
    """The chance at each open choice of one game, and whether it was won."""
    observation, info = env.reset(seed=seed)
    agent.reset(seed)
    chances, over = [], False
    while not over:
        mask = info["action_mask"]
        action = agent.act(observation, mask)
        if mask.sum() > 1 and (chance := agent.win_chance(observation, mask)) is not None:
            chances.append(chance)
        observation, _, terminated, truncated, info = env.step(action)
        over = terminated or truncated
    return chances, info["is_success"]


def rows(games: list[tuple[list[float], bool]]) -> list[str]:
    """One for each band of chances. The intervals allow for hints that share a game."""
    chances = np.full((len(games), max(len(hints) for hints, _ in games)), np.nan)
    for row, (hints, _) in zip(chances, games, strict=True):
        row[: len(hints)] = hints
    wins, lines = np.array([[won] for _, won in games], float), []
    for low, high in pairwise(BANDS):
        inside = (low <= chances) & (chances < high)
        if (won := estimate(np.where(inside, wins, np.nan), (0, 1))) and won.interval:
            lines.append(
                f"| {inside.sum():,} | {chances[inside].mean():.0%} "
                f"| {won.mean:.0%} ({100 * won.interval[0]:.0f}–{100 * won.interval[1]:.0f}) |"
            )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("env_id", metavar="ID")
    parser.add_argument("--agent", default="search")
    parser.add_argument("--opponent")
    parser.add_argument("--episodes", type=int, default=300)
    arguments = parser.parse_args()
    options = {}
    if arguments.opponent:
        options["opponent"] = card_agents.make(arguments.opponent, arguments.env_id)
    env = gymnasium.make(arguments.env_id, **options)
    agent = card_agents.make(arguments.agent, arguments.env_id)
    games = [play(env, agent, seed) for seed in range(arguments.episodes)]
    print("| hints | their mean chance | won |", "|---|---|---|", *rows(games), sep="\n")


if __name__ == "__main__":
    main()
