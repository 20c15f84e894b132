"""Muon (Keller Jordan and others, 2024): momentum, with each matrix's update made orthogonal.

Torch's own is recent, takes matrices alone and works in bfloat16, which many processors lack.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ROUNDS = 5
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_THINNEST_MATRIX = 8
_TYPICAL_ADAM_UPDATE = 0.2


class Muon(torch.optim.Optimizer):
    """Biases and output layers get Adam's update. One learning rate suits both."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(_update(parameter.grad, self.state[parameter]), alpha=group["lr"])


def _update(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    mean = state.setdefault("mean", torch.zeros_like(gradient)).lerp_(gradient, 1 - _MOMENTUM)
    if gradient.ndim == 2 and min(gradient.shape) >= _THINNEST_MATRIX:
        direction = _orthogonal(gradient.lerp(mean, _MOMENTUM))
        return direction * (_TYPICAL_ADAM_UPDATE * max(gradient.shape) ** 0.5)
    squares = state.setdefault("squares", gradient.square())
    return mean / (squares.lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM).sqrt() + 1e-8)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix
