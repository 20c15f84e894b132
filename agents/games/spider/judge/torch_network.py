"""The judge in torch, for training. `network.py` repeats its forward pass, without torch."""

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.games.spider.value_net.network import LOGIT
from card_agents.players.policy import Weights
from card_agents.training.muon import Muon

from .features import FIRST_COLUMN, FIRST_RANK, FIRST_SUIT, features_of
from .network import COLUMN_UNITS, POOL_SCALE, RANK_UNITS, SHAPES, SUIT_UNITS, WIDE

_WEIGHT_DECAY = 0.03


def initial_weights(seed: int = 0) -> Weights:
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(0, 0.6 / shape[0] ** 0.5, shape) for name, shape in SHAPES.items()}
    return weights | {"last": weights["last"] / 10}


class TorchJudge(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.parts = nn.ParameterDict(
            {name: nn.Parameter(torch.tensor(weights[name]).float()) for name in sorted(weights)}
        )

    def forward(self, goals: np.ndarray) -> Tensor:
        parts = self.parts
        features = torch.from_numpy(features_of(goals)).to(parts["last"].device)
        context, *groups = features.tensor_split([FIRST_COLUMN, FIRST_RANK, FIRST_SUIT], dim=1)
        *biases, wide = (context @ parts["setting"]).split(
            [COLUMN_UNITS, RANK_UNITS, SUIT_UNITS, WIDE], dim=1
        )
        pooled = []
        for name, group, bias in zip(("column", "rank", "suit"), groups, biases, strict=True):
            rows = group.unflatten(1, (-1, len(parts[name]))).contiguous()
            pooled.append((rows @ parts[name]).add_(bias[:, None]).relu_().sum(dim=1))
        wide = torch.addmm(wide, torch.cat(pooled, dim=1) * POOL_SCALE, parts["wide"]).relu_()
        narrow = torch.addmm(parts["narrow_bias"], wide, parts["narrow"]).relu_()
        return narrow @ parts["last"] + features.new_tensor(goals["value"] / LOGIT)

    def weights(self) -> Weights:
        return {name: each.detach().cpu().numpy().copy() for name, each in self.parts.items()}

    def optimizer(self) -> torch.optim.Optimizer:
        return Muon(self.parameters(), _WEIGHT_DECAY)
