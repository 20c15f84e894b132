"""Operations that work on both NumPy arrays and torch tensors. This never imports torch."""

import sys
from typing import Any, NamedTuple

import numpy as np


class TensorStructs(NamedTuple):
    """An array of NumPy structs, held in a tensor with a row of bytes for each."""

    rows: Any
    kind: np.dtype

    def field(self, name: str) -> Any:
        """A view of one numeric field."""
        kind, start = self.kind.fields[name][:2]  # type: ignore[index]
        values = self.rows[:, start : start + kind.itemsize]
        return values.view(_torch_type(kind.base)).view(-1, *kind.shape)


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_gpu(device: Any) -> bool:
    return device.type == "cuda"


def zeros_beside(other: Any, shape: int | tuple[int, ...], kind: Any) -> Any:
    """Zeros of a NumPy dtype: an array if `other` is one, or else a tensor on its device."""
    other = other.rows if isinstance(other, TensorStructs) else other
    if is_tensor(other):
        return other.new_zeros(shape, dtype=_torch_type(np.dtype(kind)))
    return np.zeros(shape, kind)


def structs_beside(other: Any, count: int, kind: np.dtype) -> Any:
    """Zeroed structs: an array if `other` is one, or else `TensorStructs` on its device."""
    if is_tensor(other):
        return TensorStructs(zeros_beside(other, (count, kind.itemsize), np.uint8), kind)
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
    """The offsets of consecutive parts of these lengths, followed by their total length."""
    starts = zeros_beside(counts, len(counts) + 1, np.int64)
    starts[1:] = counts.cumsum(0)
    return starts


def parts_of(counts: Any, total: int) -> Any:
    """For consecutive parts of these lengths, the part that each element belongs to."""
    if is_tensor(counts):
        return sys.modules["torch"].repeat_interleave(counts, output_size=total)
    return np.repeat(np.arange(len(counts)), counts)


def only_where(mask: Any, values: Any) -> Any:
    """A copy of `values` with zeros in the rows that `mask` leaves out."""
    if is_tensor(values):  # indexing by a mask would wait for a GPU
        return values.masked_fill(~mask.view(-1, *[1] * (values.ndim - 1)), 0)
    kept, rows = np.zeros(values.shape, values.dtype), mask.nonzero()[0]
    kept[rows] = values[rows]
    return kept


def _torch_type(kind: np.dtype) -> Any:
    return getattr(sys.modules["torch"], kind.name)
