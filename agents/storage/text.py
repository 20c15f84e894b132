"""Reads a text file as people save it."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from card_envs.core.checks import BadInput

_ENCODINGS = ["utf_8", "utf_16", "gb18030"]


def read_text(path: Path, kind: str, limit: int) -> str:
    """A file of at most `limit` bytes, in UTF-8, UTF-16 or GBK. `kind` is for messages."""
    try:
        with path.open("rb") as file:
            contents = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read the {kind} {path}: {error.strerror}") from None
    if len(contents) > limit:
        raise BadInput(f"{path} is too large for a {kind}; the limit is {limit // 1024:,} KiB")
    # Judged as prose, cards in UTF-8 may look worse than their misreading; so it gets no sample.
    readings = from_bytes(contents, 1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS)
    if (reading := readings.best()) is None:
        raise BadInput(f"the {kind} {path} is not text in UTF-8, UTF-16 or GBK")
    return str(reading)
