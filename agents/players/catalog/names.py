"""`NAME@KEY=VALUE@KEY=VALUE`: an agent's name with its settings, read and written."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from card_envs.core.checks import BadInput, Trusted, quoted, trusted, without_secrets

BEST_RESPONSE, CHAT_MODEL = "best-response:", "chat-model:"

_BEFORE_A_SETTING = re.compile(r"@(?=[^\W\d]\w*=)")
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LIST_OF_NAMES = re.compile(r"\[([^][]*)\]")
_COUNT = re.compile(r"\d{1,3}([,_]\d{3})+|\d+(\.\d+)?[eE]\+?\d{1,2}")


@dataclass(frozen=True)
class Label:
    """What a player is called."""

    shown: str
    """The user's own word for it."""
    base: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def full(self) -> str:
        """The name that makes this player again."""
        pairs = (f"@{key}={_written(value)}" for key, value in sorted(self.settings.items()))
        return without_secrets(self.base + "".join(pairs))


def split_name(name: Any) -> tuple[Any, dict[str, Any]]:
    """The name without its settings, and those. An `@` within an existing path splits nothing."""
    parts = _BEFORE_A_SETTING.split(name) if isinstance(name, str) else [name]
    if len(parts) == 1:
        return name, {}
    end = next((n for n in range(len(parts), 1, -1) if _is_a_path("@".join(parts[:n]))), 1)
    base = trusted("@".join(parts[:end]), isinstance(name, Trusted))
    return base, read_pairs(quoted(base), parts[end:])


def _is_a_path(name: str) -> bool:
    path = os.path.expanduser(name.removeprefix(BEST_RESPONSE))
    file, _, member = path.rpartition(":")
    return os.path.exists(path) or (os.path.isfile(file) and "@" not in member)


def read_pairs(where: str, pairs: Iterable[str] | None) -> dict[str, Any]:
    values = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise BadInput(f"{where} takes KEY=VALUE, not {quoted(pair)}")
        if key in values:
            raise BadInput(f"{where} gives {quoted(key)} twice")
        values[key] = _read_value(text)
    return values


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if "," not in text and (count := count_in(text)) is not None:
        return count
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        names = _LIST_OF_NAMES.fullmatch(text)
        return [each.strip(" '") for each in names[1].split(",")] if names else text


def count_in(text: str) -> int | None:
    """As people write large numbers too: 1e6, 2.5e6, 1_000_000 or 1,000,000."""
    number = Decimal(text.replace(",", "")) if _COUNT.fullmatch(text) else None
    return int(number) if number is not None and number == int(number) else None


def _written(value: Any) -> str:
    """Text that reads back as the value, if JSON can hold that."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_as_json)
    plain = json.loads(text)
    if isinstance(plain, str) and _read_value(plain.strip()) == plain:
        text = text if _BEFORE_A_SETTING.search(plain) else plain
    return _BEFORE_A_SETTING.sub(r"\\u0040", text)


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if getattr(value, "shape", None) == ():
        return value.item()
    return getattr(value, "__name__", type(value).__name__)
