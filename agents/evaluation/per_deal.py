"""A CSV file with a row for each game."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .job import Job, Values, name_of

_TAKEN_FOR_A_VALUE = re.compile(r"\s*([-=+@\d＝＋－＠]|\.\d|(true|false)$)", re.IGNORECASE)
_RESULTS = ("win", "draw", "unfinished")


def per_deal_csv(played: Sequence[tuple[Job, Values]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    figures = [name for name in played[0][1] if name not in ("seat", "reward", *_RESULTS)]
    writer.writerow(["agent", "opponent", "deal", "seed", "seat", "result", "reward", *figures])
    for job, values in played:
        opponent = job.match.setup.opponent
        names = _as_text(job.name), "" if opponent is None else _as_text(name_of(opponent))
        for game in np.ndindex(values["reward"].shape):
            result = next((name for name in _RESULTS if values[name][game]), "loss")
            numbers = (_number(values[name][game]) for name in ("reward", *figures))
            where = game[0], job.seed + game[0], int(values["seat"][game])
            writer.writerow([*names, *where, result, *numbers])
    # Excel reads UTF-8 only after a mark, which other readers take for part of the first name.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number or a date."""
    return f"'{name}" if _TAKEN_FOR_A_VALUE.match(name) else name


def _number(value: Any) -> str:
    return "" if np.isnan(value) else f"{value:.10g}"
