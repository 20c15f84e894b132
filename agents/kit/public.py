"""The public part of a kit: what a game in another package may give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .controls import Controls
from .dialogue import Dialogue


@dataclass(frozen=True, kw_only=True)
class Kit:
    """What a game adds to `make`, training, evaluation and play."""

    agents: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """The game's own agents, each built as `build(game, seed, **settings)`."""
    best: tuple[str, ...] = ()
    """Who gives hints: the first of these names that can play the seat, else the house player."""
    episodes: int = 1000
    """How many deals an evaluation plays unless told."""
    tuned_settings: Path | None = None
    """A TOML file that changes the methods' default settings, and may name the default `algo`."""
    dialogue: type[Dialogue] | None = None
    controls: type[Controls] | None = None
