"""An agent's weights: the arrays and tensors that pickling would find in it."""

import contextlib
import io
import sys
import zlib
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

_NOTHING = tuple, ()


def repeats(agent: Any) -> bool:
    return getattr(agent, "repeats", True)


def weights_of(agent: Any) -> set[str]:
    """A digest of each. Where no game is played again, tables of plain floats count too."""
    walk = _Walk(io.BytesIO())
    walk.digests, walk.takes_tables = set(), not repeats(agent)
    walk.dump(agent)
    return walk.digests


class _Walk(cloudpickle.Pickler):
    digests: set[str]
    takes_tables: bool

    def _note(self, array: np.ndarray, key: Any = None) -> None:
        start = zlib.crc32(repr((key, array.shape)).encode())
        self.digests.add(f"{zlib.crc32(np.ascontiguousarray(array).data, start):08x}")

    def persistent_id(self, value: Any) -> None:
        """Pickling shows even its own containers here. A named float is no entry of a table."""
        if self.takes_tables and isinstance(value, dict | list):
            for key, each in [*(value.items() if isinstance(value, dict) else enumerate(value))]:
                first = each[0] if isinstance(each, list | tuple) and each else each
                is_named = isinstance(key, str) and key.isidentifier() and isinstance(each, float)
                if isinstance(first, float | np.ndarray) and not is_named:
                    with contextlib.suppress(TypeError, ValueError):
                        self._note(np.asarray(each, np.float64), key)

    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.jit.ScriptModule):  # which refuses to be pickled
            return list, ([*value.state_dict().values()],)
        if isinstance(value, np.random.Generator | np.random.RandomState):
            return _NOTHING
        if isinstance(value, type | FunctionType):
            return super().reducer_override(value)
        try:
            array = (
                value.detach().cpu().double().numpy() if torch and torch.is_tensor(value) else value
            )
            if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
                self._note(array)
                return _NOTHING
            reduce = self.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(self.proto)
        except Exception:  # a lock, a file or a connection, or what holds one
            return dict, (), getattr(value, "__dict__", None)
        return NotImplemented if isinstance(parts, str) and callable(value) else parts
