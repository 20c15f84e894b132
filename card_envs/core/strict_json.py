"""JSON in which no key is given twice. Python's own reader keeps the last without a word."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from .checks import BadInput, quoted


def read_json(text: str | bytes) -> Any:
    """A `BadInput` says what is wrong, in words that follow the text's name."""
    try:
        return json.loads(text, object_pairs_hook=each_key_once)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"is not valid JSON ({error})") from None


def each_key_once(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    pairs = list(pairs)
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise BadInput(f"{quoted(key)} is given twice")
    return dict(pairs)
