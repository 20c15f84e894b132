"""A position that a person gives to a command."""

import os
from pathlib import Path
from typing import Any

from card_envs.core.checks import plain_text, with_context
from card_envs.core.positions import position_fields

from .text import read_text

_LARGEST_FILE = 64 * 1024


def read_position_argument(given: str) -> dict[str, Any]:
    """JSON, or the name of a file that has it."""
    is_text = plain_text(given).lstrip().startswith("{") and not os.path.isfile(given)
    text = given if is_text else read_text(Path(given), "position", _LARGEST_FILE)
    with with_context("position" if is_text else given):
        return position_fields(text)
