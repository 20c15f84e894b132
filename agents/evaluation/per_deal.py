"""A row for each game: as columns of arrays, and as a CSV file."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .result_file import ResultFile
from .scoresheet import Scoresheet

_TAKEN_FOR_A_VALUE = re.compile(r"\s*([-=+@\d＝＋－＠]|\.\d|(true|false)$)", re.IGNORECASE)
_RESULTS = ("win", "draw", "unfinished")

Columns = dict[str, np.ndarray]


def columns_maker(sheet: Scoresheet) -> Callable[[], Columns]:
    """It holds no agent, so that a result that keeps it can be pickled."""
    match = sheet.match
    return partial(
        _columns, match.name, match.opponent_name, match.seed, sheet.values, sheet.played
    )


def _columns(
    agent: str, opponent: str | None, seed: int, values: Columns, played: np.ndarray
) -> Columns:
    """`values` and `played` are by deal and side."""
    deals, values = played.nonzero()[0], {name: each[played] for name, each in values.items()}
    return {
        "agent": np.full(len(deals), agent),
        "opponent": np.full(len(deals), opponent or ""),
        "deal": deals,
        "seed": deals.astype(np.int64 if seed + len(played) < 2**63 else object) + seed,
        "seat": values.pop("seat").astype(np.int64),
        "result": np.select([values.pop(name) == 1 for name in _RESULTS], _RESULTS, "loss"),
        **values,
    }


def per_deal_file(path: Path) -> ResultFile:
    return ResultFile(path, _as_csv, _rows_without_regret)


def _rows_without_regret(contents: bytes) -> Iterator[tuple[Any, ...]]:
    """That column comes only after the last game, and is not kept."""
    for row in csv.DictReader(io.StringIO(contents.decode("utf-8-sig", "replace"))):
        yield tuple(sorted((str(k), str(v)) for k, v in row.items() if v and k != "regret"))
    yield (contents.removeprefix(BOM_UTF8).partition(b",")[0],)  # which tells a heading from a note


def _as_csv(sheets: Sequence[Scoresheet]) -> bytes:
    text, tables = io.StringIO(), [columns_maker(sheet)() for sheet in sheets]
    writer = csv.writer(text)
    writer.writerow(names := [*dict.fromkeys(name for table in tables for name in table)])
    for table in tables:
        empty = np.full(len(table["deal"]), np.nan)
        columns = (map(_cell, table.get(name, empty).tolist()) for name in names)
        writer.writerows(zip(*columns, strict=True))
    # Excel reads UTF-8 only after a mark, which other readers take for part of the first name.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.10g}"
    # An apostrophe keeps a spreadsheet from reading a formula, a number or a date.
    return f"'{value}" if isinstance(value, str) and _TAKEN_FOR_A_VALUE.match(value) else value
