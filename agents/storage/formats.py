"""Reads the JSON of run folders and records, each of which carries its format's number."""

from typing import TypeVar

import msgspec

from card_envs.core.checks import BadInput, quoted
from card_envs.core.strict_json import read_json

Fields = TypeVar("Fields")


class LaterFormat(BadInput):
    """A file that is sound, but newer than this release."""


def decode(text: str | bytes, kind: type[Fields], newest_format: int) -> Fields:
    """A `BadInput` says what is wrong, in words that follow the file's name."""
    fields = read_json(text)
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise BadInput("has no format number")
    if version > newest_format:
        raise LaterFormat(
            f"has format {quoted(version)}, and this card-envs reads up to format {newest_format}; "
            "upgrade card-envs"
        )
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise BadInput(f"has a wrong value: {error}") from None
