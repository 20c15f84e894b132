"""Monte Carlo playouts by the compiled players. `seating/playouts.py` has those by agents."""

import sys

import numpy as np

from card_envs.core.chance import branch
from card_envs.core.structs import Array, Bits
from card_envs.engine.batch import Batch, compiled_player
from card_envs.engine.binding import bound
from card_envs.engine.determinization import determinize
from card_envs.engine.step import compiled_action, game
from card_envs.engine.step_limit import NO_LIMIT, STEPS_WITHOUT_A_LIMIT
from card_envs.jit import compiled


def playouts(table: Batch, count: int, seed: int, player: str, resample: bool) -> np.ndarray:
    """Each seat's reward in `count` games from the only table of `table`."""
    rewards, key = np.empty((count, table.game.seats), np.float32), np.uint64(seed % 2**64)
    scratch, mask = np.empty_like(table.tables), np.empty(table.game.actions, np.int8)
    play = bound(table.game, sys.modules[__name__]).play_out
    play(table.tables, scratch, mask, key, compiled_player(table.game, player), resample, rewards)
    return rewards


@compiled
def play_out(
    origin: Array,
    scratch: Array,
    mask: Array,
    seed: Bits,
    player: int,
    resamples: bool,
    rewards: Array,
) -> None:
    """A game for each row of `rewards`. `origin` and `scratch` hold one table each."""
    table = scratch[0]
    state = table.state
    for number in range(len(rewards)):
        scratch[0] = origin[0]
        for seat in range(game.SEATS):
            state.rewards[seat] = 0
        if table.step_limit == NO_LIMIT:
            table.step_limit = table.steps[state.seat] + STEPS_WITHOUT_A_LIMIT
        table.chance.position = branch(seed, number)
        if resamples and not state.over:
            determinize(table, branch(seed, number))
        while not state.over and table.steps[state.seat] < table.step_limit:
            table.steps[state.seat] += 1
            game.apply(state, compiled_action(table, player, mask))
        for seat in range(game.SEATS):
            rewards[number, seat] = state.rewards[seat]
