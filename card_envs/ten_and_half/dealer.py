"""The documented dealer, who hits exactly when behind. It is the default opponent."""

import numpy as np

from card_envs.core.game import HousePlayer
from card_envs.jit import compiled, inlined

from .observation import OTHER_TOTAL, OWN_TOTAL, read_total
from .rulebook import DEALERS_RULE
from .rules import HIT, STAND, TenAndHalfState


@inlined
def _hit_when_behind(own_total: int, other_total: int) -> int:
    return HIT if own_total < other_total else STAND


@inlined
def choose(state: TenAndHalfState) -> int:
    return _hit_when_behind(state.totals[state.seat], state.totals[1 - state.seat])


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    own_total = read_total(observation, OWN_TOTAL)
    return _hit_when_behind(own_total, read_total(observation, OTHER_TOTAL))


HOUSE_PLAYER = HousePlayer("dealer", choose_seen, choose, DEALERS_RULE)
