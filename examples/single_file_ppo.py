"""Masked PPO over `gymnasium.make_vec`, as Dou Dizhu's landlord against random peasants.

python examples/single_file_ppo.py [--mode vector_entry_point|sync|async] [--envs N] [--steps N]
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers.vector import ClipReward, RecordEpisodeStatistics
from torch import nn
from torch.distributions import Categorical

ENV_ID = "card_envs:DouDizhuNoBidding-v0"
ROLLOUT, BATCH, EPOCHS, LAMBDA, CLIP = 4096, 512, 4, 0.9, 0.2


def make_env(mode: str, envs: int) -> Any:
    processes = {"context": "spawn"} if mode == "async" else {}
    options = {"seat": 0, "opponent": "random", "reward": "score", "on_illegal": "raise"}
    env = gymnasium.make_vec(ENV_ID, envs, mode, processes, None, **options)
    return RecordEpisodeStatistics(ClipReward(env, -1, 1), buffer_length=400)


def judge(net: nn.Module, seen: torch.Tensor, masks: torch.Tensor) -> tuple[Any, torch.Tensor]:
    """The policy over the legal actions, and the value."""
    output = net(seen)
    return Categorical(logits=output[:, 1:].masked_fill(masks == 0, -1e9)), output[:, 0]


def train(env: Any, steps: int) -> None:
    size, actions = env.single_observation_space.shape[0], env.single_action_space.n
    net = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, 1 + actions))
    optimizer = torch.optim.Adam(net.parameters(), 3e-3)
    observation, info = env.reset(seed=1_000_000)
    resetting, means = np.zeros(env.num_envs, bool), []

    for _ in range(steps // ROLLOUT):
        rollout = []
        with torch.no_grad():
            for _ in range(ROLLOUT // env.num_envs):
                seen, masks = torch.from_numpy(observation), torch.from_numpy(info["action_mask"])
                policy, value = judge(net, seen, masks)
                action = policy.sample()
                observation, reward, terminated, truncated, info = env.step(action.numpy())
                # The step after a game's end only resets, so nothing is learned from it.
                outcome = np.stack([reward, ~terminated, ~resetting], 1).astype(np.float32)
                resetting = terminated | truncated
                step = seen, masks, action, policy.log_prob(action), value, torch.tensor(outcome)
                rollout.append(step)
            seen, masks, action, old_log_prob, value, outcomes = map(
                torch.stack, zip(*rollout, strict=True)
            )
            rewards, goes_on, counts = outcomes.unbind(-1)
            next_value = net(torch.from_numpy(observation))[:, 0]
            advantage, running = torch.zeros_like(value), torch.zeros(env.num_envs)
            for t in reversed(range(len(value))):
                error = rewards[t] + goes_on[t] * next_value - value[t]
                running = counts[t] * (error + LAMBDA * goes_on[t] * running)
                advantage[t], next_value = running, value[t]

        samples = seen, masks, action, old_log_prob, advantage, advantage + value
        columns = [column[counts == 1] for column in samples]
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(columns[0])).split(BATCH):
                seen, masks, action, old_log_prob, advantage, target = (c[batch] for c in columns)
                policy, value = judge(net, seen, masks)
                ratio = (policy.log_prob(action) - old_log_prob).exp()
                gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                optimizer.zero_grad()
                (0.1 * (value - target).square() - gain).mean().backward()
                optimizer.step()
        if env.return_queue:
            means.append(np.mean(env.return_queue))
    print(f"mean reward: {np.mean(means[:3]):+.3f} before, {means[-1]:+.3f} after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mode", default="vector_entry_point")
    parser.add_argument("--envs", type=int, default=64)
    parser.add_argument("--steps", type=int, default=50_000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    env = make_env(arguments.mode, arguments.envs)
    train(env, arguments.steps)
    env.close()


if __name__ == "__main__":
    main()
