"""The regret of played games: what each choice gave away against the exact action values.

By the performance difference lemma, its mean is the optimum less the agent's expected reward. It is
free of the luck of the cards that came, so it needs far fewer games than the mean reward does.
"""

import numpy as np

from card_envs.core.options import Setup
from card_envs.core.state import take_states
from card_envs.engine.batch import Batch

from .exact import evaluator_for


def regrets(
    setup: Setup, seat: int, dealt: Batch, actions: np.ndarray, rewards: np.ndarray
) -> tuple[np.ndarray, float]:
    """Those of the games of `dealt`, which are played again, and the seat's optimal reward."""
    evaluator, states = evaluator_for(setup, seat), dealt.states()
    lost, going = np.zeros(len(actions)), np.ones(len(actions), bool)
    for action in (*actions.T.astype(np.int64), np.full(len(actions), -1)):
        rows = np.flatnonzero(going & ~states["over"] & (states["seat"] == seat))
        values = evaluator.action_values(take_states(states, rows))
        going &= action >= 0
        # A game that stops at a choice was forfeited or cut short there.
        chosen = np.where(going[rows], values[np.arange(len(rows)), action[rows]], rewards[rows])
        lost[rows] += values.max(axis=1) - chosen
        dealt.advance(action.clip(0))
    return lost, float(evaluator.best[0] - evaluator.best[-1])
