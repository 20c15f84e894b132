"""Records: NumPy's fixed layouts of named fields, declared as classes so that the fields show.

Compiled code and Python both read a record's fields as attributes.
"""

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Flag: TypeAlias = Annotated[bool, np.bool_]
Int8: TypeAlias = Annotated[int, np.int8]
Int16: TypeAlias = Annotated[int, np.int16]
Int32: TypeAlias = Annotated[int, np.int32]
Int64: TypeAlias = Annotated[int, np.int64]
UInt8: TypeAlias = Annotated[int, np.uint8]
UInt16: TypeAlias = Annotated[int, np.uint16]
Bits: TypeAlias = Annotated[Any, np.uint64]
"""Combine it only with `np.uint64`, since with a signed integer Numba makes a float."""
Array: TypeAlias = NDArray[Any]
"""As a field: `Annotated[Array, element type, *shape]`."""


class Record:
    """A subclass only lists fields. Its values are NumPy's, of the type `record_type` gives."""

    if TYPE_CHECKING:
        dtype: np.dtype

        def __getitem__(self, field: str) -> Any: ...
        def __setitem__(self, field: str, value: Any) -> None: ...


def record_type(fields: type[Record], **late: Any) -> np.dtype:
    """`late` has the sizes and types that the annotations give only by name."""
    return np.dtype((np.record, _aligned(fields, late)))


def _aligned(fields: type[Record], late: dict[str, Any]) -> np.dtype:
    def resolve(part: Any) -> Any:
        if isinstance(part, type) and issubclass(part, Record):
            return _aligned(part, late)
        return late[part] if isinstance(part, str) else part

    layout = []
    for name, hint in get_type_hints(fields, include_extras=True).items():
        element, *shape = map(resolve, getattr(hint, "__metadata__", [hint]))
        layout.append((name, element, tuple(shape)))
    return np.dtype(layout, align=True)


def new_record(kind: np.dtype) -> Any:
    return np.zeros(1, kind)[0]
