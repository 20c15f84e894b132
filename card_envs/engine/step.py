"""The compiled step that all games share: deals, opponents, illegal actions and step limits.

`binding.py` copies these functions for each game, and fills in `game`.
"""

from typing import Any

from card_envs.core.chance import below, branch
from card_envs.core.game import MOST_SEATS
from card_envs.core.records import Array
from card_envs.core.state import State
from card_envs.jit import compiled, inlined
from card_envs.jit.intrinsics import fetch_add

from .step_limit import is_at_limit
from .table import (
    AGENT,
    CALLER,
    DRAWN_SEAT,
    HOUSE,
    ILLEGAL,
    LOSE,
    NO_MOVE,
    RAISE,
    SUCCESS,
    TERMINATED,
    TRUNCATED,
    Table,
)

# The functions of the game's contract, its SEATS, ACTIONS and OBSERVATION_SIZE, and `house_action`.
game: Any = None

_TABLES_AT_A_TIME = 48
_TAKEN, _FROM_FRONT, _FROM_BACK, _DONE = range(4)
TALLIES = 4


@inlined
def default_fill_mask(state: State, mask: Array) -> None:
    for action in range(game.ACTIONS):
        mask[action] = game.is_legal(state, action)


@compiled
def default_forfeit(state: State) -> None:
    state.over = True
    for seat in range(game.SEATS):
        state.won[seat] = seat != state.seat
        state.rewards[seat] += 1 / (game.SEATS - 1) if seat != state.seat else -1


@inlined
def ask_by_state(table: Table) -> int:
    return game.choose(table.state)


@compiled
def ask_by_sight(table: Table) -> int:
    _show(table.state, table.state.seat, table.seen, table.mask)
    action = game.choose(table.seen, table.mask)
    if not (0 <= action < game.ACTIONS and table.mask[action]):
        raise ValueError("the house player's choose_seen gave an illegal action")
    return action


@inlined
def _player(table: Table) -> int:
    """Who plays the seat to act."""
    places_after_learner = table.state.seat - table.learner
    return table.players[places_after_learner + (game.SEATS if places_after_learner < 0 else 0)]


@inlined
def _is_finished(table: Table) -> bool:
    return table.state.over or (is_at_limit(table) and not table.plays_past_limit)


@inlined
def _clear_step(table: Table) -> None:
    table.illegal = False
    for seat in range(game.SEATS):
        table.state.rewards[seat] = 0


@inlined
def _deal(table: Table) -> None:
    state = table.state
    key = branch(table.seed, table.episode)
    state.shuffler.position = branch(key, 2 * table.attempt)
    table.chance.position = branch(key, 2 * table.attempt + 1)
    if not state.stacked:
        for place in range(len(state.deck)):
            state.deck[place] = table.unshuffled[place]
    state.drawn = state.seat = table.logged = table.offenders = 0
    state.over = False
    for seat in range(game.SEATS):
        state.won[seat] = False
        table.steps[seat] = 0
    _clear_step(table)
    table.fresh = True
    game.start(state)


@compiled
def random_action(table: Table) -> int:
    table.mask[:] = 0
    game.fill_mask(table.state, table.mask)
    legal = 0
    for action in range(len(table.mask)):
        legal += table.mask[action]
    if legal == 0:
        raise ValueError("a game that is not over has no legal action")
    to_skip = below(table.chance, legal)
    action = 0
    while to_skip >= table.mask[action]:
        to_skip -= table.mask[action]
        action += 1
    return action


@inlined
def _apply(table: Table, action: int, log: Array) -> None:
    if table.logged < len(log):
        log[table.logged] = action * MOST_SEATS + table.state.seat
    table.logged += 1
    game.apply(table.state, action)


@inlined
def _play_on(table: Table, log: Array) -> None:
    """Let the compiled opponents play, until the turn is the caller's or an agent's."""
    state = table.state
    while game.SEATS > 1:
        if state.over:
            if table.steps[table.viewer] > 0 or state.stacked or not table.redeals:
                return
            table.attempt += 1
            _deal(table)
        player = _player(table)
        if player == CALLER:
            table.viewer = state.seat
        if player == CALLER or player == AGENT:  # noqa: SIM109
            return
        _apply(table, game.house_action(table) if player == HOUSE else random_action(table), log)


