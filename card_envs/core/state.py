"""The struct that holds one game, and the part of it that all games share."""

from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np

from card_envs.jit import compiled, inlined

from .chance import Stream, below
from .structs import Array, Flag, Int8, Int16, Struct, UInt8


class State(Struct):
    """The fields that every game has. A game's subclass adds its own."""

    shuffler: Stream
    rewards: Annotated[Array, np.float32, "seats"]  # the rules add to these; the engine pays them
    stacked: Int16  # 0, or 1 + the place from which `draw` takes the deck as it lies
    deck: Annotated[Array, np.uint8, "cards"]  # the cards drawn, in order, then the rest
    drawn: UInt8
    seat: Int8  # the seat to act
    over: Flag
    won: Annotated[Array, np.uint8, "seats"]  # Numba has no nested arrays of booleans


GameState = TypeVar("GameState", bound=State)


class Position(NamedTuple):
    """A game in progress, from which others can start. `log` has its actions so far."""

    state: State
    log: np.ndarray
    seat: int
    """Whose knowledge it is. The cards that this seat cannot see lie anywhere in `state`."""
    resamples: bool = True
    """Whether a game that starts here deals those cards anew."""
    as_read: Any = None
    """A written position's fields, in a spelling that has one reading."""


def copy_state(state: GameState) -> GameState:
    return np.array([state], state.dtype)[0]


def take_states(states: np.ndarray, rows: np.ndarray | slice | list[int]) -> np.ndarray:
    # NumPy copies structs field by field, and plain bytes far faster.
    return states.view(f"V{states.itemsize}")[rows].view(states.dtype)


@inlined
def draw(state: State) -> int:
    """The deck's next card. This is a lazy Fisher–Yates shuffle, so short games do little work."""
    deck, top = state.deck, state.drawn
    if state.stacked:  # until the rules go back for a second deal
        state.stacked = top + 2 if top + 1 >= state.stacked else 0
    state.drawn, card = top + 1, deck[top]
    if not state.stacked:
        other = top + below(state.shuffler, len(deck) - top)
        card, deck[other] = deck[other], card
        deck[top] = card
    return card


@compiled
def draw_rest(state: State) -> None:
    while state.drawn < len(state.deck):
        draw(state)


def whole_deck(state: State) -> list[int]:
    """The cards drawn, and then the rest in the order in which they would be."""
    state = copy_state(state)
    draw_rest(state)
    return state.deck.tolist()


@inlined
def declare_winner(state: State, seat: int, stake: int = 1) -> None:
    """End a game of two seats."""
    state.over = True
    state.won[seat] = True
    state.rewards[seat] += stake
    state.rewards[1 - seat] -= stake


@compiled
def sort_cards(cards: np.ndarray) -> None:
    """Hidden cards are sorted before they are dealt anew, so that their old order cannot leak."""
    for end in range(1, len(cards)):
        place = end
        while place > 0 and cards[place - 1] > cards[place]:
            cards[place - 1], cards[place] = cards[place], cards[place - 1]
            place -= 1
