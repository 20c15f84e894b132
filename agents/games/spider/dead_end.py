"""Detects, by depth-first search, that no moves can ever turn a card or finish a run again."""

import numpy as np

from card_envs.core.chance import branch
from card_envs.core.state import copy_state
from card_envs.core.structs import Array, Bits
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, DEAL, SpiderState

_MOST_POSITIONS = 2**13
_SLOTS = 4 * _MOST_POSITIONS


@inlined
def _key(state: SpiderState) -> Bits:
    """A hash of the face-up cards that is the same for any order of the columns."""
    total = np.uint64(0)
    for column in range(COLUMNS):
        key = branch(0, state.face_down[column])
        for place in range(state.face_down[column], state.lengths[column]):
            key = branch(key, state.columns[column, place])
        total += key
    return total | np.uint64(1)


@inlined
def is_new(keys: Array, key: Bits) -> bool:
    """Adds an odd key to a transposition table, which starts as zeros and must never fill up."""
    slot = int64(key >> np.uint64(8)) % len(keys)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) % len(keys)
    new, keys[slot] = keys[slot] == 0, key
    return new


@compiled
def _leads_nowhere(state: SpiderState, keys: Array, path: Array) -> bool:
    """Tries every legal move in place, and backtracks by moving the same cards back."""
    progress, depth, action, positions = (state.runs, state.face_down.sum()), 0, 0, 0
    is_new(keys, _key(state))
    while action < DEAL or depth:
        if action == DEAL:
            depth -= 1
            action = path[depth]
        elif rules.is_legal(state, action):
            rules.apply(state, action)
            if (state.runs, state.face_down.sum()) != progress or positions == _MOST_POSITIONS:
                return False
            if is_new(keys, _key(state)):
                path[depth] = action
                depth, action, positions = depth + 1, 0, positions + 1
                continue
        else:
            action += 1
            continue
        source, target, count = rules.move_of(action)
        rules.apply(state, rules.move_action(target, source, count))
        action += 1
    return True


def is_dead_end(state: SpiderState) -> bool:
    """Also False if there are too many positions to try. No face-down card affects the answer."""
    if state.over or state.deals_left:
        return False
    keys, path = np.zeros(_SLOTS, np.uint64), np.empty(_MOST_POSITIONS, np.int64)
    return _leads_nowhere(copy_state(state), keys, path)
