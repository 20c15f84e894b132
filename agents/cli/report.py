"""Results as tables, an agent to a column."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple
from functools import partial

from rich import box
from rich.table import Table

from card_agents.evaluation.results import Evaluation, Figure, Interval, Usage
from card_agents.evaluation.tournament import Standings

from .console import output, plain

_FORMS = {"regret": ".4f", "estimated_reward": "+.4f"}


def print_results(results: Sequence[Evaluation], differences: Sequence[Figure | None] = ()) -> None:
    """`differences` are from the first result."""
    first, names = results[0], [result.agent for result in results]
    _print_title(first)
    if any(result.exact for result in results):
        _print_table("Exact", names, [dict(_exact_cells(result)) for result in results])
    heading = f"{first.episodes:,} deals from seed {first.seed}"
    if first.games > first.episodes:
        heading += f", {first.games:,} games"
    output.print(f"{heading}, with 95% intervals:")
    cells = [dict(_played_cells(result)) for result in results]
    for column, figure in zip(cells, differences, strict=False):
        if figure:
            column["paired difference"] = _with_interval(figure.mean, figure.interval, "+.4f")
    _print_table("Played", names, cells)
    if any(differences):
        output.print(plain(f"A paired difference is in mean reward, from {first.agent}."))


def print_seeds(
    first: Evaluation, seeds: list[int], values: dict[str, list[float]], means: dict[str, Figure]
) -> None:
    _print_title(first)
    source = "Exact figures" if first.exact else f"{first.episodes:,} deals for each run"
    output.print(f"{source}, and their mean with its 95% interval over the seeds:")
    columns = []
    for name, mean in means.items():
        form = {"mean_reward": "+.4f", "win_rate": ".1%"}.get(name, ",.4g")
        cells = {f"seed {n}": f"{each:{form}}" for n, each in zip(seeds, values[name], strict=True)}
        columns.append(cells | {"mean": _with_interval(mean.mean, mean.interval, form)})
    _print_table("", [name.replace("_", " ") for name in means], columns)


def _print_title(result: Evaluation) -> None:
    against = f" against {result.opponent}" if result.opponent else ""
    deals = f", on {result.provenance['deals']}" if "deals" in result.provenance else ""
    output.print(plain(f"{result.env_id}{against}{deals}"), style="bold")


def print_standings(standings: Standings) -> None:
    ratings = standings.ratings
    names = sorted(ratings, key=lambda name: -ratings[name].mean)
    output.print(plain(standings.env_id), style="bold")
    output.print(f"{standings.episodes:,} deals from seed {standings.seed}, with 95% intervals.")
    points = "points" if standings.by == "win" else "deals in which it earned more"
    output.print(f"The row's share of the {points} against the column:")
    _print_pairs(names, standings.cross_table, _rate)
    output.print("The row's mean reward against the column:")
    _print_pairs(names, standings.reward_table, partial(_with_interval, form="+.3f"))
    rated = {
        name: _with_interval(ratings[name].mean, ratings[name].interval, "+.0f").replace("\n", " ")
        for name in names
    }
    illegal = {name: f"{standings.illegal[name]:,}" for name in names}
    _print_table("", ["Bradley–Terry rating", "illegal games"], [rated, illegal])
    if usage := standings.usage:
        _print_table("", [*usage], [dict(_usage_cells(each)) for each in usage.values()])


def _print_pairs(
    names: list[str], table: dict[str, dict[str, Figure]], text_of: Callable[..., str]
) -> None:
    def cell(row: str, column: str) -> str:
        return text_of(*astuple(table[row][column])) if row != column else "-"

    _print_table("", names, [{row: cell(row, column) for row in names} for column in names])


def _print_table(corner: str, columns: Sequence[str], cells: list[dict[str, str]]) -> None:
    table = Table(corner, box=box.SIMPLE_HEAD)
    for heading in columns:
        table.add_column(plain(heading), justify="right", overflow="fold")
    for name in dict.fromkeys(name for column in cells for name in column):
        table.add_row(plain(name), *(column.get(name, "-") for column in cells))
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
            text = _with_interval(figure.mean, figure.interval, _FORMS.get(name, ".2f"))
        yield name.replace("_", " "), text
    yield from _usage_cells(result.usage)
    yield from ((f"opponent's {name}", text) for name, text in _usage_cells(result.opponent_usage))


def _usage_cells(usage: Usage | None) -> Iterator[tuple[str, str]]:
    for name, value in asdict(usage).items() if usage else ():
        yield name.replace("_", " "), str(plain(value)) if isinstance(value, str) else f"{value:,}"


def _with_interval(mean: float, interval: Interval | None, form: str) -> str:
    bounds = f"\n({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    return f"{mean:{form}}{bounds}"


def _rate(rate: float, interval: Interval | None) -> str:
    bounds = f" ({100 * interval[0]:.1f}–{100 * interval[1]:.1f})" if interval else ""
    return f"{rate:.1%}{bounds}"
