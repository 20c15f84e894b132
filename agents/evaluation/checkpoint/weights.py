"""An agent's weights: the arrays and tensors that pickling would find in it."""

import hashlib
import io
import sys
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

_NOTHING = tuple, ()


def weights_of(agent: Any) -> set[str]:
    """A digest of each."""
    walk = _Walk(io.BytesIO())
    walk.digests = set()
    walk.dump(agent)
    return walk.digests


class _Walk(cloudpickle.Pickler):
    digests: set[str]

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
                self.digests.add(hashlib.sha256(array.tobytes()).hexdigest()[:12])
                return _NOTHING
            reduce = self.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(self.proto)
        except Exception:  # a lock, a file or a connection, or what holds one
            return dict, (), getattr(value, "__dict__", None)
        return NotImplemented if isinstance(parts, str) and callable(value) else parts
