"""The step on the CPU, over the tables of a batch. `binding.py` copies it for each game."""

from typing import Any

import numpy as np

from card_envs.core.structs import Array
from card_envs.jit import compiled, holding_the_gil, inlined
from card_envs.jit.intrinsics import assume, fetch_add, prefetch_row
from card_envs.jit.new_arrays import hand_over, new_array

from .kernels import write_history
from .step import (
    advance_table,
    apply_logged,
    game,
    is_finished,
    is_refused,
    next_episode,
    observe_seat,
    play_on,
    player_to_act,
    report_on_zeros,
)
from .step_limit import is_at_limit
from .table import AGENT, MOST_ACTIONS_A_STEP, NO_MOVE, RAISE, TERMINATED, TRUNCATED
from .verdict import forfeit

_TABLES_AT_A_TIME = 48
_ROWS_AHEAD = 2
_FLOATS_IN_THE_CACHE = 2**20
_TAKEN, _FROM_FRONT, _FROM_BACK, _DONE = range(4)
TALLIES = 4
ONLY_REPORT = -2


def give_up(tally: Array) -> None:
    """Let the other threads of `step` return, after one has raised."""
    tally[_TAKEN] = tally[_DONE] = 2**62


@compiled
def restart(tables: Array, rows: Array, given: Array, logs: Array) -> None:
    for place, row in enumerate(rows):
        next_episode(tables[row], given[place])
        play_on(tables[row], logs[row])


@compiled
def first_refused(tables: Array, actions: Array) -> int:
    """The first row whose action must raise, or -1."""
    strict = tables[0].on_illegal == RAISE
    for row, action in enumerate(actions):
        if is_refused(tables[row], action, strict):
            return row
    return -1


@compiled
def advance(tables: Array, actions: Array, autoreset: bool, logs: Array) -> None:
    for row in range(len(tables)):
        advance_table(tables[row], actions[row], autoreset, logs[row])


@inlined
def _report_row(tables: Array, out: Any, row: int) -> None:
    observations, masks = out[:2]
    for place in range(game.CLEARED_SIZE):
        observations[row, place] = 0
    for action in range(game.ACTIONS):
        masks[row, action] = 0
    report_on_zeros(tables[row], out, row)


@compiled
def report(tables: Array, out: Any) -> None:
    for row in range(len(tables)):
        _report_row(tables, out, row)


@inlined
def _assume_shapes(out: Any) -> None:
    assume(out[0].shape[1] == game.OBSERVATION_SIZE)
    assume(out[1].shape[1] == game.ACTIONS)
    assume(out[3].shape[1] == game.SEATS)


@inlined
def _deal_at_once(tables: Array, logs: Array, out: Any, finals: Any, row: int) -> None:
    """Report a finished game in `finals`, and the next one's start in `out`.

    That keeps the rewards and the kind of end, since they belong to this step.
    """
    _assume_shapes(finals)
    _report_row(tables, finals, row)
    next_episode(tables[row], False)
    play_on(tables[row], logs[row])
    _report_row(tables, out, row)
    _, _, reward, rewards, _, flags = out
    reward[row] = finals[2][row]
    for seat in range(game.SEATS):
        rewards[row, seat] = finals[3][row, seat]
    for flag in (TERMINATED, TRUNCATED):
        flags[flag, row] = finals[5][flag, row]


