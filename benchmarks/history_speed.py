"""How much of a vector env's speed is left when every step is followed by `action_history`.

python benchmarks/history_speed.py --lengths 16 64
"""

import argparse
import time
from typing import Any

import gymnasium
import numpy as np

import card_agents

IDS = ("DouDizhuNoBidding-v0", "SpiderSolitaire-v0", "JackFishingChoice-v0", "TenAndHalf-v0")
GAMES, STEPS, ROUNDS = 1024, 100, 30


def random_actions(env_id: str, options: dict) -> list[np.ndarray]:
    envs, agent = (
        gymnasium.make_vec(env_id, GAMES, **options),
        card_agents.make("random", env_id, seed=0),
    )
    (observations, info), actions = envs.reset(seed=0), []
    for _ in range(STEPS):
        actions.append(agent.act(observations, info["action_mask"]))
        observations, *_, info = envs.step(actions[-1])
    return actions


def seconds(env_id: str, options: dict, actions: list[np.ndarray], length: int) -> float:
    envs: Any = gymnasium.make_vec(env_id, GAMES, **options).unwrapped
    envs.reset(seed=0)
    started = time.process_time()
    for each in actions:
        if length:
            envs.action_history(length)
        envs.step(each)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lengths", type=int, nargs="+", default=[16, 64])
    lengths = [0, *parser.parse_args().lengths]
    for env_id in IDS:
        options = {} if "Spider" in env_id else {"opponent": None}
        actions = random_actions(env_id, options)
        rounds = [[seconds(env_id, options, actions, n) for n in lengths] for _ in range(ROUNDS)]
        plain, *others = np.min(rounds, axis=0)
        print(f"| `{env_id}` | " + " | ".join(f"{plain / each:.0%}" for each in others) + " |")


if __name__ == "__main__":
    main()
