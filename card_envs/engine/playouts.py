"""Determinization and Monte Carlo playouts. `binding.py` copies these functions for each game."""

from card_envs.core.chance import branch
from card_envs.core.structs import Array, Bits
from card_envs.jit import compiled, inlined

from .step import compiled_action, game, next_episode, play_on, random_action
from .step_limit import NO_LIMIT
from .table import Table

STEPS_WITHOUT_A_LIMIT = 10_000  # of one seat, since random play can go on for ever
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
