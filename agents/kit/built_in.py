"""The further hooks that our own four games use. They are not public, and may change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from card_envs.core.game import Game, sides_of
from card_envs.core.options import Setup
from card_envs.seating.turns import Turn

from .advice import Advice
from .public import Kit

WinningActions = Callable[[np.ndarray], np.ndarray]
"""For each observation, an action that is sure to earn the highest reward there is, or -1."""


@dataclass(frozen=True)
class Exact:
    """From a walk of the whole game tree: probabilities and expectations, with no sampling."""

    expected_reward: float
    wins: float
    draws: float
    losses: float
    optimal_reward: float
    regret: float


class Method(NamedTuple):
    """A choice for `--algo`."""

    trainer: str
    """As "module:class", so that torch loads late."""
    settings: type
    about: str
    refusal: Callable[[Game], str | None] = lambda game: None
    """Why it cannot serve a game, in words that follow its name."""
    unstored: Callable[[dict[str, Any]], dict[str, Any]] = lambda stored: {}
    """The values that an older run implicitly had for settings that were added after it began."""
    takes_network: bool = False
    """Whether a user's own network can take the place of its layers."""
    takes_pool: bool = True
    """Whether it learns from the env's deals alone, so that `num_deals` holds for it."""


@dataclass(frozen=True, kw_only=True)
class BuiltInKit(Kit):
    # Agents.
    only_when_named: tuple[str, ...] = ()
    """Those of `agents` that are too slow to join a command that names no agent."""
    simulations: int = 1000
    """The default of `ismcts`."""
    outside_agents: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """Other projects' agents, built as `agents` are. They too play only when they are named."""
    agent_in_folder: Callable[[Path], Callable[..., Any] | None] = lambda folder: None
    """How to build the agent in a folder of another project's weights, if this is one."""
    trained: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """For each `variant`, the run folders that ship as `trained-v0` and on."""
    usual_trained: Callable[[Any], int] = lambda game: -1
    """The version that is `trained` under the game's options, or -1 for the newest."""
    policies: tuple[Any, ...] = ()
    """The kinds of network that only this game has, as subclasses of `Learned`."""
    winning_actions: Callable[[Any], WinningActions | None] = lambda game: None
    """Finds actions that win at once. A learned agent plays them, whatever its network says."""

    # Advice.
    exact_advice: Callable[[Turn, Any, Any], Advice | None] = lambda turn, agent, opponent: None
    """Where it is given None for the agent or the opponent, it takes the usual one."""
    advice_without_a_table: Callable[[Any, Any, bool], Advice | None] = lambda *arguments: None
    """For a written position at which no game can start. It is given the game too, and whether
    the agent and the opponent are the usual ones."""
    endgame_at: Callable[[Any], dict[str, Any] | None] | None = None
    """A state's hands as a written endgame, if that is quick to solve."""
    endgame_agent: Callable[..., Any] | None = None
    """Builds `solver`, who is the opponent and gives the hints in a position that hides nothing."""

    # Training.
    methods: Mapping[str, Method] = field(default_factory=dict)
    """The game's own choices for `--algo`."""
    check_learnable: Callable[[Any], None] = lambda game: None
    """Raises for options that leave nothing to learn."""
    seats_differ: bool = False
    """Whether what is learned in one seat is useless in another."""
    curve_figures: tuple[str, ...] = ()
    """Those of `figures` that a learning curve follows too."""

    # Evaluation.
    figures: Callable[[np.recarray, int], Mapping[str, np.ndarray]] | None = None
    """More values to average, one for each game, from the last states and the agent's seat. NaN
    leaves a game out. A figure whose name ends in `_rate` has only zeros and ones."""
    figure_bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that such a value can be, where that is known."""
    sides: Callable[[Game], tuple[tuple[int, ...], ...]] = sides_of
    """The seats that an agent holds each time, where it plays a deal from every side."""
    exact: Callable[[Any, Setup, int | None, Callable[[int], None]], Exact | None] | None = None
    """Walks the game tree, given the agent, the setup, the step limit and a progress counter."""
    regrets: Callable[..., tuple[np.ndarray, float]] | None = None
    """What the agent's choices gave away in each game, and the optimal reward. It is given the
    setup, the seat, a batch at the games' deals, their actions and their rewards."""
    best_response: Callable[[Game, Any, list[int], int | None], Any] | None = None
    """A quicker one, given the game, an agent, the seats that it holds, and the step limit."""
    chart: Callable[[Mapping[str, Any], Setup], Any] | None = None
    """Draws agents' policies on a matplotlib figure."""


def shipped_in(folder: Path) -> list[Path]:
    """For `trained`: the run folders `trained-v0` and on."""
    return [folder / f"trained-v{n}" for n, _ in enumerate(folder.glob("trained-v*"))]
