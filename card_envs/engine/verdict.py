"""Who has won, and what a forfeit costs. Nothing else decides either, for any seat.

`binding.py` copies these functions for each game, and fills in `game`.
"""

from typing import Any

from card_envs.jit import compiled, inlined

from .table import Table

game: Any = None

_ROUNDING = 1e-5  # of points that were added up in another order


@inlined
def _total(table: Table, seat: int) -> float:
    return table.earned[seat] + table.state.rewards[seat]


@inlined
def _has_winner(table: Table) -> bool:
    winners = 0
    for seat in range(game.SEATS):
        winners |= table.state.won[seat]
    return winners != 0


@compiled
def _points_of_side(table: Table, seat: int) -> float:
    points, seats = 0.0, 0
    for each in range(game.SEATS):
        if game.SIDE_OF[each] == game.SIDE_OF[seat]:
            points, seats = points + _total(table, each), seats + 1
    return points / seats


@compiled
def _let_points_decide(table: Table) -> None:
    least = most = _points_of_side(table, 0)
    for seat in range(1, game.SEATS):
        points = _points_of_side(table, seat)
        least, most = min(least, points), max(most, points)
    enough = most - _ROUNDING * max(abs(most), 1)
    for seat in range(game.SEATS):
        table.state.won[seat] = least < enough <= _points_of_side(table, seat)


@inlined
def name_winners(table: Table) -> None:
    """In a finished game whose rules name none, the sides with most points win, unless all tie."""
    if not _has_winner(table):
        _let_points_decide(table)


@compiled
def forfeit(table: Table) -> None:
    """The seat to act loses, with its side. The others win, unless the rules say which of them."""
    state, side = table.state, game.SIDE_OF[table.state.seat]
    game.pay_forfeit(table)
    state.over = True
    for seat in range(game.SEATS):
        state.won[seat] = state.won[seat] and game.SIDE_OF[seat] != side
    if not _has_winner(table):
        for seat in range(game.SEATS):
            state.won[seat] = game.SIDE_OF[seat] != side


@inlined
def pay_own_forfeit(table: Table) -> None:
    game.own_forfeit(table.state)


@compiled
def pay_default_forfeit(table: Table) -> None:
    """The offender's side ends at the lowest reward, and the others share what it pays."""
    state, low, high = table.state, table.reward_range[0], table.reward_range[1]
    side, paid, others = game.SIDE_OF[state.seat], 0.0, 0
    for seat in range(game.SEATS):
        state.won[seat] = False
        if game.SIDE_OF[seat] == side:
            price = max(_total(table, seat) - min(low, -1), 0)
            state.rewards[seat] -= price
            paid += price
        else:
            others += 1
    for seat in range(game.SEATS):
        if game.SIDE_OF[seat] != side:
            total = _total(table, seat)
            state.rewards[seat] += min(max(paid / others, low - total), high - total)
