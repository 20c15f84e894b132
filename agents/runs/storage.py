"""Reading and writing the files of a run folder. Nothing here can run a file's code."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from card_envs.core.checks import BadInput, notice

from card_agents.files import FileInUse, write_whole
from card_agents.players.policy import Weights

FORMAT = 1
_NOTES = "card_envs"
_LARGEST_JSON = 2**20


def damaged(path: Path, fault: object) -> BadInput:
    if Path(__file__).parent in path.parents:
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
    text = json.dumps({"format": FORMAT, **fields}, indent=2, ensure_ascii=False)
    write_file(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    path = _existing(path)
    if path.stat().st_size > _LARGEST_JSON:
        raise damaged(path, f"is larger than {_LARGEST_JSON:,} bytes")
    return _parse(path, path.read_bytes())


def write_tensors(path: Path, tensors: Weights, notes: dict[str, Any]) -> None:
    tensors = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    # One entry, since safetensors writes several in a random order.
    entry = json.dumps({"format": FORMAT, "checksum": _checksum(tensors), **notes})
    write_file(path, safetensors.numpy.save(tensors, {_NOTES: entry}))


def read_tensors(path: Path) -> tuple[Weights, dict[str, Any]]:
    path = _existing(path)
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


def _existing(path: Path) -> Path:
    if not newest(path).is_file():
        raise damaged(path, "is missing")
    return newest(path)


def _parse(path: Path, contents: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(contents)
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"is not valid JSON ({error})") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise damaged(path, "has no format number")
    if version > FORMAT:
        raise BadInput(
            f"{path} has format {version}, and this card-envs reads up to format {FORMAT}; "
            "upgrade card-envs"
        )
    return fields


def _checksum(tensors: Weights) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
