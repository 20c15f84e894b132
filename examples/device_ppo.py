"""Masked PPO with games and network on one device, as Dou Dizhu's landlord against random peasants.

python examples/device_ppo.py [--device cpu|cuda] [--envs N] [--updates N]

On a GPU, try `--envs 16384`. Nothing comes back to the host until the last line.
"""

import argparse
from typing import Any

import gymnasium
import torch
from torch import Tensor, nn

ROLLOUT, MINIBATCHES, EPOCHS, LAMBDA, CLIP = 16, 8, 4, 0.9, 0.2


def judge(net: nn.Module, seen: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of each action, and the value."""
    output = net(seen)
    return output[:, 1:].masked_fill(masks == 0, -1e9).log_softmax(dim=1), output[:, 0]


@torch.no_grad()
def play(envs: Any, net: nn.Module, seen: Tensor, masks: Tensor) -> tuple[list[Tensor], ...]:
    """The columns of a rollout, its rewards and ends, and where the next one starts."""
    steps = []
    for _ in range(ROLLOUT):
        log_probs, value = judge(net, seen, masks)
        action = (log_probs - torch.empty_like(log_probs).exponential_().log()).argmax(1, True)
        next_seen, reward, terminated, truncated, info = envs.step(action[:, 0])
        log_prob = log_probs.gather(1, action)[:, 0]
        steps.append((seen, masks, action, log_prob, value, reward, terminated | truncated))
        seen, masks = next_seen, info["action_mask"]
    *columns, values, rewards, ends = map(torch.stack, zip(*steps, strict=True))
    advantages, running, next_value = torch.zeros_like(values), 0.0, net(seen)[:, 0]
    for t in reversed(range(ROLLOUT)):
        running = rewards[t] - values[t] + ~ends[t] * (next_value + LAMBDA * running)
        advantages[t], next_value = running, values[t]
    columns += [advantages, advantages + values]
    return [each.flatten(0, 1) for each in columns], [rewards, ends], [seen, masks]


def learn(net: nn.Module, optimizer: torch.optim.Optimizer, columns: list[Tensor]) -> None:
    for _ in range(EPOCHS):
        order = torch.randperm(len(columns[0]), device=columns[0].device)
        for batch in order.chunk(MINIBATCHES):
            seen, masks, action, old_log_prob, advantage, target = (c[batch] for c in columns)
            log_probs, value = judge(net, seen, masks)
            ratio = (log_probs.gather(1, action)[:, 0] - old_log_prob).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            optimizer.zero_grad()
            (0.1 * (value - target).square() - gain).mean().backward()
            optimizer.step()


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
    size, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    net = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, 1 + actions))
    optimizer = torch.optim.Adam(net.to(arguments.device).parameters(), 3e-3)
    seen, info = envs.reset(seed=1_000_000)
    now, totals = [seen, info["action_mask"]], []
    for _ in range(arguments.updates):
        columns, (rewards, ends), now = play(envs, net, *now)
        learn(net, optimizer, columns)
        totals.append(torch.stack([rewards.sum(), ends.sum()]))
    before, after = (torch.div(*torch.stack(part).sum(0)) for part in (totals[:3], totals[-3:]))
    print(f"mean reward: {before:+.3f} before, {after:+.3f} after")


if __name__ == "__main__":
    main()
