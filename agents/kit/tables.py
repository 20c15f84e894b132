"""Results as tables: for a terminal, as plain text, and as HTML for a notebook."""

import html
import io
from collections.abc import Sequence
from typing import NamedTuple

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

_WIDTH = 1000  # of plain text, so that no cell is folded


class Table(NamedTuple):
    corner: str
    columns: Sequence[str]
    cells: Sequence[dict[str, str]]
    """For each column, by the name of the row."""

    def rows(self) -> list[list[str]]:
        names = dict.fromkeys(name for column in self.cells for name in column)
        return [[name, *(column.get(name, "-") for column in self.cells)] for name in names]


Report = Sequence[str | Table]
"""A title, and then sentences and tables."""


class Shown:
    """A result that prints as its report."""

    def _report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        text = io.StringIO()
        show(self, Console(file=text, width=_WIDTH, color_system=None, force_jupyter=False))
        return "\n".join(line.rstrip() for line in text.getvalue().rstrip().splitlines())

    def _repr_html_(self) -> str:
        title, *others = self._report()
        parts = [f"<p><b>{_escaped(title)}</b></p>", *map(_as_html, others)]
        # Or a notebook would read a name's dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def plain(text: object) -> Text:
    """Text that may hold a user's, with no markup and no control character left to act."""
    return Text("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text)))


def show(report: Report | Shown, console: Console) -> None:
    for number, part in enumerate(report._report() if isinstance(report, Shown) else report):
        if isinstance(part, str):
            console.print(plain(part), style=None if number else "bold")
            continue
        table = rich.table.Table(part.corner, box=rich.box.SIMPLE_HEAD)
        for heading in part.columns:
            table.add_column(plain(heading), justify="right", overflow="fold")
        for row in part.rows():
            table.add_row(*map(plain, row))
        console.print(table)


def _escaped(text: object) -> str:
    return html.escape(plain(text).plain).replace("\n", "<br>")


def _as_html(part: str | Table) -> str:
    if isinstance(part, str):
        return f"<p>{_escaped(part)}</p>"

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"

    head, body = row([part.corner, *part.columns], "th"), (row(each, "td") for each in part.rows())
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
