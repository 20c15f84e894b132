"""The judge of `network.py` in torch."""

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.games.spider.value_net.network import ONE
from card_agents.players.policy import Weights
from card_agents.training.muon import Muon

from .facts import FIRST_COLUMN, FIRST_RANK, FIRST_SUIT, facts_of
from .network import COLUMN_UNITS, RANK_UNITS, SHAPES, SUIT_UNITS, SUM_SCALE, WIDE

_WEIGHT_DECAY = 0.03


def first_weights(seed: int = 0) -> Weights:
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(0, 0.6 / shape[0] ** 0.5, shape) for name, shape in SHAPES.items()}
    return weights | {"last": weights["last"] / 10}


class Learner(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.parts = nn.ParameterDict(
            {name: nn.Parameter(torch.tensor(weights[name]).float()) for name in sorted(weights)}
        )

    def forward(self, sights: np.ndarray) -> Tensor:
        parts = self.parts
        facts = torch.from_numpy(facts_of(sights)).to(parts["last"].device)
        setting, *groups = facts.tensor_split([FIRST_COLUMN, FIRST_RANK, FIRST_SUIT], dim=1)
        *starts, wide = (setting @ parts["setting"]).split(
            [COLUMN_UNITS, RANK_UNITS, SUIT_UNITS, WIDE], dim=1
        )
        sums = []
        for name, group, start in zip(("column", "rank", "suit"), groups, starts, strict=True):
            rows = group.unflatten(1, (-1, len(parts[name]))).contiguous()
            sums.append((rows @ parts[name]).add_(start[:, None]).relu_().sum(dim=1))
        wide = torch.addmm(wide, torch.cat(sums, dim=1) * SUM_SCALE, parts["wide"]).relu_()
        narrow = torch.addmm(parts["narrow_bias"], wide, parts["narrow"]).relu_()
        return narrow @ parts["last"] + facts.new_tensor(sights["value"] / ONE)

    def weights(self) -> Weights:
        return {name: each.detach().cpu().numpy().copy() for name, each in self.parts.items()}

    def optimizer(self) -> torch.optim.Optimizer:
        return Muon(self.parameters(), _WEIGHT_DECAY)
