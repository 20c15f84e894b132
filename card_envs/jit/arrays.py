"""What NumPy's arrays and torch's tensors do not spell alike. This never loads torch."""

import sys
from typing import Any, NamedTuple

import numpy as np


class Records(NamedTuple):
    """An array of records in a tensor, which has a row of bytes for each."""

    rows: Any
    kind: np.dtype

    def field(self, name: str) -> Any:
        """A view of one field of numbers."""
        kind, start = self.kind.fields[name][:2]  # type: ignore[index]
        values = self.rows[:, start : start + kind.itemsize]
        return values.view(_torch_type(kind.base)).view(-1, *kind.shape)


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_gpu(device: Any) -> bool:
    return device.type == "cuda"


def zeros_beside(other: Any, shape: int | tuple[int, ...], kind: Any) -> Any:
    """Zeros of a NumPy type: an array, or a tensor on the device of the `other`."""
    other = other.rows if isinstance(other, Records) else other
    if is_tensor(other):
        return other.new_zeros(shape, dtype=_torch_type(np.dtype(kind)))
    return np.zeros(shape, kind)


def records_beside(other: Any, count: int, kind: np.dtype) -> Any:
    """Blank records: an array, or `Records` on the device of the `other`."""
    if is_tensor(other):
        return Records(zeros_beside(other, (count, kind.itemsize), np.uint8), kind)
    return np.zeros(count, kind)


def contiguous(values: Any, kind: Any) -> Any:
    """An array or tensor as compiled code takes it, copied only if it must be."""
    if is_tensor(values):
        return values.detach().to(_torch_type(np.dtype(kind))).contiguous()
    return np.require(values, kind, ("C", "W"))


def count_up(other: Any, count: int) -> Any:
    if is_tensor(other):
        return sys.modules["torch"].arange(count, device=other.device)
    return np.arange(count)


def starts_of(counts: Any) -> Any:
    """Where each part starts when all lie end to end, and last where they end."""
    starts = zeros_beside(counts, len(counts) + 1, np.int64)
    starts[1:] = counts.cumsum(0)
    return starts


def parts_of(counts: Any, total: int) -> Any:
    """For such parts, the number of the one that each place belongs to."""
    if is_tensor(counts):
        return sys.modules["torch"].repeat_interleave(counts, output_size=total)
    return np.repeat(np.arange(len(counts)), counts)


def _torch_type(kind: np.dtype) -> Any:
    return getattr(sys.modules["torch"], kind.name)
