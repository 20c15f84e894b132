"""The regret of played games: what each choice gave away against the exact action values.

By the performance difference lemma, its mean is the optimum less the agent's expected reward. It is
free of the luck of the cards that came, so it needs far fewer games than the mean reward does.
"""

from typing import Any

import numpy as np

from card_envs.core.log import read_entry
from card_envs.core.options import Setup
from card_envs.core.state import take_states
from card_envs.engine.batch import Batch
from card_envs.ten_and_half.rules import HIT

from .exact import evaluator_for


def trails(ended: Batch) -> np.ndarray:
    """Each game's actions as the bits of a number, from the lowest on, and then a one.

    A float holds it exactly, since a game has fewer than 50 actions.
    """
    counts = ended.tables["logged"]
    places = np.arange(counts.max())
    entries: Any = ended.logs[:, places]
    actions = np.where(places < counts[:, None], read_entry(entries)[0], 0)
    return (actions << places).sum(axis=1) + (1 << counts)


def regrets(
    setup: Setup, seat: int, dealt: Batch, trails: np.ndarray, rewards: np.ndarray
) -> tuple[np.ndarray, float]:
    """Those of the games of `dealt`, which are played again, and the seat's optimal reward."""
    evaluator = evaluator_for(setup, seat)
    states, trails = dealt.states(), trails.astype(np.int64)
    lost = np.zeros(len(trails))
    while trails.any():
        rows = np.flatnonzero((trails > 0) & ~states["over"] & (states["seat"] == seat))
        values = evaluator.action_values(take_states(states, rows))
        chosen = np.where(trails[rows] & 1 == HIT, values[:, HIT], values[:, 1 - HIT])
        # A game that stops at a choice was forfeited or cut short there.
        lost[rows] += values.max(axis=1) - np.where(trails[rows] == 1, rewards[rows], chosen)
        dealt.advance(trails & 1)
        trails >>= 1
    return lost, float(evaluator.best[0] - evaluator.best[-1])