@compiled
def step(
    tables: Array,
    actions: Array,
    autoreset: bool,
    logs: Array,
    out: Any,
    finals: Any,
    tally: Array,
    helps: bool,
) -> None:
    """`advance` and `report`, a few tables at a time. With `finals`, it deals in the same step.

    Any number of threads may call this with one `tally` of zeros. Each takes the next tables until
    none are left, so a thread that wakes late delays nobody, and returns once all are done.
    """
    blocks = -(-len(tables) // _TABLES_AT_A_TIME)
    _assume_shapes(out)
    is_large = len(tables) * game.OBSERVATION_SIZE > _FLOATS_IN_THE_CACHE
    while fetch_add(tally, _TAKEN, 1) < blocks:
        # Helpers work from the far end, so that a table tends to stay in one core's cache.
        number = fetch_add(tally, _FROM_BACK if helps else _FROM_FRONT, 1)
        start = (blocks - 1 - number if helps else number) * _TABLES_AT_A_TIME
        for row in range(start, min(start + _TABLES_AT_A_TIME, len(tables))):
            assume(row >= 0)  # or every array tests for a negative index
            if is_large:  # later rows can arrive in the cache while this one plays
                prefetch_row(tables, row + 2 * _ROWS_AHEAD)
                prefetch_row(out[0], row + _ROWS_AHEAD)
                prefetch_row(out[1], row + _ROWS_AHEAD)
            advance_table(tables[row], actions[row], autoreset, logs[row])
            if finals is not None and is_finished(tables[row]):
                _deal_at_once(tables, logs, out, finals, row)
            else:
                _report_row(tables, out, row)
        fetch_add(tally, _DONE, 1)
    while fetch_add(tally, _DONE, 0) < blocks:
        pass


@holding_the_gil
def step_one(tables: Array, action: int, logs: Array) -> tuple[Any, ...]:
    """`advance` and `report` for a single env. The last value says whether its log must grow."""
    table = tables[0]
    if action != ONLY_REPORT:
        advance_table(table, action, False, logs[0])
    state = table.state
    observation, mask = (
        new_array(game.OBSERVATION_SIZE, np.float32),
        new_array(game.ACTIONS, np.int8),
    )
    observe_seat(state, table.viewer, observation, mask)
    rewards = new_array(game.SEATS, np.float32)
    for seat in range(game.SEATS):
        rewards[seat] = state.rewards[seat]
    return (
        hand_over(observation),
        hand_over(mask),
        hand_over(rewards),
        state.rewards[table.actor],
        state.over,
        is_at_limit(table),
        state.won[table.actor] != 0,
        table.illegal,
        table.viewer,
        table.logged + MOST_ACTIONS_A_STEP > logs.size,
    )


@compiled
def observe(tables: Array, rows: Array, seats: Array, observations: Array, masks: Array) -> None:
    for place, row in enumerate(rows):
        observe_seat(tables[row].state, seats[place], observations[place], masks[place])


@compiled
def fill_masks(tables: Array, masks: Array) -> None:
    for row in range(len(tables)):
        state = tables[row].state
        for action in range(game.ACTIONS):
            masks[row, action] = state.over
        if not state.over:
            game.fill_mask(state, masks[row])


@compiled
def write_histories(tables: Array, logs: Array, rows: Array, out: Array) -> None:
    for place in range(len(out)):
        write_history(place, tables, logs, rows, out)


@compiled
def find_agents_to_act(tables: Array, rows: Array) -> int:
    """Fill `rows` with the tables that wait for an opponent's agent, and count them."""
    count = 0
    for row in range(len(tables)):
        if not tables[row].state.over and player_to_act(tables[row]) == AGENT:
            rows[count] = row
            count += 1
    return count


@compiled
def find_unfinished(tables: Array, rows: Array) -> int:
    """Fill `rows` with the tables that take another step, and count them."""
    count = 0
    for row in range(len(tables)):
        if not is_finished(tables[row]):
            rows[count] = row
            count += 1
    return count


@compiled
def answer(tables: Array, rows: Array, actions: Array, logs: Array) -> None:
    """Play the agents' actions, which the caller has checked. `NO_MOVE` forfeits."""
    for place, row in enumerate(rows):
        if actions[place] == NO_MOVE:
            tables[row].offenders |= 1 << tables[row].state.seat
            forfeit(tables[row])
        else:
            apply_logged(tables[row], actions[place], logs[row])
        play_on(tables[row], logs[row])
