"""Times the calls that users make most, here and in another release, for `speed.py`.

Both sides run this file, and take turns at the same calls on the same games.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import card_agents

ENVS = 1024
TEN, DOU_DIZHU = "TenAndHalf-v0", "DouDizhu-v0"
Timed = Callable[[], Any]


def _plan(env: Any, steps: int) -> list[np.ndarray]:
    """Random legal actions for a vector env, from seed 0."""
    rng, info, plan = np.random.default_rng(0), env.reset(seed=0)[1], []
    for _ in range(steps):
        plan.append((info["action_mask"] * (1 + rng.random(info["action_mask"].shape))).argmax(1))
        info = env.step(plan[-1])[-1]
    return plan


def vector(env_id: str, steps: int, **options: Any) -> Timed:
    env = gymnasium.make_vec(env_id, ENVS, **options)
    plan = _plan(env, steps)

    def play() -> None:
        env.reset(seed=0)
        for actions in plan:
            env.step(actions)

    return play


def vec_env(env_id: str, steps: int, **options: Any) -> Timed:
    from sb3_contrib.common.maskable.utils import get_action_masks

    env = card_agents.make_vec_env(env_id, ENVS, **options)
    plan = _plan(gymnasium.make_vec(env_id, ENVS, autoreset_mode="same_step", **options), steps)

    def play() -> None:
        env.seed(0)
        env.reset()
        for actions in plan:
            get_action_masks(env)
            env.step(actions)

    return play


class FirstMove(card_agents.MoveAgent):
    def choose_move(self, turn: Any) -> str:
        return turn.legal_moves[0]


def advice() -> Timed:
    """1,000 turns of a player who hits often, so that they lie at every depth."""
    env: Any = gymnasium.make(TEN).unwrapped
    rng, turns = random.Random(0), list[Any]()
    env.reset(seed=0)
    while len(turns) < 1000:
        turns.append(env.turn())
        if env.step(int(rng.random() < 0.7))[2]:
            env.reset()
    return lambda: [card_agents.advise(TEN, turn) for turn in turns]


def _threshold(limit: float, observation: np.ndarray, mask: np.ndarray) -> int:
    return int(observation[:23].argmax() < limit)


def tournament(count: int) -> Timed:
    agents = {f"agent {n}": partial(_threshold, 1 + n * 20 / count) for n in range(count)}
    return partial(card_agents.tournament, agents, TEN, episodes=50, workers=1)


def command(*arguments: str) -> Timed:
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            program = Path(sys.executable).with_name("card-envs")
            subprocess.run([program, *arguments], cwd=folder, check=True, capture_output=True)

    return run


PATHS: dict[str, Callable[[], Timed]] = {
    "1,000 steps of Ten and a Half × 1,024": partial(vector, TEN, 1000),
    "500 of them with `same_step`": partial(vector, TEN, 500, autoreset_mode="same_step"),
    "80 of them in `make_vec_env`, with masks": partial(vec_env, TEN, 80),
    "130 such steps of Dou Dizhu, in all seats": partial(vec_env, DOU_DIZHU, 130, opponent=None),
    "60 steps of Dou Dizhu × 1,024, against `rule`": partial(vector, DOU_DIZHU, 60),
    "`evaluate` of a `MoveAgent` in 20 of its deals": lambda: partial(
        card_agents.evaluate, FirstMove(), DOU_DIZHU, episodes=20, workers=1
    ),
    "`advise` on 1,000 turns of Ten and a Half": advice,
    "a tournament of 10 agents, or 45 pairs": partial(tournament, 10),
    "a tournament of 40 agents, or 780 pairs": partial(tournament, 40),
    "`card-envs evaluate TenAndHalf-v0`": partial(command, "evaluate", TEN),
    "`python train.py`": partial(command, "train"),
}
_MOST_ROUNDS, _ENOUGH_SECONDS = 21, 120


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def serve() -> None:
    """Answers each path's name with the CPU seconds of one round."""
    prepared = cache(lambda name: PATHS[name]())
    for line in sys.stdin:
        timed, started = prepared(line.strip()), _cpu_seconds()
        timed()
        print(json.dumps(_cpu_seconds() - started), flush=True)


def _ask(side: Any, name: str) -> float:
    print(name, file=side.stdin, flush=True)
    return json.loads(side.stdout.readline())


def beside(python: str) -> Iterator[list[str]]:
    """For each call: its CPU seconds here, and the median of how many times as fast that is."""
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with start([sys.executable, __file__]) as here, start([python, __file__]) as other:
        for name in PATHS:
            rounds = [(_ask(here, name), _ask(other, name))]  # which compiles, and does not count
            while len(rounds) <= _MOST_ROUNDS and np.sum(rounds[1:]) < _ENOUGH_SECONDS:
                rounds.append((_ask(here, name), _ask(other, name)))
            ours, theirs = np.transpose(rounds[1:])
            yield [name, f"{np.median(ours):.3g}", f"**{np.median(theirs / ours):.3g}×**"]


if __name__ == "__main__":
    serve()
