"""The judge in torch, for training. `network.py` repeats its forward pass, without torch."""

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.games.spider.value_net.network import LOGIT
from card_agents.players.policy import Weights
from card_agents.training.algorithms.muon import Muon

from .features import FIRST_COLUMN, FIRST_RANK, FIRST_SUIT, features_of
from .network import LARGE, POOL_SCALE, SMALL, is_large, shapes_of

_WEIGHT_DECAY = 0.03
_SETS = ("column", "rank", "suit")


def initial_weights(seed: int = 0, size: np.dtype = SMALL) -> Weights:
    rng, shapes = np.random.default_rng(seed), shapes_of(size)
    weights = {name: rng.normal(0, 0.6 / shape[0] ** 0.5, shape) for name, shape in shapes.items()}
    return weights | {"last": weights["last"] / 10}


def widened(old: Weights, seed: int) -> Weights:
    """A large judge that gives the same values: its new units do not yet reach the old ones."""
    if is_large(old):
        return old
    new, sizes = initial_weights(seed, LARGE), [old[name].shape[1] for name in (*_SETS, "wide")]
    # The old units are the first half of each layer.
    biases = np.flatnonzero(np.concatenate([np.arange(2 * size) < size for size in sizes]))
    new["setting"][:, biases] = old["setting"]
    for name in _SETS:
        new[name][:, : old[name].shape[1]] = old[name]
    for name, rows in (("wide", biases[: -sizes[-1]]), ("narrow", np.arange(sizes[-1]))):
        new[name][:, : old[name].shape[1]] = 0
        new[name][rows, : old[name].shape[1]] = old[name]
    new["narrow_bias"][: len(old["last"])] = old["narrow_bias"]
    return new | {"last": np.pad(old["last"], (0, len(old["last"])))}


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
        sizes = [parts[name].shape[1] for name in (*_SETS, "wide")]
        *biases, wide = (context @ parts["setting"]).split(sizes, dim=1)
        pooled = []
        for name, group, bias in zip(_SETS, groups, biases, strict=True):
            rows = group.unflatten(1, (-1, len(parts[name]))).contiguous()
            pooled.append((rows @ parts[name]).add_(bias[:, None]).relu_().sum(dim=1))
        wide = torch.addmm(wide, torch.cat(pooled, dim=1) * POOL_SCALE, parts["wide"]).relu_()
        narrow = torch.addmm(parts["narrow_bias"], wide, parts["narrow"]).relu_()
        return narrow @ parts["last"] + features.new_tensor(goals["value"] / LOGIT)

    def weights(self) -> Weights:
        return {name: each.detach().cpu().numpy().copy() for name, each in self.parts.items()}

    def optimizer(self) -> torch.optim.Optimizer:
        return Muon(self.parameters(), _WEIGHT_DECAY)
