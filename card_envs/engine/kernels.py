"""The step as a GPU runs it, with a thread for each table.

`binding.py` copies these functions for each game, as it does those of `step.py`. A thread cannot
raise an exception, so it writes its row plus one into `faults`, where the host finds it later.
"""

from typing import Any

from card_envs.core.structs import Array
from card_envs.jit import compiled

from .step import advance_table, game, is_refused, next_episode, play_on, report_on_zeros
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
    row: int, job: int, tables: Array, actions: Array, no_log: Array, out: Any, faults: Array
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
        play_on(table, no_log)
    elif job != REPORT:
        if not 0 <= action < game.ACTIONS:
            faults[OUTSIDE_THE_SPACE], action = row + 1, NO_MOVE
        advance_table(table, action, job == STEP_OR_DEAL, no_log)
    report_on_zeros(table, out, row)
    table.in_a_kernel = False


@compiled
def observe_row(row: int, states: Array, games: Array, seats: Array, out: Array) -> None:
    game.observe(states[games[row]], seats[row], out[row])
