"""One table's step, which all games share: deals, opponents, illegal actions and step limits.

`binding.py` copies these functions for each game, and fills in `game`.
"""

from typing import Any

import numpy as np

from card_envs.core.chance import below, branch
from card_envs.core.log import entry_of
from card_envs.core.state import State, draw_rest
from card_envs.core.structs import Array
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import read_word

from .step_limit import is_at_limit
from .table import (
    AGENT,
    CALLER,
    DRAWN_SEAT,
    HOUSE,
    ILLEGAL,
    LOSE,
    MOST_ACTIONS_IN_A_ROW,
    NEVER_YOUR_TURN,
    NO_MOVE,
    SUCCESS,
    TERMINATED,
    TRUNCATED,
    Table,
)
from .verdict import forfeit, name_winners

# The game's functions and constants, which `binding.py` lists.
game: Any = None

_WORD = 8  # bytes
_EVERY_BYTE = np.uint64(0x0101010101010101)


@inlined
def default_fill_mask(state: State, mask: Array) -> None:
    for action in range(game.ACTIONS):
        mask[action] = game.is_legal(state, action)


@inlined
def never_secret(state: State, action: int) -> bool:
    return False


@inlined
def ask_by_state(table: Table, mask: Array) -> int:
    return game.choose(table.state)


@compiled
def ask_by_observation(table: Table, mask: Array) -> int:
    observe_seat(table.state, table.state.seat, table.observation, mask)
    action = game.choose(table.observation, mask)
    if not (0 <= action < game.ACTIONS and mask[action]):
        raise ValueError("the house player's choose_seen gave an illegal action")
    return action


@inlined
def player_to_act(table: Table) -> int:
    """Who plays the seat to act."""
    places_after_learner = table.state.seat - table.learner
    return table.players[places_after_learner + (game.SEATS if places_after_learner < 0 else 0)]


@inlined
def is_finished(table: Table) -> bool:
    return table.state.over or (is_at_limit(table) and not table.plays_past_limit)


@inlined
def _clear_step(table: Table) -> None:
    table.illegal = False
    for seat in range(game.SEATS):
        table.earned[seat] += table.state.rewards[seat]
        table.state.rewards[seat] = 0


@inlined
def _key_of(table: Table) -> Any:
    """All of an episode's chance grows from it. In a pool it is that of a seed's first episode."""
    key = branch(table.seed, table.episode)
    if table.num_deals and not table.deck_is_given:
        return branch(table.first_deal + key % table.num_deals, 1)
    return key


@inlined
def _begin_shuffle(table: Table, key: Any) -> None:
    state = table.state
    state.shuffler.position = branch(key, 2 * table.attempt)
    for place in range(len(state.deck)):
        state.deck[place] = table.unshuffled[place]


@compiled
def shuffle_again(tables: Array) -> None:
    """Put back the first table's deck and shuffler as its seed left them, before any move."""
    table = tables[0]
    _begin_shuffle(table, _key_of(table))
    table.state.drawn = table.state.stacked = 0
    draw_rest(table.state)


@inlined
def _deal(table: Table) -> None:
    state, key = table.state, _key_of(table)
    table.chance.position = branch(key, 2 * table.attempt + 1)
    state.drawn = state.seat = table.logged = table.offenders = 0
    state.stacked = table.deck_is_given
    if not table.deck_is_given:
        _begin_shuffle(table, key)
        if game.USES_CHANCE:  # or its moves would change the order of the cards still to be drawn
            draw_rest(state)
            state.drawn, state.stacked = 0, 1
    state.over = False
    table.illegal = False
    for seat in range(game.SEATS):
        state.won[seat] = False
        table.steps[seat] = table.earned[seat] = state.rewards[seat] = 0
    table.fresh = True
    game.start(state)


@inlined
def _marks_in_word(mask: Array, start: int) -> int:
    """Multiplying by a one in each byte adds all up in the top one."""
    return int64(read_word(mask, start) * _EVERY_BYTE >> np.uint64(56))


@compiled
def random_action(table: Table, mask: Array) -> int:
    for action in range(game.ACTIONS):
        mask[action] = 0
    game.fill_mask(table.state, mask)
    legal = np.uint16(0)
    for action in range(game.ACTIONS):
        legal = np.uint16(legal + mask[action])
    if legal == 0:
        raise ValueError("a game that is not over has no legal action")
    to_skip, action = below(table.chance, int64(legal)), 0
    while action + _WORD < game.ACTIONS and to_skip >= _marks_in_word(mask, action):
        to_skip -= _marks_in_word(mask, action)
        action += _WORD
    while to_skip >= mask[action]:
        to_skip -= mask[action]
        action += 1
    return action


