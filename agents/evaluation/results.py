"""What an evaluation finds, and how that is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from card_agents.kit.built_in import Exact
from card_agents.kit.tables import Report, Shown, Table

Interval = tuple[float, float]

_FORMS = {"regret": ".4f", "estimated_reward": "+.4f"}


@dataclass(frozen=True)
class Figure:
    mean: float
    interval: Interval | None
    """The 95% interval. One deal gives none, except for a rate."""

    def text(self, form: str, gap: str = "\n") -> str:
        low, high = self.interval or (0, 0)
        bounds = f"{gap}({low:{form}} to {high:{form}})"
        if form.endswith("%"):
            bounds = f" ({low:{form}}–{high:{form}})".replace("%", "")
        return f"{self.mean:{form}}{bounds if self.interval else ''}"


@dataclass(frozen=True)
class Usage:
    """A language model's, over all finished games."""

    prompt_version: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    retries: int
    """The calls that followed a refused answer."""
    cut_off: int
    """The answers that ended at the token limit."""
    forfeits: int
    """The choices in which the last try was refused too."""

    def cells(self, whose: str = "") -> dict[str, str]:
        return {
            whose + name.replace("_", " "): value if isinstance(value, str) else f"{value:,}"
            for name, value in asdict(self).items()
        }


@dataclass(frozen=True, repr=False)
class Evaluation(Shown):
    agent: str
    env_id: str
    env_options: dict[str, Any]
    opponent: str | None
    seed: int
    episodes: int
    """The deals. With `seat=None` each is played from every side, which makes more `games`."""
    games: int
    wins: int
    draws: int
    losses: int
    unfinished: int
    """Games cut off by the step limit."""
    illegal: int
    """Games in which the agent made an illegal action."""
    mean_reward: float
    mean_reward_interval: Interval | None
    win_rate: float
    """Wins over all games started."""
    win_rate_interval: Interval | None
    figures: dict[str, Figure]
    """The agent's `moves` (its steps) a game, and the game's own figures."""
    exact: Exact | None
    """Given for Ten and a Half, unless a player remembers or hides that it plays by chance."""
    usage: Usage | None = None
    opponent_usage: Usage | None = None
    provenance: dict[str, Any] = field(default_factory=dict, compare=False)
    """The package's `version`, and as `agent` and `opponent` the names that repeat the match."""

    # No field, so that `asdict`, the JSON and `==` leave it out.
    @cached_property
    def per_deal(self) -> dict[str, np.ndarray]:
        """The columns of `--per-deal`, with an entry for each game."""
        if "_make_per_deal" not in vars(self):
            raise AttributeError("only the result that an evaluation returned has per_deal")
        return vars(self)["_make_per_deal"]()

    @property
    def title(self) -> str:
        against = f" against {self.opponent}" if self.opponent else ""
        deals = f", on {self.provenance['deals']}" if "deals" in self.provenance else ""
        return f"{self.env_id}{against}{deals}"

    def _report(self) -> Report:
        return side_by_side([self])


@dataclass(frozen=True, repr=False, kw_only=True)
class MeanOverSeeds(Evaluation):
    """Its counts are sums over the `runs`, and its intervals hold the luck of training too."""

    runs: list[Evaluation]
    exact_interval: Interval | None
    """That of the exact reward's mean."""

    @cached_property
    def per_deal(self) -> dict[str, np.ndarray]:
        tables = [run.per_deal for run in self.runs]
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    mean: float
    """The mean reward of `a`, less that of `b`, over the same deals."""
    interval: Interval | None
    a: Evaluation
    b: Evaluation

    def _report(self) -> Report:
        return side_by_side([self.a, self.b], [Figure(self.mean, self.interval), None])


def side_by_side(
    results: Sequence[Evaluation], differences: Sequence[Figure | None] = ()
) -> Report:
    """An agent to a column. The differences are from the first agent that has none."""
    first, names = results[0], [result.agent for result in results]
    report: list[str | Table] = [first.title]
    games = min(result.games // len(getattr(result, "runs", [result])) for result in results)
    deals = f"{first.episodes:,} deals from seed {first.seed}"
    deals += f", {games:,} games" if games > first.episodes else ""
    if any(result.exact for result in results):
        report += [Table("Exact", names, [dict(_exact_cells(result)) for result in results])]
        report += ["Those count every possible deal. Below is a sample, which luck moves."]
    cells = [dict(_played_cells(result)) for result in results]
    for column, figure in zip(cells, differences, strict=False):
        column |= {"paired difference": figure.text("+.4f")} if figure else {}
    report += [f"{deals}, with 95% intervals:", Table("Played", names, cells)]
    if any(differences):
        report += [f"A paired difference is in mean reward, from {names[differences.index(None)]}."]
    return report


def _exact_cells(result: Evaluation) -> Iterator[tuple[str, str]]:
    if exact := result.exact:
        interval = getattr(result, "exact_interval", None)
        yield "expected reward", Figure(exact.expected_reward, interval).text("+.6f")
        yield "regret", f"{exact.regret:.6f}"
        yield from ((name, f"{getattr(exact, name):.4%}") for name in ("wins", "draws", "losses"))


def _played_cells(result: Evaluation) -> Iterator[tuple[str, str]]:
    yield "mean reward", Figure(result.mean_reward, result.mean_reward_interval).text("+.4f")
    yield "win rate", Figure(result.win_rate, result.win_rate_interval).text(".1%")
    for name in ("wins", "draws", "losses", "unfinished", *["illegal"] * bool(result.illegal)):
        yield name, f"{getattr(result, name):,}"
    for name, figure in result.figures.items():
        form = ".1%" if name.endswith("_rate") else _FORMS.get(name, ".2f")
        yield name.replace("_", " "), figure.text(form)
    for whose, usage in (("", result.usage), ("opponent's ", result.opponent_usage)):
        yield from usage.cells(whose).items() if usage else ()
    if isinstance(result, MeanOverSeeds):
        yield "seeds", str(len(result.runs))
