"""PPO's rollout storage, and generalized advantage estimation (GAE; Schulman and others, 2016).

Unlike the usual GAE, ours keeps a value and a return for every seat. It runs back through the
decisions of all seats, and credits each decision with the advantage of the seat that made it. A
forced move is not a decision: `gamma` applies at every env step, but `gae_lambda` only at
decisions. A truncated game is not bootstrapped.

Tensors that the loss reads are on the networks' device, and the others on the games' device.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor


class Candidates(NamedTuple):
    """The candidate moves of all envs at one step, concatenated."""

    envs: Tensor
    """The envs that have a decision to make."""
    games: Tensor
    """For each candidate, the index of its env in `envs`."""
    moves: Tensor
    """For each candidate, a row of the actions that play it, padded with -1."""
    forced: Tensor
    """Such a row for every env. An env that has no decision to make plays it."""
    actor_input: tuple[Tensor, ...]
    critic_input: tuple[Tensor, ...]
    value_scales: Tensor | float = 1.0
    """A column with the unit in which each of `envs` measures its values and advantages."""
    entropy_factors: Tensor | None = None
    """For each of `envs`, a factor on the entropy coefficient."""


@dataclass
class Samples:
    """The training samples of one step: one for each env that made a decision."""

    envs: Tensor
    seats: Tensor
    value_scales: Tensor | float
    values: Tensor
    """By env and seat, in units of reward."""
    games: Tensor
    """For each candidate, the index of its env in `envs`."""
    entropy_factors: Tensor | float
    """For each candidate, the factor of its env."""
    actor_input: tuple[Tensor, ...]
    critic_input: tuple[Tensor, ...]
    chosen: Tensor
    """For each env, the index of the candidate that it played."""
    log_probabilities: Tensor
    targets: Tensor = field(init=False)
    """The λ-returns by env and seat, in units of `value_scales`."""
    advantages: Tensor = field(init=False)
    has_target: Tensor = field(init=False)
    """False where the rollout holds neither the end of the game nor a later decision of it."""


class RolloutStep(NamedTuple):
    samples: Samples | None
    rewards: Tensor
    """By env and seat."""
    ended: Tensor
    """The envs whose episode ended at this step."""


def rows_where(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


def argmax_by_game(scores: Tensor, games: Tensor, count: int) -> Tensor:
    """For each of `count` games, the first row of its highest score."""
    highest = scores.new_zeros(count).scatter_reduce(0, games, scores, "amax", include_self=False)
    rows = torch.arange(len(games), device=games.device)
    rows.masked_fill_(scores < highest[games], len(games))  # so that a game of NaNs has a row too
    return games.new_zeros(count).scatter_reduce(0, games, rows, "amin", include_self=False)


def compute_gae(rollout: list[RolloutStep], gamma: float, gae_lambda: float) -> list[Samples]:
    """Fill in targets and advantages, and return the samples of all steps but the last.

    A game's last decision in the rollout only supplies the value to bootstrap from.
    """
    returns = torch.zeros_like(rollout[-1].rewards)
    has_return = torch.zeros_like(rollout[-1].ended)
    buffer = []
    for step in reversed(rollout):
        returns = step.rewards + gamma * returns * ~step.ended[:, None]
        has_return |= step.ended
        if (samples := step.samples) is None:
            continue
        envs, values, scales = samples.envs, samples.values, samples.value_scales
        has_target = has_return[envs]
        targets = torch.where(has_target[:, None], returns[envs], values)
        advantages = ((targets - values) / scales).gather(1, samples.seats[:, None])[:, 0]
        samples.targets, samples.advantages, samples.has_target = (
            each.to(samples.games.device) for each in (targets / scales, advantages, has_target)
        )
        returns[envs] = gae_lambda * targets + (1 - gae_lambda) * values
        has_return.index_fill_(0, envs, True)
        if step is not rollout[-1]:
            buffer.append(samples)
    return buffer