@inlined
def _next_episode(table: Table, stacked: bool) -> None:
    table.episode += 1
    table.attempt = 0
    table.state.stacked = stacked
    table.lineup = table.next_lineup
    for place in range(game.SEATS):
        table.players[place] = table.next_players[place]
    _deal(table)
    drawn = table.seat_option == DRAWN_SEAT
    table.learner = below(table.chance, game.SEATS) if drawn else table.seat_option
    table.viewer = table.actor = table.learner


@inlined
def _act(table: Table, action: int, log: Array) -> None:
    state = table.state
    table.actor = state.seat
    table.steps[state.seat] += 1
    if action != NO_MOVE and game.is_legal(state, action):
        _apply(table, action, log)
    else:
        table.illegal = True
        table.offenders |= 1 << state.seat
        if table.on_illegal == LOSE:
            game.forfeit(state)


@inlined
def _show(state: State, seat: int, seen: Array, mask: Array) -> None:
    for place in range(game.OBSERVATION_SIZE):
        seen[place] = 0
    game.observe(state, seat, seen)
    # Another seat's mask would give its hand away.
    waits = state.over or seat != state.seat
    for action in range(game.ACTIONS):
        mask[action] = waits
    if not waits:
        game.fill_mask(state, mask)


@compiled
def restart(tables: Array, rows: Array, stacked: Array, logs: Array) -> None:
    for place, row in enumerate(rows):
        _next_episode(tables[row], stacked[place])
        _play_on(tables[row], logs[row])


@compiled
def first_refused(tables: Array, actions: Array) -> int:
    """The first row whose action must raise, or -1."""
    strict = tables[0].on_illegal == RAISE
    for row, action in enumerate(actions):
        if not 0 <= action < game.ACTIONS:
            return row
        if strict and not (_is_finished(tables[row]) or game.is_legal(tables[row].state, action)):
            return row
    return -1


@compiled
def advance(tables: Array, actions: Array, autoreset: bool, logs: Array) -> None:
    for row in range(len(tables)):
        table = tables[row]
        _clear_step(table)
        if not _is_finished(table):
            _act(table, actions[row], logs[row])
        elif autoreset:
            _next_episode(table, False)
        else:
            continue
        _play_on(table, logs[row])


@compiled
def report(tables: Array, out: Any, first: int, end: int) -> None:
    seen, masks, reward, rewards, seats, flags = out
    for row in range(first, end):
        table = tables[row]
        state = table.state
        _show(state, table.viewer, seen[row], masks[row])
        reward[row] = state.rewards[table.actor]
        for seat in range(game.SEATS):
            rewards[row, seat] = state.rewards[seat]
        seats[row] = table.viewer
        flags[TERMINATED, row] = state.over
        flags[TRUNCATED, row] = is_at_limit(table)
        flags[SUCCESS, row] = state.won[table.actor]
        flags[ILLEGAL, row] = table.illegal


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
def report_one(
    tables: Array, seen: Array, mask: Array, rewards: Array
) -> tuple[float, bool, bool, bool, bool, int, int]:
    table = tables[0]
    state = table.state
    _show(state, table.viewer, seen, mask)
    for seat in range(game.SEATS):
        rewards[seat] = state.rewards[seat]
    reward, success = state.rewards[table.actor], state.won[table.actor] != 0
    at_limit = is_at_limit(table)
    return reward, state.over, at_limit, success, table.illegal, table.viewer, table.logged


@compiled
def show(tables: Array, rows: Array, seats: Array, seen: Array, masks: Array) -> None:
    for place, row in enumerate(rows):
        _show(tables[row].state, seats[place], seen[place], masks[place])


@compiled
def find_agents_to_act(tables: Array, rows: Array) -> int:
    """Fill `rows` with the tables that wait for an opponent's agent, and count them."""
    count = 0
    for row in range(len(tables)):
        if not tables[row].state.over and _player(tables[row]) == AGENT:
            rows[count] = row
            count += 1
    return count


@compiled
def find_unfinished(tables: Array, rows: Array) -> int:
    """Fill `rows` with the tables that take another step, and count them."""
    count = 0
    for row in range(len(tables)):
        if not _is_finished(tables[row]):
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
        _apply(tables[row], actions[place], logs[row])
        _play_on(tables[row], logs[row])


@compiled
def resample(tables: Array, seed: int) -> None:
    table = tables[0]
    table.chance.position = branch(seed, 0)
    game.resample(table.state, table.chance)
    table.chance.position = branch(seed, 1)
    table.seed = branch(seed, 2)
