"""Plays Dou Dizhu agents against each other, without bidding and from both sides of each deal.

    python benchmarks/dou_dizhu_cross_table.py random rlcard rule runs/my-run trained

A cell is the row's win rate against the column, with half the width of its 95% interval.
"""

import argparse
from itertools import combinations
from pathlib import Path

from dou_dizhu_rlcard import ENV_ID, calibrate, player

import card_agents


def cross_table(names: list[str], deals: int, seed: int) -> list[list[str]]:
    agents = [player(name) for name in names]
    if "rlcard" in names:
        calibrate(deals)
    cells = [[""] * len(names) for _ in names]
    for row, column in combinations(range(len(names)), 2):
        result = card_agents.evaluate(
            agents[row], ENV_ID, episodes=deals, seed=seed, opponent=agents[column]
        )
        low, high = result.win_rate_interval or (0, 1)
        cells[row][column] = f"{result.win_rate:.3f} ± {(high - low) / 2:.3f}"
        cells[column][row] = f"{1 - result.win_rate:.3f} ± {(high - low) / 2:.3f}"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", help="built-in agents, rlcard, or folders of runs")
    parser.add_argument("--episodes", type=int, default=2_000, help="deals for each pair")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        cells = cross_table(arguments.agents, arguments.episodes, arguments.seed)
    except ValueError as error:
        parser.error(str(error))
    titles = [Path(name).name for name in arguments.agents]
    print(f"\n| | {' | '.join(titles)} |\n|{'---|' * (len(titles) + 1)}")
    for title, row in zip(titles, cells, strict=True):
        print(f"| {title} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
