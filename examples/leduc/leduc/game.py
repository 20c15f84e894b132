"""Leduc poker. Each of two seats stakes 1 and gets a card, and a board card follows the first of
two rounds of betting. A round allows two raises, of 2 in the first and of 4 in the second."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from card_envs.new_game import (
    CARD_NAMES,
    Array,
    Game,
    Int8,
    Layout,
    Observation,
    Rules,
    State,
    Stream,
    compiled,
    declare_winner,
    draw,
    rank_of,
    shuffle,
    sort_cards,
)

FOLD, CALL, RAISE = range(3)
MOVES = ("fold", "call", "raise")
CARDS = [CARD_NAMES.index(rank + suit) for rank in "JQK" for suit in "SH"]
LOWEST_RANK, RANKS = rank_of(CARDS[0]), 3
ROUNDS, MOST_TURNS, MOST_RAISES, BOARD = 2, 4, 2, 2


class LeducState(State):
    """The deck begins with the two seats' cards, and then the board's."""

    stakes: Annotated[Array, np.int8, 2]
    turns: Annotated[Array, np.int8, ROUNDS]
    moves: Annotated[Array, np.int8, ROUNDS, MOST_TURNS]
    stage: Int8  # the round of betting
    raises: Int8


@compiled
def start(state: LeducState) -> None:
    for each in range(2):
        draw(state)
        state.stakes[each], state.turns[each] = 1, 0
    state.stage = state.raises = 0


@compiled
def is_legal(state: LeducState, action: int) -> bool:
    if action == FOLD:
        return state.raises > 0
    return action == CALL or state.raises < MOST_RAISES


@compiled
def strength(state: LeducState, seat: int) -> int:
    rank = rank_of(state.deck[seat])
    return rank + (RANKS if rank == rank_of(state.deck[BOARD]) else 0)


@compiled
def apply(state: LeducState, action: int) -> None:
    seat, stage = state.seat, state.stage
    state.moves[stage, state.turns[stage]] = action
    state.turns[stage] += 1
    if action == FOLD:
        declare_winner(state, 1 - seat, state.stakes[seat])
        return
    state.stakes[seat] = state.stakes[1 - seat] + (2 * (stage + 1) if action == RAISE else 0)
    state.raises += action == RAISE
    if action == RAISE or state.turns[stage] == 1:
        state.seat = 1 - seat
    elif stage == 0:
        draw(state)
        state.seat, state.stage, state.raises = 0, 1, 0
    elif strength(state, 0) == strength(state, 1):
        state.over = True
    else:
        declare_winner(state, 0 if strength(state, 0) > strength(state, 1) else 1, state.stakes[0])


@compiled
def resample(state: LeducState, stream: Stream) -> None:
    """The other seat's card is moved next to the undrawn ones, and shuffled with them."""
    deck, other, last = state.deck, 1 - state.seat, state.drawn - 1
    deck[other], deck[last] = deck[last], deck[other]
    sort_cards(deck[last:])
    shuffle(stream, deck[last:])
    deck[other], deck[last] = deck[last], deck[other]


LAYOUT = Layout()
SEAT = LAYOUT.add("seat", 2)
CARD, BOARD_CARD = LAYOUT.add("card", RANKS), LAYOUT.add("board", RANKS)
HISTORY = LAYOUT.add("moves", ROUNDS * MOST_TURNS * len(MOVES))


@compiled
def observe(state: LeducState, seat: int, out: Array) -> None:
    out[SEAT + seat] = out[CARD + rank_of(state.deck[seat]) - LOWEST_RANK] = 1
    if state.stage:
        out[BOARD_CARD + rank_of(state.deck[BOARD]) - LOWEST_RANK] = 1
    for stage in range(ROUNDS):
        for turn in range(state.turns[stage]):
            out[HISTORY + (stage * MOST_TURNS + turn) * len(MOVES) + state.moves[stage, turn]] = 1


class Leduc(Game[LeducState]):
    name = "Leduc poker"
    rules = Rules(
        state=LeducState,
        seats=2,
        actions=len(MOVES),
        deck_size=len(CARDS),
        start=start,
        is_legal=is_legal,
        apply=apply,
        resample=resample,
    )
    observation = Observation(LAYOUT, observe)
    cards = CARDS
    reward_range = (-13, 13)

    def move_text(self, actions: Sequence[int]) -> str:
        return MOVES[actions[0]]

    def hidden_cards(self, state: LeducState, seat: int) -> list[int]:
        return [int(state.deck[1 - seat]), *state.deck[state.drawn :].tolist()]

    def text(self, state: LeducState, seat: int | None, language: str) -> str:
        lines = [f"Board: {CARD_NAMES[state.deck[BOARD]] if state.stage else '##'}"]
        for each in range(2):
            card = CARD_NAMES[state.deck[each]] if seat in (each, None) else "##"
            lines.append(f"Seat {each}: {card}, has staked {state.stakes[each]}")
        return "\n".join(lines)

    def rules_text(self, language: str) -> str:
        return (
            "Leduc poker has two cards each of J, Q and K, from low to high. Each of two seats "
            "stakes 1 and gets one card. Two rounds of betting follow, with a board card dealt "
            'between them. In turn a seat may "call", "raise", or after a raise "fold" and lose. '
            "A round allows two raises, of 2 in the first round and of 4 in the second. A pair "
            "with the board wins the stakes, and otherwise the higher card does."
        )
