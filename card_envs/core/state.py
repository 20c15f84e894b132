"""The record that holds one game, and the part of it that all games share."""

from typing import Any, TypeAlias

import numpy as np

from card_envs.core.chance import STREAM, below
from card_envs.jit import compiled, inlined

# A record of a game's `STATE`. Compiled code and Python both read its fields as attributes.
State: TypeAlias = Any


def record_type(fields: list[Any]) -> np.dtype:
    return np.dtype((np.record, np.dtype(fields, align=True)))


def state_type(*, seats: int, cards: int, fields: list[tuple[Any, ...]]) -> np.dtype:
    """The record type of a game: the shared fields, then the game's own."""
    shared = [
        ("shuffler", STREAM),
        ("rewards", np.float32, (seats,)),  # the rules add to these; the engine pays them out
        ("deck", np.uint8, (cards,)),  # the cards drawn, in order, then the rest
        ("drawn", np.uint8),
        ("stacked", np.bool_),  # the deck was given, so `draw` takes it as it lies
        ("seat", np.int8),  # the seat to act
        ("over", np.bool_),
        ("won", np.uint8, (seats,)),  # Numba has no nested arrays of booleans
    ]
    return record_type([*shared, *fields])


def new_state(kind: np.dtype) -> State:
    return np.zeros(1, kind)[0]


def copy_state(state: State) -> State:
    return np.array([state], state.dtype)[0]


@inlined
def draw(state: State) -> int:
    """The deck's next card. Shuffling card by card spares short games most of the work."""
    deck, top = state.deck, state.drawn
    if not state.stacked:
        other = top + below(state.shuffler, len(deck) - top)
        deck[top], deck[other] = deck[other], deck[top]
    state.drawn = top + 1
    return deck[top]


def whole_deck(state: State) -> list[int]:
    """The cards drawn, and then the rest in the order in which they would be."""
    state = copy_state(state)
    while state.drawn < len(state.deck):
        draw(state)
    return state.deck.tolist()


@inlined
def declare_winner(state: State, seat: int) -> None:
    """End a game of two seats."""
    state.over = True
    state.won[seat] = True
    state.rewards[seat] += 1
    state.rewards[1 - seat] -= 1


@compiled
def sort_cards(cards: np.ndarray) -> None:
    """Hidden cards are sorted before they are dealt anew, so that their old order cannot leak."""
    for end in range(1, len(cards)):
        place = end
        while place > 0 and cards[place - 1] > cards[place]:
            cards[place - 1], cards[place] = cards[place], cards[place - 1]
            place -= 1
