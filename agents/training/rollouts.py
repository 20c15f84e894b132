"""What our PPO gathers as it plays, and the returns that it works out from that.

All are tensors. Those for the networks lie on the networks' device, and the rest on the games'.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor


class Offer(NamedTuple):
    """The choices of the games that have one at this step, end to end."""

    envs: Tensor
    games: Tensor
    """For each choice, its game's place in `envs`."""
    moves: Tensor
    """For each choice, a row of the actions that play it, padded with -1."""
    forced: Tensor
    """Such a row for every env, which counts where there is no choice."""
    actor_input: tuple[Tensor, ...]
    critic_input: tuple[Tensor, ...]
    stakes: Tensor | float = 1.0
    """Each game's unit of value, as a column."""
    entropy_factors: Tensor | None = None


@dataclass
class Decisions:
    """What was chosen from an offer, and what came of it."""

    envs: Tensor
    seats: Tensor
    stakes: Tensor | float
    values: Tensor
    games: Tensor
    entropy_factors: Tensor | float
    actor_input: tuple[Tensor, ...]
    critic_input: tuple[Tensor, ...]
    chosen: Tensor
    log_probabilities: Tensor
    targets: Tensor = field(init=False)
    advantages: Tensor = field(init=False)
    counted: Tensor = field(init=False)


class Step(NamedTuple):
    decisions: Decisions | None
    rewards: Tensor
    ended: Tensor
    """Where a return stops."""


def rows_where(marks: Tensor) -> Tensor:
    return marks.nonzero()[:, 0]


def best_rows(scores: Tensor, games: Tensor, count: int) -> Tensor:
    """For each of `count` games, the first row of its highest score."""
    highest = scores.new_zeros(count).scatter_reduce(0, games, scores, "amax", include_self=False)
    rows = torch.arange(len(games), device=games.device)
    rows.masked_fill_(scores < highest[games], len(games))  # so that a game of NaNs has a row too
    return games.new_zeros(count).scatter_reduce(0, games, rows, "amin", include_self=False)


def judge(rollout: list[Step], gamma: float, decay: float) -> list[Decisions]:
    """Work back through each game's decisions, of all seats, to their λ-returns."""
    returns = torch.zeros_like(rollout[-1].rewards)
    # A game's last decision in the rollout has no sequel, and only lends its value.
    has_sequel = torch.zeros_like(rollout[-1].ended)
    judged = []
    for step in reversed(rollout):
        returns = step.rewards + gamma * returns * ~step.ended[:, None]
        has_sequel |= step.ended
        if (made := step.decisions) is None:
            continue
        counted = has_sequel[made.envs]
        targets = torch.where(counted[:, None], returns[made.envs], made.values)
        gains = ((targets - made.values) / made.stakes).gather(1, made.seats[:, None])[:, 0]
        made.targets, made.advantages, made.counted = (
            each.to(made.games.device) for each in (targets / made.stakes, gains, counted)
        )
        returns[made.envs] = decay * targets + (1 - decay) * made.values
        has_sequel.index_fill_(0, made.envs, True)
        if step is not rollout[-1]:
            judged.append(made)
    return judged
