"""Reading and writing the files of a run folder. Nothing here can run a file's code."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from .policy import Weights

FORMAT = 1
_NOTES = "card_envs"
_LARGEST_JSON = 2**20


def damaged(path: Path, fault: object) -> ValueError:
    return ValueError(f"the run folder {path.parent} is damaged: {path.name} {fault}")


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one stroke, so that a kill leaves the old one or the new."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def write_json(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, indent=2, ensure_ascii=False)
    write_whole(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    _check_is_file(path)
    if path.stat().st_size > _LARGEST_JSON:
        raise damaged(path, f"is larger than {_LARGEST_JSON:,} bytes")
    return _parse(path, path.read_bytes())


def write_tensors(path: Path, tensors: Weights, notes: dict[str, Any]) -> None:
    tensors = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    # One entry, since safetensors writes several in a random order.
    entry = json.dumps({"format": FORMAT, "checksum": _checksum(tensors), **notes})
    write_whole(path, safetensors.numpy.save(tensors, {_NOTES: entry}))


def read_tensors(path: Path) -> tuple[Weights, dict[str, Any]]:
    _check_is_file(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            entry = (file.metadata() or {}).get(_NOTES)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise damaged(path, f"is not a whole safetensors file ({error})") from None
    if entry is None:
        raise damaged(path, "was not written by card-envs")
    notes = _parse(path, entry.encode())
    if notes.get("checksum") != _checksum(tensors):
        raise damaged(path, "does not match its checksum")
    if not all(np.isfinite(array).all() for array in tensors.values()):
        raise damaged(path, "holds values that are not finite")
    return tensors, notes


def _check_is_file(path: Path) -> None:
    if not path.is_file():
        raise damaged(path, "is missing")


def _parse(path: Path, contents: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(contents)
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"is not valid JSON ({error})") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise damaged(path, "has no format number")
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version}, and this card-envs reads up to format {FORMAT}; "
            "upgrade card-envs"
        )
    return fields


def _checksum(tensors: Weights) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
