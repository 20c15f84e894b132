"""Masked PPO with games and network on one device, as Dou Dizhu's landlord against random peasants.

python examples/device_ppo.py [--device cpu|cuda] [--envs N] [--updates N]

On a GPU, try `--envs 16384`. Only the episode statistics come back to the host, once an update.
"""

import argparse
from typing import Any

import gymnasium
import torch
from torch import Tensor, nn

from card_envs.tensors import RecordEpisodeStatistics

ROLLOUT, MINIBATCHES, EPOCHS, GAE_LAMBDA, CLIP = 16, 8, 4, 0.9, 0.2


def evaluate(net: nn.Module, obs: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of each action, and the value."""
    output = net(obs)
    return output[:, 1:].masked_fill(masks == 0, -1e9).log_softmax(dim=1), output[:, 0]


@torch.no_grad()
def collect(envs: Any, net: nn.Module, obs: Tensor, masks: Tensor) -> tuple[list[Tensor], ...]:
    """A rollout as flat columns, with advantages by GAE, and the state that it ends in."""
    steps = []
    for _ in range(ROLLOUT):
        log_probs, value = evaluate(net, obs, masks)
        # The Gumbel-max trick samples an action from the policy.
        action = (log_probs - torch.empty_like(log_probs).exponential_().log()).argmax(1, True)
        next_obs, reward, terminated, truncated, info = envs.step(action[:, 0])
        log_prob = log_probs.gather(1, action)[:, 0]
        steps.append((obs, masks, action, log_prob, value, reward, terminated | truncated))
        obs, masks = next_obs, info["action_mask"]
    *columns, values, rewards, ends = map(torch.stack, zip(*steps, strict=True))
    advantages, gae, next_value = torch.zeros_like(values), 0.0, net(obs)[:, 0]
    for t in reversed(range(ROLLOUT)):
        gae = rewards[t] - values[t] + ~ends[t] * (next_value + GAE_LAMBDA * gae)
        advantages[t], next_value = gae, values[t]
    columns += [advantages, advantages + values]
    return [each.flatten(0, 1) for each in columns], [obs, masks]


def learn(net: nn.Module, optimizer: torch.optim.Optimizer, columns: list[Tensor]) -> None:
    for _ in range(EPOCHS):
        order = torch.randperm(len(columns[0]), device=columns[0].device)
        for batch in order.chunk(MINIBATCHES):
            obs, masks, action, old_log_prob, advantage, target = (c[batch] for c in columns)
            log_probs, value = evaluate(net, obs, masks)
            ratio = (log_probs.gather(1, action)[:, 0] - old_log_prob).exp()
            objective = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            optimizer.zero_grad()
            (0.1 * (value - target).square() - objective).mean().backward()
            optimizer.step()


def mean_return(log: list[dict[str, float]]) -> float:
    total = sum(each["episodes"] * each["mean_return"] for each in log if each["episodes"])
    return total / (sum(each["episodes"] for each in log) or float("nan"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--envs", type=int, default=256)
    parser.add_argument("--updates", type=int, default=30)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    envs: Any = gymnasium.make_vec(
        "card_envs:DouDizhuNoBidding-v0",
        arguments.envs,
        device=arguments.device,
        autoreset_mode="same_step",
        seat=0,
        opponent="random",
    )
    envs = RecordEpisodeStatistics(envs)
    size, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    net = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, 1 + actions))
    optimizer = torch.optim.Adam(net.to(arguments.device).parameters(), 3e-3)
    obs, info = envs.reset(seed=1_000_000)
    state, log = [obs, info["action_mask"]], []
    for _ in range(arguments.updates):
        columns, state = collect(envs, net, *state)
        learn(net, optimizer, columns)
        log.append(envs.pop_statistics())
    before, after = mean_return(log[:3]), mean_return(log[-3:])
    print(f"mean reward: {before:+.3f} before, {after:+.3f} after")


if __name__ == "__main__":
    main()
