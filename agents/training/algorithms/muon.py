"""Muon (Keller Jordan and others, 2024): Nesterov momentum, orthogonalized by Newton-Schulz steps.

Torch's own Muon is recent, takes only matrices, and works in bfloat16, which many processors lack.
Ours can work in float32 too, and gives biases and thin matrices an Adam update without bias
correction. It scales each orthogonalized update to the size of Adam's, so that one learning rate
suits both.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the coefficients of the original Muon
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99  # Adam's β1 and β2
_THINNEST_MATRIX = 8  # a thinner one, such as a value head, gets Adam's update
_ADAM_UPDATE_RMS = 0.2  # the root mean square that an orthogonalized update is scaled to


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: ParamsT, weight_decay: float, bfloat16: bool = False) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:  # a user's network may have frozen or unused weights
                    continue
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                update = _update(parameter.grad, self.state[parameter], self._precision)
                parameter.sub_(update, alpha=group["lr"])


def _update(gradient: Tensor, state: dict[str, Tensor], precision: torch.dtype) -> Tensor:
    mean = state.setdefault("mean", torch.zeros_like(gradient)).lerp_(gradient, 1 - _MOMENTUM)
    if gradient.ndim == 2 and min(gradient.shape) >= _THINNEST_MATRIX:
        direction = _orthogonalize(gradient.lerp(mean, _MOMENTUM).to(precision))
        return direction * (_ADAM_UPDATE_RMS * max(gradient.shape) ** 0.5)
    squares = state.setdefault("squares", gradient.square())
    return mean / (squares.lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM).sqrt() + 1e-8)


def _orthogonalize(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix
