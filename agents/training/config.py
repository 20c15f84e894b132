"""The file of `--config`: a method's settings, as TOML."""

import tomllib
from pathlib import Path
from typing import Any

from card_agents.storage.text import read_text
from card_envs.core.checks import BadInput, quoted

_LARGEST = 2**16
_FLAGS = ("algo", "steps", "minutes", "seed", "seeds", "device", "tensorboard", "out")


def read_config(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path, "config file", _LARGEST))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    for name, value in settings.items():
        if isinstance(value, dict):
            raise BadInput(
                f"{path} has the table {quoted(name)}; write the settings alone, as KEY = VALUE"
            )
        if name in _FLAGS:
            raise BadInput(f"{path} holds what --set takes; give {name} as the flag --{name}")
    return {name: _as_meant(value) for name, value in settings.items()}


def _as_meant(value: Any) -> Any:
    """TOML reads 1e6 as a float, where people mean a count."""
    if isinstance(value, list):
        return [_as_meant(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
