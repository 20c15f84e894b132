"""What a game may add to `make`, training, evaluation and play."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from card_agents.agent import Agent
from card_agents.players.policy import Learned, WinningActions
from card_envs.core.game import Game
from card_envs.core.options import Setup

if TYPE_CHECKING:
    from card_agents.evaluation.results import Exact
    from card_agents.play.controls import Controls
    from card_agents.play.dialogue import Dialogue
    from card_agents.training.methods import Method


@dataclass(frozen=True, kw_only=True)
class Kit:
    agents: Mapping[str, Callable[..., Agent]] = field(default_factory=dict)
    """The game's own agents, each built as `build(game, seed, **settings)`."""
    only_when_named: tuple[str, ...] = ()
    """Those of them that are too slow to join a command that names no agent."""
    outside_agents: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """Other projects' agents, built in the same way. They too play only when they are named."""
    agent_in_folder: Callable[[Path], Callable[..., Any] | None] = lambda folder: None
    """How to build the agent in a folder of another project's weights, if this is one."""
    best: tuple[str, ...] = ()
    """Who gives hints: the first of these names that can play the seat, else the house player."""
    trained: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """For each `variant`, the run folders that ship as `trained-v0` and on. The last is
    `trained`."""
    usual_trained: Callable[[Any], int] = lambda game: -1
    """Which of them is `trained` instead, where that depends on the game's options."""
    tuned_settings: Path | None = None
    """A TOML file that changes the methods' default settings, and may name the default `algo`."""
    dialogue: "type[Dialogue] | None" = None
    controls: "type[Controls] | None" = None
    policies: tuple[type[Learned], ...] = ()
    """The kinds of network that only this game has."""
    methods: Mapping[str, "Method"] = field(default_factory=dict)
    """The game's own choices for `--algo`."""
    figures: Callable[[np.recarray, int], Mapping[str, np.ndarray]] | None = None
    """More for an evaluation to average: a value a game, from the last states and the agent's
    seat. NaN leaves a game out. A name that ends in `_rate` is of zeros and ones."""
    figure_bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that such a value can be, where that is known."""
    curve_figures: tuple[str, ...] = ()
    """Those of them that a learning curve follows too."""
    findings: Callable[[Any], dict[str, float]] = lambda agent: {}
    """More figures of an agent that training has made, for the end of its run."""
    sides: Callable[[Game], tuple[tuple[int, ...], ...]] | None = None
    """Where an evaluation plays each deal several times: the seats that the agent holds in each."""
    episodes: int = 1000
    """How many deals an evaluation plays unless told."""
    seats_differ: bool = False
    """Whether what is learned in one seat is useless in another."""
    exact: "Callable[[Any, Setup, int | None, Callable[[int], None]], Exact | None] | None" = None
    """An agent's exact figures under a step limit, in a game small enough to walk. It reports the
    positions asked."""
    read_hands: Callable[[Any, Any], list[str] | None] = lambda written, game: None
    """The deck for a deal in the game's own notation: groups of text, or an object of JSON."""
    chart: Callable[[Mapping[str, Any], Setup, str], bytes] | None = None
    """Draws agents' policies for `evaluate --chart`, as a file of the given type."""
    winning_actions: Callable[[Any], WinningActions | None] = lambda game: None
    """What a learned agent plays, whatever its network says."""
    check_learnable: Callable[[Any], None] = lambda game: None
    """Raises for options that leave nothing to learn."""


def kit_for(game: Game) -> Kit:
    return resolve_name(game.kit) if isinstance(game.kit, str) else game.kit or Kit()


def shipped_in(folder: Path) -> list[Path]:
    """For `Kit.trained`: the run folders `trained-v0` and on."""
    return [folder / f"trained-v{n}" for n, _ in enumerate(folder.glob("trained-v*"))]
