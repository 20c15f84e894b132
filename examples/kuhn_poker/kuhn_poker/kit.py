"""Optional: each training run ends with its agent's exploitability, computed exactly."""

from itertools import permutations, product
from typing import Any

import numpy as np

from card_agents.new_game import Kit

from .game import BET, CARDS, LAYOUT, KuhnPoker, apply, observe


def _worths(agent: Any, state: Any, rival: int) -> np.ndarray:
    """What `rival` earns from here, for each way to move before a bet and facing one."""
    if state.over:
        return np.full(4, state.rewards[rival])
    seen, after = np.zeros(LAYOUT.size, np.float32), []
    observe(state, int(state.seat), seen)
    for action in range(2):
        apply(child := state.copy(), action)
        after.append(_worths(agent, child, rival))
    if state.seat != rival:
        return agent.action_probabilities(seen, np.ones(2)) @ after
    faces_bet = int(state.turns > 0 and state.moves[state.turns - 1] == BET)
    return np.choose([plan[faces_bet] for plan in product(range(2), repeat=2)], after)


def exploitability(agent: Any) -> float:
    """What the best reply earns in a game, averaged over the seats. At equilibrium it is 0."""
    worths = np.zeros((2, max(CARDS) + 1, 4))
    for rival, deck in product(range(2), permutations(CARDS)):
        state = KuhnPoker().blank_state()
        state.deck[:] = deck
        worths[rival, deck[rival]] += _worths(agent, state, rival) / 6
    return float(worths.max(axis=2).sum() / 2)


def _findings(agent: Any) -> dict[str, float]:
    agent.deterministic = False  # poker cannot be played well without chance
    return {"exploitability": exploitability(agent)}


KIT = Kit(findings=_findings)
