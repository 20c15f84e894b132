"""Measures the envs and Dou Dizhu's training on a GPU.

    python benchmarks/gpu_speed.py [--device cuda] [--envs 1024 16384 262144] [--updates 20]

It needs the extra `cuda` or `cuda12`. With `--device cpu` it measures the tensor env on the CPU.
"""

import argparse
import statistics
import time
from typing import Any

import gymnasium
import torch

from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run

GAMES = ("TenAndHalf-v0", "SpiderSolitaire-v0", "DouDizhu-v0", "JackFishingChoice-v0")
CALLS, ROUNDS = 200, 5
LARGE_NETWORKS = {
    "position_layers": [1024, 1024, 512],
    "move_layers": [256, 192, 64],
    "critic_layers": [1024, 1024, 512],
}


def clock(device: torch.device) -> float:
    """The time after the device has finished its queued work."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def steps_per_second(env_id: str, count: int, device: torch.device) -> float:
    """Random games, replayed from a list. A step that only resets is timed and not counted."""
    seating: dict[str, Any] = {"opponent": None} if "DouDizhu" in env_id else {}
    envs: Any = gymnasium.make_vec(f"card_envs:{env_id}", count, device=device, **seating)
    info, plan, resets = envs.reset(seed=0)[1], [], 0
    for call in range(CALLS):
        plan.append(torch.multinomial(info["action_mask"].float(), 1)[:, 0])
        _, _, terminated, truncated, info = envs.step(plan[-1])
        resets += int((terminated | truncated).sum()) if call < CALLS - 1 else 0
    seconds = []
    for _ in range(ROUNDS):
        envs.reset(seed=0)
        start = clock(device)
        for actions in plan:
            envs.step(actions)
        seconds.append(clock(device) - start)
    return (CALLS * count - resets) / statistics.median(seconds)


def training_steps_per_second(envs: int, updates: int, device: torch.device) -> float:
    """Play and learning together, after an update that compiles."""
    changes = LARGE_NETWORKS | {"envs": envs, "n_steps": 24}
    recipe = make_recipe("DouDizhuNoBidding-v0", {}, "selfplay", changes=changes)
    trainer = Run(recipe, [], device=str(device)).trainer
    trainer.advance(0.0)
    start = clock(device)
    steps = sum(trainer.advance(0.0) for _ in range(updates))
    return steps / (clock(device) - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--envs", type=int, nargs="+", default=[1024, 16_384, 262_144])
    parser.add_argument("--training-envs", type=int, default=32_768)
    parser.add_argument("--updates", type=int, default=20)
    arguments = parser.parse_args()
    device = arguments.device
    try:
        for env_id in GAMES:
            for count in arguments.envs:
                rate = steps_per_second(env_id, count, device)
                print(f"{env_id} × {count:,}: {rate:,.0f} steps a second", flush=True)
        rate = training_steps_per_second(arguments.training_envs, arguments.updates, device)
    except ValueError as error:
        parser.error(str(error))
    print(f"training × {arguments.training_envs:,}: {rate:,.0f} steps a second")


if __name__ == "__main__":
    main()
