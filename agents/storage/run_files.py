"""Reading and writing the files of a run folder. Nothing here can run a file's code."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from card_envs.core.checks import BadInput, notice, without_secrets

from .formats import Fields, LaterFormat, decode
from .writing import FileInUse, write_whole

Weights = dict[str, np.ndarray]

FORMAT = 2
_NOTES = "card_envs"
_LARGEST_JSON = 2**20


@dataclass
class Stage:
    """How far a run has come."""

    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[dict[str, int | float]]


class Notes(msgspec.Struct):
    """What a file of tensors says about them."""

    format: int
    checksum: int
    kind: str | None = None
    position: Stage | None = None


def damaged(path: Path, fault: object) -> BadInput:
    if Path(__file__).parents[1] in path.parents:
        return BadInput(f"card-envs is damaged, so install it again: {path} {fault}")
    return BadInput(f"the run folder {path.parent} is damaged: {path.name} {fault}")


def _stand_in(path: Path) -> Path:
    return path.with_stem(f"{path.stem}.new")


def newest(path: Path) -> Path:
    """The file itself, or the one that `write_file` had to leave beside it."""
    return _stand_in(path) if _stand_in(path).is_file() else path


def write_file(path: Path, contents: bytes) -> None:
    """While another program keeps `NAME.EXT` from being replaced, `NAME.new.EXT` stands in."""
    stand_in = _stand_in(path)
    try:
        write_whole(path, contents)
        stand_in.unlink(missing_ok=True)
    except FileInUse:
        if not stand_in.exists():
            notice(f"{path.name} is open in another program, so {stand_in.name} stands in")
        write_whole(stand_in, contents)


def write_json(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **as_stored(fields)}, indent=2, ensure_ascii=False)
    write_file(path, f"{text}\n".encode())


def as_stored(value: Any) -> Any:
    """Any text may be, or quote, an agent's name with a key in it."""
    if isinstance(value, dict):
        return {key: as_stored(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(as_stored, value)]
    return without_secrets(value) if isinstance(value, str) else value


def read_json(path: Path, kind: type[Fields]) -> Fields:
    path = _existing(path)
    if path.stat().st_size > _LARGEST_JSON:
        raise damaged(path, f"is larger than {_LARGEST_JSON:,} bytes")
    return _parse(path, path.read_bytes(), kind)


def write_tensors(path: Path, tensors: Weights, notes: dict[str, Any]) -> None:
    tensors = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    # One entry, since safetensors writes several in a random order.
    entry = json.dumps({"format": FORMAT, "checksum": _checksum(tensors), **notes})
    write_file(path, safetensors.numpy.save(tensors, {_NOTES: entry}))


def read_tensors(path: Path) -> tuple[Weights, Notes]:
    path = _existing(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            entry = (file.metadata() or {}).get(_NOTES)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise damaged(path, f"is not a whole safetensors file ({error})") from None
    if entry is None:
        raise damaged(path, "was not written by card-envs")
    notes = _parse(path, entry, Notes)
    if notes.checksum != _checksum(tensors):
        raise damaged(path, "does not match its checksum")
    if not all((array < np.inf).all() for array in tensors.values()):  # a mask may hold -inf
        raise damaged(path, "holds values that are not finite")
    return tensors, notes


def _existing(path: Path) -> Path:
    if not newest(path).is_file():
        raise damaged(path, "is missing")
    return newest(path)


def _parse(path: Path, text: str | bytes, kind: type[Fields]) -> Fields:
    try:
        return decode(text, kind, FORMAT)
    except LaterFormat as error:
        raise BadInput(f"{path} {error}") from None
    except BadInput as error:
        raise damaged(path, error) from None


def _checksum(tensors: Weights) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
