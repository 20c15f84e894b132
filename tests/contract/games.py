"""A small game of tricks with penalty points, several deals, cards of its own and 2 to 6 seats."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from card_envs.new_game import (
    Array,
    Game,
    Int8,
    Layout,
    Observation,
    Rules,
    State,
    allocating,
    below,
    check_choice,
    compiled,
    deal_hidden,
    draw,
)

CARDS, HAND, DEALS, STOCK, PLAYED = 60, 2, 2, 6, 7


class PenaltyState(State):
    holder: Annotated[Array, np.int8, CARDS]
    plays: Int8
    highest: Int8
    taker: Int8
    price: Int8


@compiled
def deal(state):
    state.holder[:] = STOCK
    state.drawn = 0
    for place in range(HAND * len(state.won)):
        state.holder[draw(state)] = place % len(state.won)


@compiled
def start(state):
    deal(state)
    state.plays, state.highest, state.taker, state.price = 0, -1, 0, 1


@compiled
def is_legal(state, action):
    return state.holder[action] == state.seat


@compiled
def apply(state, action):
    """The highest card pays for the trick, at a price that a die sets for the next."""
    seats = len(state.won)
    if action > state.highest:
        state.highest, state.taker = action, state.seat
    state.holder[action], state.seat = PLAYED, (state.seat + 1) % seats
    state.plays += 1
    if state.plays % seats == 0:
        state.rewards[state.taker] -= state.price
        state.highest, state.price = -1, 1 + below(state.shuffler, 3)
    if state.plays == DEALS * HAND * seats:
        state.over = True
    elif state.plays % (HAND * seats) == 0:
        deal(state)


@allocating
def resample(state, stream):
    holders = state.holder.copy()
    holders[state.holder == state.seat] = PLAYED
    deal_hidden(stream, holders, np.ones((PLAYED, CARDS), np.bool_))
    for card in range(CARDS):
        if state.holder[card] != state.seat:
            state.holder[card] = holders[card]


LAYOUT = Layout()
HELD, PRICE = LAYOUT.add("hand", CARDS), LAYOUT.add("price", 1)


@compiled
def observe(state, seat, out):
    for card in range(CARDS):
        out[HELD + card] = state.holder[card] == seat
    out[PRICE] = state.price / 3


@dataclass(frozen=True)
class Penalties(Game):
    seats: int = 3
    observation = Observation(LAYOUT, observe)

    def __post_init__(self):
        check_choice("seats", self.seats, range(2, 7))

    @property
    def rules(self):
        return Rules(
            state=PenaltyState,
            seats=self.seats,
            actions=CARDS,
            deck_size=CARDS,
            start=start,
            is_legal=is_legal,
            apply=apply,
            resample=resample,
        )

    def move_text(self, actions):
        return self.card_names[actions[0]]

    def hidden_cards(self, state, seat):
        return np.flatnonzero(~np.isin(state.holder, (seat, PLAYED))).tolist()


class Bounded(Penalties):
    reward_range = (-10, 0)
    card_names = tuple(f"{colour}-{n}" for colour in ("red", "blue", "green") for n in range(20))


def play_out(env, **reset):
    """Random legal actions. Returns all that the steps gave."""
    rng, (seen, info), steps = np.random.default_rng(0), env.reset(**reset), []
    over = False
    while not over:
        seen, _, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        steps.append((seen.tolist(), info["rewards"].tolist()))
    return steps
