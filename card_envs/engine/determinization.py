"""Deals anew what a seat cannot see. `binding.py` copies these functions for each game."""

from card_envs.core.chance import branch
from card_envs.core.structs import Array, Bits
from card_envs.jit import compiled, inlined

from .step import game, next_episode, play_on, random_action
from .table import Table

_TRIAL_GAMES, _LONGEST_TRIAL, _TRIAL_ACTIONS = 10_000, 1000, 1_000_000


@inlined
def determinize(table: Table, seed: Bits) -> None:
    table.chance.position = branch(seed, 0)
    # The real game's later draws and reshuffles are hidden too.
    table.state.stacked, table.state.shuffler.position = 0, branch(seed, 3)
    game.resample(table.state, table.chance)
    table.chance.position = branch(seed, 1)
    table.seed = branch(seed, 2)


@compiled
def resample(tables: Array, seed: Bits) -> None:
    determinize(tables[0], seed)


@compiled
def start_at_position(tables: Array, row: int, seat: int, resamples: bool, logs: Array) -> None:
    """The table has the position's state. Deal what `seat` cannot see, and let opponents play."""
    table, state = tables[row], tables[row].state
    if resamples:
        seed, to_act, state.seat = table.seed, state.seat, seat
        determinize(table, branch(seed, table.episode))
        table.seed, state.seat = seed, to_act
    play_on(table, logs[row])


@compiled
def lowest_reward(tables: Array, mask: Array) -> float:
    """The lowest that any seat earns in some random games."""
    table, lowest, actions = tables[0], 0.0, 0
    for _ in range(_TRIAL_GAMES):
        next_episode(table, False)
        end = min(actions + _LONGEST_TRIAL, _TRIAL_ACTIONS)
        while actions < end and not table.state.over:
            actions += 1
            game.apply(table.state, random_action(table, mask))
        for seat in range(game.SEATS):
            lowest = min(lowest, table.state.rewards[seat])
    return lowest
