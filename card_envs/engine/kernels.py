"""The step as a GPU runs it, with a thread for each table.

`binding.py` copies these functions for each game, as it does those of `step.py`. A thread cannot
raise an exception, so it writes its row plus one into `faults`, where the host finds it later.
"""

from typing import Any

import numpy as np

from card_envs.core.log import is_hidden_from, read_entry
from card_envs.core.structs import Array
from card_envs.jit import compiled, inlined, int64

from .step import (
    advance_table,
    apply_logged,
    game,
    is_finished,
    is_refused,
    next_episode,
    play_on,
    report_on_zeros,
)
from .table import NO_MOVE

# The jobs of `run_job`. They share one kernel, because each kernel takes seconds to compile.
STEP, STEP_OR_DEAL, DEAL_CHOSEN, REPORT = range(4)

# The indices of `faults`.
REFUSED, OUTSIDE_THE_SPACE, RULES_RAISED = range(3)
FAULTS = 3


@compiled
def check_row(row: int, tables: Array, actions: Array, faults: Array) -> None:
    if is_refused(tables[row], actions[row], True):
        faults[REFUSED] = row + 1


@compiled
def run_job(
    row: int, job: int, tables: Array, actions: Array, logs: Array, out: Any, faults: Array
) -> None:
    """For `DEAL_CHOSEN`, an action of 1 chooses a table, and other rows are left untouched."""
    table, action = tables[row], actions[row]
    if job == DEAL_CHOSEN and not action:
        return
    # An exception silently ends its thread, which leaves this flag set for the next launch.
    if table.in_a_kernel:
        faults[RULES_RAISED] = row + 1
    table.in_a_kernel = True
    if job == DEAL_CHOSEN:
        next_episode(table, False)
        play_on(table, logs[row])
    elif job != REPORT:
        if not 0 <= action < game.ACTIONS:
            faults[OUTSIDE_THE_SPACE], action = row + 1, NO_MOVE
        advance_table(table, action, job == STEP_OR_DEAL, logs[row])
    report_on_zeros(table, out, row)
    table.in_a_kernel = False


@compiled
def observe_row(row: int, states: Array, games: Array, seats: Array, out: Array) -> None:
    game.observe(states[games[row]], seats[row], out[row])


@compiled
def begin_move(row: int, tables: Array, logs: Array, actions: Array) -> None:
    """Play a row of legal actions, padded with -1. They end no move, and count as no steps."""
    for action in actions[row]:
        if action >= 0 and not is_finished(tables[row]):
            apply_logged(tables[row], action, logs[row])


@inlined
def _pair_of(entry: int, viewer: int) -> int:
    """The place and the action as two int32 in one word, which lets the loops be vectorized."""
    action, seat = read_entry(int64(entry))
    action = -1 if game.HAS_SECRETS and is_hidden_from(entry, viewer) else action
    return action * 2**32 + seat - viewer + (game.SEATS if seat < viewer else 0)


@inlined
def write_history(place: int, tables: Array, logs: Array, rows: Array, out: Array) -> None:
    """The latest actions at one of `rows`, as the seat to act has seen them.

    Without `rows` it serves every table, for the seat whose observation is due.
    """
    row = rows[place] if len(rows) else place
    table, log, history = tables[row], logs[row], out[place]
    viewer = table.state.seat if len(rows) else table.viewer
    count = min(table.logged, len(history))
    first = table.logged - count & len(log) - 1
    start, before_wrap = len(history) - count, min(count, len(log) - first)
    for number in range(len(history)):
        history[number] = -1
    for number in range(before_wrap):
        history[np.uint64(start + number)] = _pair_of(log[np.uint64(first + number)], viewer)
    for number in range(count - before_wrap):
        history[np.uint64(start + before_wrap + number)] = _pair_of(log[number], viewer)
