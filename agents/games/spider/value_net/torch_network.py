"""The value network in torch, for training. The checkpoint stores it under its attributes' names.

It has a forward pass of its own, since gradients need floats and the search must run without torch.
"""

import numpy as np
import torch
from torch import nn

from card_agents.players.policy import Weights
from card_envs.spider import rules

from . import features as fields
from . import network
from .features import FEATURES, RANKS, SPAN, heuristic_weights
from .network import GENERAL_UNITS, HEADS, LEARNED_HEADS, UNITS, UNITS_PER_RANK, WATCHED_RANKS

WEIGHT_DECAY = 0.1
RANKS_IN_VIEW = 4  # a rank's units see from one below it to two above


def rank_ties() -> tuple[np.ndarray, np.ndarray]:
    """Weight tying: the units of all ranks share weights, as in a convolution over the ranks.

    Returns the shared weight's index for each feature and watched rank, or 0 for none, and for
    each shared weight whether its feature names a rank.
    """
    ranks, kinds = np.full(FEATURES.size, -1), np.arange(FEATURES.size)
    for field in FEATURES.fields.values():
        if field.start in (fields.LAST_RANK, fields.HIGH_RANK, fields.LOW_RANK, fields.UNSEEN):
            ranks[field] = np.arange(field.stop - field.start) % RANKS
            kinds[field] -= ranks[field]
    high_ranks = np.repeat(np.arange(RANKS), np.arange(1, RANKS + 1))
    spans = slice(SPAN, SPAN + len(high_ranks))
    ranks[spans], kinds[spans] = high_ranks, SPAN
    named = ranks >= 0
    offsets = named[:, None] * (ranks[:, None] + 1 - np.arange(WATCHED_RANKS))
    in_view = (offsets >= 0) & (offsets < RANKS_IN_VIEW)
    return in_view * (1 + kinds[:, None] + offsets), np.append(False, named)


def initial_weights(seed: int = 0) -> Weights:
    rng, (ties, named) = np.random.default_rng(seed), rank_ties()
    features = rng.normal(0, 0.01, (FEATURES.size, UNITS))
    features[:, : network.LINEAR_UNITS] = 0
    features[:, 0] = heuristic_weights()
    tied = rng.normal(0, 0.25, (len(named), UNITS_PER_RANK)) * named[:, None]
    features[:, GENERAL_UNITS:] = tied[ties].reshape(FEATURES.size, -1)
    outputs = np.zeros((HEADS, rules.DEALS + 1, UNITS))
    outputs[:LEARNED_HEADS, :, :GENERAL_UNITS] = rng.normal(0, 0.05, GENERAL_UNITS)
    outputs[:LEARNED_HEADS, :, 1] = 0.5
    outputs[:, :, 0] = 1
    biases = np.zeros((HEADS, rules.DEALS + 1))
    biases[:LEARNED_HEADS] = np.linspace(5, 17, rules.DEALS + 1)  # offsets the heuristic
    return {"features": features, "outputs": outputs, "biases": biases}


class TorchValueNetwork(nn.Module):
    """Its output weights are a shared part, plus offsets by head and by stage (the deals left).

    Each parameter is stored divided by a `RATE`, which under Adam multiplies its learning rate.
    """

    FEATURE_RATE, HEAD_RATE, STAGE_RATE, BIAS_RATE = 0.5, 0.5, 0.3, 5.0
    NAMED_RATE, UNNAMED_RATE = 4.0, 0.15  # a unit meets few features of its rank, and many others

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        initial = {name: torch.tensor(each).float() for name, each in weights.items()}
        features = initial["features"]
        self.features = nn.Parameter(features[:, 1:GENERAL_UNITS] / self.FEATURE_RATE)
        self.ties, named = map(torch.from_numpy, rank_ties())
        self.paces = torch.where(named, self.NAMED_RATE, self.UNNAMED_RATE)[:, None]
        tied = torch.zeros(len(named), UNITS_PER_RANK)
        tied[self.ties] = features[:, GENERAL_UNITS:].unflatten(1, (WATCHED_RANKS, UNITS_PER_RANK))
        self.tied = nn.Parameter(tied / self.paces)
        self.paces[0] = 0
        outputs = initial["outputs"][:LEARNED_HEADS, :, : GENERAL_UNITS + UNITS_PER_RANK]
        shared, by_head = outputs.mean((0, 1)), outputs.mean(1, keepdim=True)
        self.shared = nn.Parameter(shared)
        self.by_head = nn.Parameter((by_head - shared) / self.HEAD_RATE)
        self.by_stage = nn.Parameter((outputs - by_head) / self.STAGE_RATE)
        self.biases = nn.Parameter(initial["biases"][:LEARNED_HEADS] / self.BIAS_RATE)
        self.floors = torch.tensor(network.FLOORS).float()
        self.tidiness = features[:, :1]
        self.last_outputs = initial["outputs"][LEARNED_HEADS:]
        self.last_biases = initial["biases"][LEARNED_HEADS:]
        for name in ("ties", "paces", "floors", "tidiness", "last_outputs", "last_biases"):
            self.register_buffer(name, vars(self).pop(name))

    def parts(self) -> dict[str, torch.Tensor]:
        """The tensors of `Net`. The heuristic's unit (`tidiness`) and the last head are frozen."""
        outputs = self.shared + self.by_head * self.HEAD_RATE + self.by_stage * self.STAGE_RATE
        general, by_rank = outputs.split([GENERAL_UNITS, UNITS_PER_RANK], dim=-1)
        outputs = torch.cat([general, by_rank.repeat(1, 1, WATCHED_RANKS)], dim=-1)
        tied = (self.tied * self.paces).index_select(0, self.ties.flatten()).view(FEATURES.size, -1)
        features = self.tidiness, self.features * self.FEATURE_RATE, tied
        return {
            "features": torch.cat(features, dim=1),
            "outputs": torch.cat([outputs, self.last_outputs]),
            "biases": torch.cat([self.biases * self.BIAS_RATE, self.last_biases]),
        }

    def forward(self, examples: np.ndarray) -> torch.Tensor:
        parts = self.parts()
        goals = examples["goal"]
        head, stage, counts = (
            torch.from_numpy(each.copy()).to(self.floors.device)
            for each in (goals["head"], goals["deals_left"], examples["counts"])
        )
        rows, units = head.long() * (rules.DEALS + 1) + stage, counts.float() @ parts["features"]
        # With threads, the gradient of plain indexing is summed in no fixed order.
        outputs = parts["outputs"].flatten(0, 1).index_select(0, rows)
        logits = (torch.maximum(units, self.floors) * outputs).sum(dim=1)
        return logits + parts["biases"].flatten().index_select(0, rows)

    def weights(self) -> Weights:
        return {name: each.detach().cpu().numpy() for name, each in self.parts().items()}

    def optimizer(self) -> torch.optim.Optimizer:
        decaying = [self.features, self.tied, self.by_head, self.by_stage]
        groups = [
            {"params": decaying, "weight_decay": WEIGHT_DECAY},
            {"params": [self.shared, self.biases], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, fused=True)