@inlined
def compiled_action(table: Table, player: int, mask: Array) -> int:
    """That of `HOUSE` or `RANDOM`, who may write over `mask`."""
    return game.house_action(table, mask) if player == HOUSE else random_action(table, mask)


@inlined
def apply_logged(table: Table, action: int, log: Array) -> None:
    if len(log):
        entry = entry_of(action, table.state.seat, game.is_secret(table.state, action))
        log[table.logged & len(log) - 1] = entry
    table.logged += 1
    game.apply(table.state, action)


@inlined
def play_on(table: Table, log: Array) -> None:
    """Let the compiled opponents play, until the turn is the caller's or an agent's."""
    state = table.state
    if game.SEATS == 1:
        return
    for _ in range(MOST_ACTIONS_IN_A_ROW):
        if state.over:
            if table.steps[table.viewer] > 0 or table.deck_is_given or not table.redeals:
                name_winners(table)
                return
            table.attempt += 1
            _deal(table)
            continue
        player = player_to_act(table)
        if player == CALLER:
            table.viewer = state.seat
        if player == CALLER or player == AGENT:  # noqa: SIM109
            return
        apply_logged(table, compiled_action(table, player, table.mask), log)
    raise RuntimeError(NEVER_YOUR_TURN)


@inlined
def next_episode(table: Table, deck_is_given: bool) -> None:
    table.episode += 1
    table.attempt = 0
    table.deck_is_given = deck_is_given
    table.lineup = table.next_lineup
    for place in range(game.SEATS):
        table.players[place] = table.next_players[place]
    _deal(table)
    drawn = table.seat_option == DRAWN_SEAT
    table.learner = below(table.chance, game.SEATS) if drawn else table.seat_option
    table.viewer = table.actor = table.learner
    if game.HAS_TEAMS and table.learner_holds_side:
        for place in range(game.SEATS):
            if game.SIDE_OF[(table.learner + place) % game.SEATS] == game.SIDE_OF[table.learner]:
                table.players[place] = CALLER


@inlined
def _act(table: Table, action: int, log: Array) -> None:
    state = table.state
    table.actor = state.seat
    table.steps[state.seat] += 1
    if action != NO_MOVE and game.is_legal(state, action):
        apply_logged(table, action, log)
    else:
        table.illegal = True
        table.offenders |= 1 << state.seat
        if table.on_illegal == LOSE:
            forfeit(table)


@inlined
def advance_table(table: Table, action: int, autoreset: bool, log: Array) -> None:
    _clear_step(table)
    if not is_finished(table):
        _act(table, action, log)
    elif autoreset:
        next_episode(table, False)
    else:
        return
    play_on(table, log)


@inlined
def observe_on_zeros(state: State, seat: int, observation: Array, mask: Array) -> None:
    game.observe(state, seat, observation)
    # Another seat's mask would give its hand away.
    if state.over or seat != state.seat:
        for action in range(game.ACTIONS):
            mask[action] = 1
    else:
        game.fill_mask(state, mask)


@inlined
def observe_seat(state: State, seat: int, observation: Array, mask: Array) -> None:
    for place in range(game.CLEARED_SIZE):
        observation[place] = 0
    for action in range(game.ACTIONS):
        mask[action] = 0
    observe_on_zeros(state, seat, observation, mask)


@inlined
def report_on_zeros(table: Table, out: Any, row: int) -> None:
    """`out` has the arrays of a `Report`. The row's observation and mask are zeros so far."""
    observations, masks, reward, rewards, seats, flags = out
    state = table.state
    # All reads come first, since the compiler must repeat them after any write to an array.
    viewer, over, at_limit = table.viewer, state.over, is_at_limit(table)
    own, won, illegal = state.rewards[table.actor], state.won[table.actor], table.illegal
    for seat in range(game.SEATS):
        rewards[row, seat] = state.rewards[seat]
    reward[row], seats[row] = own, viewer
    flags[TERMINATED, row], flags[TRUNCATED, row] = over, at_limit
    flags[SUCCESS, row], flags[ILLEGAL, row] = won, illegal
    observe_on_zeros(state, viewer, observations[row], masks[row])


@inlined
def is_refused(table: Table, action: int, strict: bool) -> bool:
    """Whether the action must raise."""
    if not 0 <= action < game.ACTIONS:
        return True
    return strict and not (is_finished(table) or game.is_legal(table.state, action))
