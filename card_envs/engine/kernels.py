"""The step as a GPU runs it, with a thread for each table. It is bound as `step.py` is.

A thread can raise nothing, so it notes its row, counted from 1, in `faults`.
"""

from typing import Any

from card_envs.core.records import Array
from card_envs.jit import compiled

from .step import advance_table, game, is_refused, next_episode, play_on, report_on_zeros
from .table import NO_MOVE

# The jobs. They share a kernel, because each kernel takes seconds to compile.
STEP, STEP_OR_DEAL, DEAL_CHOSEN, REPORT = range(4)

REFUSED, OUTSIDE_THE_SPACE, RULES_RAISED = range(3)
FAULTS = 3


@compiled
def check_row(row: int, tables: Array, actions: Array, faults: Array) -> None:
    if is_refused(tables[row], actions[row], True):
        faults[REFUSED] = row + 1


@compiled
def serve_row(
    row: int, job: int, tables: Array, actions: Array, no_log: Array, out: Any, faults: Array
) -> None:
    """For `DEAL_CHOSEN`, an action of 1 chooses a table, and the others' rows stay as they are."""
    table, action = tables[row], actions[row]
    if job == DEAL_CHOSEN and not action:
        return
    # An exception only ends its thread, so the mark is then still there at the next call.
    if table.in_a_kernel:
        faults[RULES_RAISED] = row + 1
    table.in_a_kernel = True
    if job == DEAL_CHOSEN:
        next_episode(table, False)
        play_on(table, no_log)
    elif job != REPORT:
        if not 0 <= action < game.ACTIONS:
            faults[OUTSIDE_THE_SPACE], action = row + 1, NO_MOVE
        advance_table(table, action, job == STEP_OR_DEAL, no_log)
    report_on_zeros(table, out, row)
    table.in_a_kernel = False


@compiled
def observe_row(row: int, states: Array, games: Array, seats: Array, seen: Array) -> None:
    game.observe(states[games[row]], seats[row], seen[row])
