"""Timed runs of our envs.

A run plays uniformly among the legal actions. Called with `choosing=False` it replays the same
games from a list instead, so that the clock sees the env alone.
"""

import copy
import random
import re
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numba
import numpy as np
import psutil

_BLOCK = 32
_BOOL = np.dtype(bool)  # NumPy finds the true ones of booleans several times as fast as of int8


class Work(NamedTuple):
    steps: int
    """Decisions of a player. A step that only resets is not one."""
    games: int
    seconds: float


Run = Callable[[bool], Work]


@numba.njit
def _count(mask: np.ndarray, start: int, stop: int) -> int:
    total = np.int16(0)
    for action in range(np.uint64(start), np.uint64(stop)):
        total = np.int16(total + mask[action])
    return int(total)


@numba.njit
def _pick(masks: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    actions, size = np.empty(len(masks), np.int64), masks.shape[1]
    for row, mask in enumerate(masks):
        to_skip, action = int(fractions[row] * _count(mask, 0, size)), 0
        while action + _BLOCK < size and to_skip >= _count(mask, action, action + _BLOCK):
            to_skip -= _count(mask, action, action + _BLOCK)
            action += _BLOCK
        while to_skip >= mask[action]:
            to_skip -= mask[action]
            action += 1
        actions[row] = action
    return actions


def random_legal(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if masks.shape[1] == 2:  # both are legal, as in Blackjack, so choose as its runs do
        return rng.integers(2, size=len(masks))
    return _pick(masks, rng.random(len(masks)))


def _seating(env_id: str) -> dict[str, Any]:
    """The peers of Dou Dizhu and of poker leave every seat to the caller, so ours does too."""
    return {"opponent": None} if re.search("DouDizhu|Kuhn|Leduc", env_id) else {}


def _make_batch(env_id: str, envs: int, **options: Any) -> Any:
    return gymnasium.make_vec(f"card_envs:{env_id}", envs, **_seating(env_id), **options)


def single(env_id: str, steps: int, **options: Any) -> Run:
    """One env from `gymnasium.make`, wrappers and resets included. Blackjack-v1 runs here too."""
    env: Any = gymnasium.make(env_id, **_seating(env_id) | options)
    plan, masked = [0] * steps, env.action_space.n > 2

    def run(choosing: bool) -> Work:
        draw, games = random.Random(0).random, 0
        _, info = env.reset(seed=0)
        start = time.process_time()
        for step in range(steps):
            if choosing:
                if masked:
                    legal = info["action_mask"].view(_BOOL).nonzero()[0]
                    plan[step] = legal.item(int(draw() * len(legal)))
                else:
                    plan[step] = int(draw() * 2)
            _, _, terminated, truncated, info = env.step(plan[step])
            if terminated or truncated:
                _, info = env.reset()
                games += 1
        return Work(steps, games, time.process_time() - start)

    run(True)
    return run


def playouts(env_id: str, games: int) -> Run:
    """From a game's first decision. They choose their own actions, so there is no replay."""
    env: Any = gymnasium.make(env_id, **_seating(env_id)).unwrapped
    env.reset(seed=0)

    def run(choosing: bool) -> Work:
        start = time.process_time()
        env.playouts(games, seed=0)
        return Work(0, games, time.process_time() - start)

    run(True)
    return run


def writing_alone(env_id: str, envs: int, calls: int) -> Run:
    """Gets each step's arrays as the env does, writes every byte once, and plays no game."""
    blank_report = _make_batch(env_id, envs).batch.blank_report

    def run(choosing: bool) -> Work:
        start = time.process_time()
        for _ in range(calls):
            arrays = blank_report()  # the last step's are still held
            for each in arrays:
                each.view(np.uint8).fill(0)
        return Work(envs * calls, 0, time.process_time() - start)

    run(True)
    return run


def batch(
    env_id: str,
    envs: int,
    calls: int,
    threads: int = 1,
    clock: Callable[[], float] = time.process_time,
    autoreset_mode: str = "next_step",
) -> Run:
    dealt = _make_batch(env_id, envs, threads=threads, autoreset_mode=autoreset_mode)
    _, first_info = dealt.reset(seed=0)
    plan: list[Any] = [None] * calls

    def run(choosing: bool) -> Work:
        env, info, rng, ends = copy.deepcopy(dealt), first_info, np.random.default_rng(0), []
        start = clock()
        for call in range(calls):
            if choosing:
                plan[call] = random_legal(info["action_mask"], rng)
            _, _, terminated, truncated, info = env.step(plan[call])
            ends.append(terminated | truncated)
        seconds = clock() - start
        env.close()
        work = work_of_batch(ends, seconds)
        return work._replace(steps=envs * calls) if autoreset_mode == "same_step" else work

    run(True)
    return run


def work_of_batch(ends: list[np.ndarray], seconds: float) -> Work:
    """For a batch in which the step after a game's end only resets."""
    return Work(np.size(ends) - int(np.sum(ends[:-1])), int(np.sum(ends)), seconds)


def peak_bytes(env_id: str, envs: int) -> int:
    """The most that making and stepping a batch allocates. The compiled step allocates nothing."""
    tracemalloc.start()
    env, rng = _make_batch(env_id, envs), np.random.default_rng(0)
    result = env.reset(seed=0)
    for _ in range(3):
        result = env.step(random_legal(result[-1]["action_mask"], rng))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def resident_bytes_over(env_id: str, steps: int, envs: int) -> list[int]:
    """The process's resident memory after each tenth of `steps`."""
    env, rng, sizes = _make_batch(env_id, envs), np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    for _ in range(10):
        for _ in range(-(-steps // (10 * envs))):
            info = env.step(random_legal(info["action_mask"], rng))[-1]
        sizes.append(psutil.Process().memory_info().rss)
    return sizes
