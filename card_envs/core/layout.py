"""Named slices of a flat observation."""

import numpy as np
from gymnasium import spaces


class Layout:
    """Lays fields end to end. Every value of an observation is a float32 from 0 to 1."""

    def __init__(self) -> None:
        self.fields: dict[str, slice] = {}
        self.size = 0

    def add(self, name: str, length: int = 1) -> int:
        """Append a field and return its offset, which compiled code takes as a constant."""
        start = self.size
        self.size += length
        self.fields[name] = slice(start, self.size)
        return start

    def space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.size,), np.float32)
