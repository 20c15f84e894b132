"""Charts wins against RLCard's rule agent by CPU minutes, for our self-play and DouZero's trainer.

    taskset -c 0 python benchmarks/dou_dizhu_training.py runs/race --minutes 1 3 17

Ours anneals its learning rate, so each of its points is a run of its own. DouZero's trainer runs
once, with its default settings and `--objective wp`, and each of its points is a checkpoint. The
folder keeps the runs and their results, and a trainer whose results are there does not run again.
It needs the extras `douzero` and `bench`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from matplotlib.figure import Figure

import card_agents
from card_agents.games.dou_dizhu.outsiders import POSITIONS

ENV_ID = "DouDizhuNoBidding-v0"
DOUZERO = "from douzero.dmc import parser, train; train(parser.parse_args())"
DOUZERO_FLAGS = "--actor_device_cpu --training_device cpu --objective wp --save_interval 1"

Agents = Iterator[tuple[float, Path]]
"""Each agent's CPU minutes of training, and its folder."""


def ours(folder: Path, lengths: list[float]) -> Agents:
    for minutes in lengths:
        run = card_agents.train(ENV_ID, minutes=minutes, device="cpu", out=folder / f"{minutes:g}")
        yield json.loads((run.folder / "run.json").read_text())["cpu_seconds"] / 60, run.folder


def douzero(folder: Path, lengths: list[float]) -> Agents:
    command = [sys.executable, "-c", DOUZERO, *DOUZERO_FLAGS.split(), "--savedir", str(folder)]
    # Its actors are processes, which only slow each other down if each has several threads.
    trainer = psutil.Popen(
        command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stderr=subprocess.DEVNULL
    )
    saved: dict[str, float] = {}  # the CPU minutes of each checkpoint, by its number of frames
    try:
        while max(saved.values(), default=0) < max(lengths):
            time.sleep(1)
            if trainer.poll() is not None:
                sys.exit(f"DouZero's trainer stopped; its command was {command}")
            everyone = [trainer, *trainer.children(recursive=True)]
            minutes = sum(sum(each.cpu_times()[:2]) for each in everyone) / 60
            for path in folder.glob(f"douzero/{POSITIONS[1]}_weights_*.ckpt"):  # written last
                saved.setdefault(path.stem.rpartition("_")[2], minutes)
        time.sleep(1)
    finally:
        for each in [*trainer.children(recursive=True), trainer]:
            each.kill()
    nearest = (min(saved, key=lambda frames: abs(saved[frames] - each)) for each in lengths)
    for frames in dict.fromkeys(nearest):
        (agent := folder / frames).mkdir()
        for name in POSITIONS:
            (folder / "douzero" / f"{name}_weights_{frames}.ckpt").rename(agent / f"{name}.ckpt")
        yield saved[frames], agent


def points_of(agents: Agents, deals: int) -> list[list[float]]:
    """For each agent: its CPU minutes, its win rate, and that rate's interval."""
    points = []
    for minutes, folder in agents:
        result = card_agents.evaluate(folder, ENV_ID, opponent="rlcard", episodes=deals)
        points.append([minutes, result.win_rate, *(result.win_rate_interval or (0, 1))])
    return points


def draw(results: dict[str, list[list[float]]], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, points in results.items():
        minutes, rates, lows, highs = zip(*points, strict=True)
        axes.plot(minutes, rates, "o-", label=name)
        axes.fill_between(minutes, lows, highs, alpha=0.2)
    axes.set(xlabel="CPU minutes of training", ylabel="win rate", xlim=(0, None), ylim=(0, 1))
    axes.set_title("Dou Dizhu without bidding, against RLCard's rule agent")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the runs, their results and chart.png")
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 3, 17])
    parser.add_argument("--episodes", type=int, default=2000, help="deals for each point")
    arguments, results = parser.parse_args(), {}
    for name, train in {"douzero": douzero, "card-envs": ours}.items():
        path = arguments.folder / f"{name}.json"
        if not path.exists():
            agents = train(arguments.folder / name, sorted(arguments.minutes))
            path.write_text(json.dumps(points_of(agents, arguments.episodes)))
        results[name] = json.loads(path.read_text())
        for minutes, rate, low, high in results[name]:
            print(f"{name}, {minutes:.1f} CPU minutes: {rate:.3f} ({low:.3f} to {high:.3f})")
    draw(results, arguments.folder / "chart.png")


if __name__ == "__main__":
    main()
