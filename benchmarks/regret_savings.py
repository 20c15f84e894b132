"""How many games the regret saves in Ten and a Half, and whether its estimate is right.

python benchmarks/regret_savings.py [--episodes 400000] [--sample 200]
"""

import argparse
from typing import Any

import numpy as np

import card_agents
from card_agents.evaluation.intervals import estimate

ID = "TenAndHalf-v0"


def hit_below_six(observation: np.ndarray, mask: np.ndarray) -> int:
    return int(observation[:23].argmax() / 2 < 6)


def row(name: str, agent: Any, episodes: int, sample: int) -> str:
    exact = card_agents.evaluate(agent, ID, episodes=1).exact
    played = card_agents.evaluate(agent, ID, episodes=episodes, exact=False)
    figure = played.figures["estimated_reward"]
    interval = figure.interval
    assert exact and interval

    def intervals(column: str, bounds: tuple[float, float]) -> np.ndarray:
        samples = played.per_deal[column][: episodes // sample * sample].reshape(-1, sample, 1)
        return np.array([found.interval for each in samples if (found := estimate(each, bounds))])

    plain, tight = intervals("reward", (-1, 1)), intervals("regret", (0, 2))
    covered = np.mean((tight[:, 0] <= exact.regret) & (exact.regret <= tight[:, 1]))
    saving = played.per_deal["reward"].var() / played.per_deal["regret"].var()
    widths = " | ".join(f"±{np.diff(each).mean() / 2:.3f}" for each in (plain, tight))
    return (
        f"| {name} | {exact.expected_reward:+.4f} | {figure.mean:+.4f} ({interval[0]:+.4f} to "
        f"{interval[1]:+.4f}) | {saving:,.1f} | {widths} | {covered:.1%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=400_000)
    parser.add_argument("--sample", type=int, default=200, help="the games of a short evaluation")
    arguments = parser.parse_args()
    print("| agent | exact | estimate | variance ratio | by reward | by regret | coverage |")
    agents = {name: name for name in ("random", "dealer")} | {"hit below 6": hit_below_six}
    for name, agent in (agents | {"equilibrium": "equilibrium"}).items():
        print(row(name, agent, arguments.episodes, arguments.sample), flush=True)


if __name__ == "__main__":
    main()
