"""Kuhn poker. Two seats each stake 1, get one of three cards, and may bet 1 more."""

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

PASS, BET = 0, 1
MOVES = ("pass", "bet")
CARDS = [CARD_NAMES.index(name) for name in ("JS", "QS", "KS")]
LOWEST_RANK = rank_of(CARDS[0])
MOST_TURNS = 3


class KuhnState(State):
    """Seat 0 holds the deck's first card, and seat 1 its second."""

    turns: Int8
    moves: Annotated[Array, np.int8, MOST_TURNS]


@compiled
def start(state: KuhnState) -> None:
    for _ in range(len(state.deck)):
        draw(state)
    state.turns = 0


@compiled
def is_legal(state: KuhnState, action: int) -> bool:
    return True


@compiled
def apply(state: KuhnState, action: int) -> None:
    faces_bet = state.turns > 0 and state.moves[state.turns - 1] == BET
    state.moves[state.turns] = action
    state.turns += 1
    higher = 0 if rank_of(state.deck[0]) > rank_of(state.deck[1]) else 1
    if faces_bet and action == BET:
        declare_winner(state, higher, stake=2)
    elif faces_bet:
        declare_winner(state, 1 - state.seat)
    elif action == PASS and state.turns == 2:
        declare_winner(state, higher)
    else:
        state.seat = 1 - state.seat


@compiled
def resample(state: KuhnState, stream: Stream) -> None:
    deck, seat = state.deck, state.seat
    deck[0], deck[seat] = deck[seat], deck[0]  # the seat's own card stays out of the shuffle
    sort_cards(deck[1:])
    shuffle(stream, deck[1:])
    deck[0], deck[seat] = deck[seat], deck[0]


LAYOUT = Layout()
SEAT = LAYOUT.add("seat", 2)
CARD = LAYOUT.add("card", len(CARDS))
HISTORY = LAYOUT.add("moves", MOST_TURNS * len(MOVES))


@compiled
def observe(state: KuhnState, seat: int, out: Array) -> None:
    out[SEAT + seat] = 1
    out[CARD + rank_of(state.deck[seat]) - LOWEST_RANK] = 1
    for turn in range(state.turns):
        out[HISTORY + turn * len(MOVES) + state.moves[turn]] = 1


class KuhnPoker(Game[KuhnState]):
    name = "Kuhn poker"
    rules = Rules(
        state=KuhnState,
        seats=2,
        actions=len(MOVES),
        deck_size=len(CARDS),
        start=start,
        is_legal=is_legal,
        apply=apply,
        resample=resample,
    )
    observation = Observation(LAYOUT, observe)

    def move_text(self, actions: Sequence[int]) -> str:
        return MOVES[actions[0]]

    @property
    def cards(self) -> Sequence[int]:
        return CARDS

    # The rest is optional.
    has_illegal_actions = False

    @property
    def reward_range(self) -> tuple[float, float]:
        return -2, 2

    def hidden_cards(self, state: KuhnState, seat: int) -> list[int]:
        return [int(state.deck[1 - seat]), int(state.deck[2])]

    def text(self, state: KuhnState, seat: int | None, language: str) -> str:
        lines = []
        for each in range(2):
            card = CARD_NAMES[state.deck[each]] if seat in (each, None) else "##"
            moves = [MOVES[action] for action in state.moves[each : state.turns : 2]]
            lines.append(" ".join([f"Seat {each}:", card, *moves]))
        return "\n".join(lines)

    def rules_text(self, language: str) -> str:
        return (
            "Kuhn poker has three cards: J, Q and K, from low to high. Each of two seats stakes 1 "
            'and gets one card. In turn they "pass", or "bet" 1 more. After a bet, the other seat '
            "bets too, or passes and loses. If the stakes are equal, the higher card wins them."
        )
