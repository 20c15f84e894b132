"""The step as the processor runs it, over the tables of a batch. It is bound as `step.py` is."""

from typing import Any

from card_envs.core.records import Array
from card_envs.jit import compiled
from card_envs.jit.intrinsics import fetch_add

from .step import (
    advance_table,
    apply_logged,
    game,
    is_finished,
    is_refused,
    next_episode,
    play_on,
    player_to_act,
    report_on_zeros,
    show_seat,
)
from .step_limit import is_at_limit
from .table import AGENT, MOST_ACTIONS_A_STEP, NO_MOVE, RAISE

_TABLES_AT_A_TIME = 48
_TAKEN, _FROM_FRONT, _FROM_BACK, _DONE = range(4)
TALLIES = 4
ONLY_REPORT = -2


@compiled
def restart(tables: Array, rows: Array, stacked: Array, logs: Array) -> None:
    for place, row in enumerate(rows):
        next_episode(tables[row], stacked[place])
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


@compiled
def report(tables: Array, out: Any, first: int, end: int) -> None:
    seen, masks = out[:2]
    for row in range(first, end):
        for place in range(game.OBSERVATION_SIZE):
            seen[row, place] = 0
        for action in range(game.ACTIONS):
            masks[row, action] = 0
        report_on_zeros(tables[row], out, row)


@compiled
def step(
    tables: Array, actions: Array, autoreset: bool, logs: Array, out: Any, tally: Array, helps: bool
) -> None:
    """`advance` and `report`, a few tables at a time.

    Any number of threads may call this with one `tally` of zeros. Each takes the next tables until
    none are left, so a thread that wakes late delays nobody, and returns once all are done.
    """
    blocks = -(-len(tables) // _TABLES_AT_A_TIME)
    while fetch_add(tally, _TAKEN, 1) < blocks:
        # Helpers work from the far end, so that a table tends to stay in one core's cache.
        number = fetch_add(tally, _FROM_BACK if helps else _FROM_FRONT, 1)
        start = (blocks - 1 - number if helps else number) * _TABLES_AT_A_TIME
        stop = min(start + _TABLES_AT_A_TIME, len(tables))
        advance(tables[start:stop], actions[start:stop], autoreset, logs[start:stop])
        report(tables, out, start, stop)
        fetch_add(tally, _DONE, 1)
    while fetch_add(tally, _DONE, 0) < blocks:
        pass


@compiled
def step_one(
    tables: Array, action: int, logs: Array, seen: Array, mask: Array, rewards: Array
) -> tuple[float, bool, bool, bool, bool, int, bool]:
    """`advance` and `report` for a single env. Last comes whether its log needs more room."""
    table = tables[0]
    if action != ONLY_REPORT:
        advance_table(table, action, False, logs[0])
    state = table.state
    show_seat(state, table.viewer, seen, mask)
    for seat in range(game.SEATS):
        rewards[seat] = state.rewards[seat]
    reward, success = state.rewards[table.actor], state.won[table.actor] != 0
    log_is_full = table.logged + MOST_ACTIONS_A_STEP > logs.size
    return reward, state.over, is_at_limit(table), success, table.illegal, table.viewer, log_is_full


@compiled
def show(tables: Array, rows: Array, seats: Array, seen: Array, masks: Array) -> None:
    for place, row in enumerate(rows):
        show_seat(tables[row].state, seats[place], seen[place], masks[place])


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
            game.forfeit(tables[row].state)
            continue
        apply_logged(tables[row], actions[place], logs[row])
        play_on(tables[row], logs[row])
