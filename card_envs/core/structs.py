"""Structs: NumPy's structured types, declared as classes so that their fields can be read.

Compiled code and Python both read a struct's fields as attributes.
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


class Struct:
    """A subclass only lists fields. Its values are NumPy's, of the type `struct_type` gives."""

    if TYPE_CHECKING:
        dtype: np.dtype

        def __getitem__(self, field: str) -> Any: ...
        def __setitem__(self, field: str, value: Any) -> None: ...


def struct_type(fields: type[Struct], **late: Any) -> np.dtype:
    """An annotation may give a size or a type by name, such as "seats". `late` has their values."""
    return np.dtype((np.record, _aligned(fields, late)))


def _aligned(fields: type[Struct], late: dict[str, Any]) -> np.dtype:
    def resolve(part: Any) -> Any:
        if isinstance(part, type) and issubclass(part, Struct):
            return _aligned(part, late)
        return late[part] if isinstance(part, str) else part

    layout = []
    for name, hint in get_type_hints(fields, include_extras=True).items():
        element, *shape = map(resolve, getattr(hint, "__metadata__", [hint]))
        layout.append((name, element, tuple(shape)))
    return np.dtype(layout, align=True)


def new_struct(kind: np.dtype) -> Any:
    return np.zeros(1, kind)[0]
