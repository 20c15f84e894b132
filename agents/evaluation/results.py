"""What an evaluation finds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from card_agents.kit.built_in import Exact

Interval = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    mean: float
    interval: Interval | None
    """The 95% interval. One deal gives none, except for a rate."""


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


@dataclass(frozen=True)
class Evaluation:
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


@dataclass(frozen=True)
class Comparison:
    mean: float
    """The mean reward of `a`, less that of `b`, over the same deals."""
    interval: Interval | None
    a: Evaluation
    b: Evaluation
