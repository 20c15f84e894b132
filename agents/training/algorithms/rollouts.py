"""PPO's rollout storage, and generalized advantage estimation (GAE; Schulman and others, 2016).

Unlike the usual GAE, ours keeps a value and a return for every seat. It runs back through the
decisions of all seats, and credits each decision with the advantage of the seat that made it. A
forced move is not a decision: `gamma` applies at every env step, but `gae_lambda` only at
decisions. A truncated game is not bootstrapped.

Tensors that the loss reads are on the networks' device, and the others on the games' device.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from card_envs.jit.arrays import count_up, parts_of, starts_of


class Inputs(NamedTuple):
    """What the networks read of some decisions. The candidate moves are in the games' order."""

    positions: Tensor
    """The actor's features of each game. If it reads none, any tensor with a row for each."""
    moves: Tensor
    """The actor's features of each candidate."""
    games: Tensor
    """The game of each candidate."""
    critic: tuple[Tensor, ...]
    """The critic's arguments, with a row for each game."""

    def map(self, change: Callable[[Tensor], Tensor]) -> "Inputs":
        positions, moves, games, *critic = map(change, (*self[:-1], *self.critic))
        return Inputs(positions, moves, games, tuple(critic))


class Candidates(NamedTuple):
    """The candidate moves of all envs at one step, concatenated."""

    envs: Tensor
    """The envs that have a decision to make, which are the games of `inputs`."""
    inputs: Inputs
    actions: Tensor
    """For each candidate, a row of the actions that play it, padded with -1."""
    forced: Tensor
    """Such a row for every env. An env that has no decision to make plays it."""
    value_scales: Tensor | float = 1.0
    """A column with the unit in which each of `envs` measures its values and advantages."""
    entropy_factors: Tensor | float = 1.0
    """For each of `envs`, a factor on the entropy coefficient."""


class Samples(NamedTuple):
    """The decisions of one step: one for each env that had a choice."""

    envs: Tensor
    seats: Tensor
    value_scales: Tensor | float
    values: Tensor
    """By env and seat, in units of reward."""
    inputs: Inputs
    chosen: Tensor
    """For each env, the index of the candidate that it played."""
    log_probabilities: Tensor
    entropy_factors: Tensor


class Experience(NamedTuple):
    """What the loss reads, with a row for each decision."""

    inputs: Inputs
    chosen: Tensor
    log_probabilities: Tensor
    entropy_factors: Tensor
    advantages: Tensor
    targets: Tensor
    """The λ-returns by seat, in units of `value_scales`."""
    has_target: Tensor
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


def log_softmax_by_game(scores: Tensor, games: Tensor, count: int) -> Tensor:
    zeros = scores.new_zeros(count)
    highest = zeros.scatter_reduce(0, games, scores.detach(), "amax", include_self=False)
    scores = scores - highest[games]
    totals = zeros.index_add(0, games, scores.exp())
    return scores - totals.log().index_select(0, games)


def compute_gae(rollout: list[RolloutStep], gamma: float, gae_lambda: float) -> list[Experience]:
    """The decisions of each step but the last, with their advantages and targets.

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
        returns[envs] = gae_lambda * targets + (1 - gae_lambda) * values
        has_return.index_fill_(0, envs, True)
        if step is not rollout[-1]:
            played = samples.chosen, samples.log_probabilities, samples.entropy_factors
            found = advantages, targets / scales, has_target
            device = samples.chosen.device
            buffer.append(Experience(samples.inputs, *played, *(each.to(device) for each in found)))
    return buffer


def joined(batches: list[Experience]) -> Experience:
    parts, games, moves = [], 0, 0
    for inputs, chosen, *rest in batches:
        shifted = inputs.games + games, chosen + moves
        parts.append((inputs.positions, inputs.moves, *shifted, *rest, *inputs.critic))
        games, moves = games + len(chosen), moves + len(inputs.games)
    positions, features, owners, *columns = map(torch.cat, zip(*parts, strict=True))
    own = len(Experience._fields) - 1
    return Experience(Inputs(positions, features, owners, tuple(columns[own:])), *columns[:own])


def rows_above_quantile(advantages: Tensor, quantile: float) -> Tensor:
    """Advantage filtering. At least one decision is kept."""
    count = max(round((1 - quantile) * len(advantages)), 1)
    return advantages.abs().topk(count, sorted=False).indices


def minibatches(batch: Experience, rows: Tensor, count: int) -> Iterator[Experience]:
    """The decisions in `rows`, in `count` parts."""
    inputs = batch.inputs
    all_counts = inputs.games.bincount()
    all_starts = starts_of(all_counts)
    for part in rows.tensor_split(count):
        counts = all_counts[part]
        starts = starts_of(counts)
        games = parts_of(counts, int(starts[-1]))
        shifts = all_starts[part] - starts[:-1]
        moves = inputs.moves.index_select(0, count_up(games, len(games)) + shifts[games])
        positions, *critic = (
            each.index_select(0, part) for each in (inputs.positions, *inputs.critic)
        )
        chosen, *rest = (each[part] for each in batch[1:])
        yield Experience(Inputs(positions, moves, games, tuple(critic)), chosen - shifts, *rest)
