"""The network of `network.py` in floats, as `tuning.py` trains it."""

import numpy as np
import torch
from torch import nn

from card_agents.players.policy import Weights
from card_envs.spider import rules

from .features import FEATURES, FOOT, HEAD, LAST_RANK, RANKS, SPAN, UNSEEN, tidiness
from .network import (
    FINISH,
    FLOORS,
    GENERAL_UNITS,
    HEADS,
    LINEAR_UNITS,
    UNITS,
    UNITS_A_RANK,
    WATCHED_RANKS,
)

WEIGHT_DECAY = 0.1
RANKS_IN_VIEW = 4  # a rank's units see from one below it to two above


def rank_ties() -> tuple[np.ndarray, np.ndarray]:
    """The units of all ranks share weights, so that what is learned of one rank holds for each.

    Gives the number of the shared weight for each feature and watched rank, with 0 for none, and
    whether each such weight belongs to a feature that names a rank.
    """
    ranks, kinds = np.full(FEATURES.size, -1), np.arange(FEATURES.size)
    for field in FEATURES.fields.values():
        if field.start in (LAST_RANK, HEAD, FOOT, UNSEEN):
            ranks[field] = np.arange(field.stop - field.start) % RANKS
            kinds[field] -= ranks[field]
    head_ranks = np.repeat(np.arange(RANKS), np.arange(1, RANKS + 1))
    spans = slice(SPAN, SPAN + len(head_ranks))
    ranks[spans], kinds[spans] = head_ranks, SPAN
    named = ranks >= 0
    offsets = named[:, None] * (ranks[:, None] + 1 - np.arange(WATCHED_RANKS))
    in_view = (offsets >= 0) & (offsets < RANKS_IN_VIEW)
    return in_view * (1 + kinds[:, None] + offsets), np.append(False, named)


def first_weights(seed: int = 0) -> Weights:
    rng, (ties, named) = np.random.default_rng(seed), rank_ties()
    features = rng.normal(0, 0.01, (FEATURES.size, UNITS))
    features[:, :LINEAR_UNITS] = 0
    features[:, 0] = tidiness()
    tied = rng.normal(0, 0.25, (len(named), UNITS_A_RANK)) * named[:, None]
    features[:, GENERAL_UNITS:] = tied[ties].reshape(FEATURES.size, -1)
    outputs = np.zeros((HEADS, rules.DEALS + 1, UNITS))
    outputs[:FINISH, :, :GENERAL_UNITS] = rng.normal(0, 0.05, GENERAL_UNITS)
    outputs[:FINISH, :, 1] = 0.5
    outputs[:, :, 0] = 1
    biases = np.zeros((HEADS, rules.DEALS + 1))
    biases[:FINISH] = np.linspace(5, 17, rules.DEALS + 1)  # about what the tidiness is below zero
    return {"features": features, "outputs": outputs, "biases": biases}


class Learner(nn.Module):
    """Its output weights are a shared part and small differences from it.

    Each part is stored divided by its pace, which under Adam sets how fast it learns.
    """

    FEATURE_PACE, HEAD_PACE, STAGE_PACE, BIAS_PACE = 0.5, 0.5, 0.3, 5.0
    NAMED_PACE, UNNAMED_PACE = 4.0, 0.15  # a unit meets few features of its rank, and many others

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        first = {name: torch.tensor(each).float() for name, each in weights.items()}
        features = first["features"]
        self.features = nn.Parameter(features[:, 1:GENERAL_UNITS] / self.FEATURE_PACE)
        self.ties, named = map(torch.from_numpy, rank_ties())
        self.paces = torch.where(named, self.NAMED_PACE, self.UNNAMED_PACE)[:, None]
        tied = torch.zeros(len(named), UNITS_A_RANK)
        tied[self.ties] = features[:, GENERAL_UNITS:].unflatten(1, (WATCHED_RANKS, UNITS_A_RANK))
        self.tied = nn.Parameter(tied / self.paces)
        self.paces[0] = 0
        outputs = first["outputs"][:FINISH, :, : GENERAL_UNITS + UNITS_A_RANK]
        shared, by_head = outputs.mean((0, 1)), outputs.mean(1, keepdim=True)
        self.shared = nn.Parameter(shared)
        self.by_head = nn.Parameter((by_head - shared) / self.HEAD_PACE)
        self.by_stage = nn.Parameter((outputs - by_head) / self.STAGE_PACE)
        self.biases = nn.Parameter(first["biases"][:FINISH] / self.BIAS_PACE)
        self.floors = torch.tensor(FLOORS).float()
        self.tidiness = features[:, :1]
        self.last_outputs, self.last_biases = first["outputs"][FINISH:], first["biases"][FINISH:]
        for name in ("ties", "paces", "floors", "tidiness", "last_outputs", "last_biases"):
            self.register_buffer(name, vars(self).pop(name))

    def parts(self) -> dict[str, torch.Tensor]:
        """The unit of tidiness, and the head that reads nothing else, stay as they were."""
        outputs = self.shared + self.by_head * self.HEAD_PACE + self.by_stage * self.STAGE_PACE
        general, by_rank = outputs.split([GENERAL_UNITS, UNITS_A_RANK], dim=-1)
        outputs = torch.cat([general, by_rank.repeat(1, 1, WATCHED_RANKS)], dim=-1)
        tied = (self.tied * self.paces).index_select(0, self.ties.flatten()).view(FEATURES.size, -1)
        features = self.tidiness, self.features * self.FEATURE_PACE, tied
        return {
            "features": torch.cat(features, dim=1),
            "outputs": torch.cat([outputs, self.last_outputs]),
            "biases": torch.cat([self.biases * self.BIAS_PACE, self.last_biases]),
        }

    def forward(self, goals: np.ndarray) -> torch.Tensor:
        parts = self.parts()
        head, stage, counts = (
            torch.from_numpy(each.copy()).to(self.floors.device)
            for each in (goals["sight"]["head"], goals["sight"]["deals_left"], goals["counts"])
        )
        head, stage, units = head.long(), stage.long(), counts.float() @ parts["features"]
        logits = (torch.maximum(units, self.floors) * parts["outputs"][head, stage]).sum(dim=1)
        return logits + parts["biases"][head, stage]

    def weights(self) -> Weights:
        return {name: each.detach().cpu().numpy() for name, each in self.parts().items()}

    def optimizer(self) -> torch.optim.Optimizer:
        decaying = [self.features, self.tied, self.by_head, self.by_stage]
        groups = [
            {"params": decaying, "weight_decay": WEIGHT_DECAY},
            {"params": [self.shared, self.biases], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, fused=True)
