"""Evaluations side by side, an agent to a column."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table

from card_agents.evaluation.results import Evaluation, Interval

from .console import output, plain


def print_results(results: Sequence[Evaluation]) -> None:
    first = results[0]
    against = f" against {first.opponent}" if first.opponent else ""
    output.print(plain(f"{first.env_id}{against}"), style="bold")
    if any(result.exact for result in results):
        _print_table("Exact", results, [dict(_exact_cells(result)) for result in results])
    heading = f"{first.episodes:,} deals from seed {first.seed}"
    if first.games > first.episodes:
        heading += f", {first.games:,} games"
    output.print(f"{heading}, with 95% intervals:")
    _print_table("Played", results, [dict(_played_cells(result)) for result in results])


def _print_table(corner: str, results: Sequence[Evaluation], cells: list[dict[str, str]]) -> None:
    table = Table(corner, box=box.SIMPLE_HEAD)
    for result in results:
        table.add_column(plain(result.agent), justify="right", overflow="fold")
    for name in dict.fromkeys(name for column in cells for name in column):
        table.add_row(name, *(column.get(name, "-") for column in cells))
    output.print(table)


def _exact_cells(result: Evaluation) -> Iterator[tuple[str, str]]:
    if exact := result.exact:
        yield "expected reward", f"{exact.expected_reward:+.6f}"
        yield "regret", f"{exact.regret:.6f}"
        yield "wins", f"{exact.wins:.4%}"
        yield "draws", f"{exact.draws:.4%}"
        yield "losses", f"{exact.losses:.4%}"


def _played_cells(result: Evaluation) -> Iterator[tuple[str, str]]:
    yield "mean reward", _with_interval(result.mean_reward, result.mean_reward_interval, "+.4f")
    yield "win rate", _rate(result.win_rate, result.win_rate_interval)
    for name in ("wins", "draws", "losses", "unfinished"):
        yield name, f"{getattr(result, name):,}"
    if result.illegal:
        yield "illegal", f"{result.illegal:,}"
    for name, figure in result.figures.items():
        if name.endswith("_rate"):
            text = _rate(figure.mean, figure.interval)
        else:
            text = _with_interval(figure.mean, figure.interval, ".2f")
        yield name.replace("_", " "), text


def _with_interval(mean: float, interval: Interval | None, form: str) -> str:
    bounds = f"\n({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    return f"{mean:{form}}{bounds}"


def _rate(rate: float, interval: Interval | None) -> str:
    bounds = f" ({100 * interval[0]:.1f}–{100 * interval[1]:.1f})" if interval else ""
    return f"{rate:.1%}{bounds}"
