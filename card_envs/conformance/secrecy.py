"""Checks that no seat is shown a hidden card, and that `resample` deals exactly those anew."""

import math
import warnings
from collections import Counter
from typing import NoReturn

import numpy as np

from card_envs.core.chance import Stream
from card_envs.core.state import State, copy_state
from card_envs.core.structs import new_struct, struct_type

from .referee import Referee, course_of

_RESAMPLINGS = 2
_OPENINGS = 3  # in which every card of another seat must be seen to move
_FALSE_ALARM = 1e-6


class Secrecy:
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._could_move_cards = self._moved_cards = self._leaks_order = False
        self._stuck_in_openings: list[bool] = []

    def check(self, state: State, action: int) -> None:
        """`action` is a legal one, after which the seat is watched while it waits."""
        referee, seat = self._referee, int(state.seat)
        hidden, shown = self._hidden(state, seat), referee.shown(state, seat)
        twins = [self._resampled(state) for _ in range(_RESAMPLINGS)]
        for twin in twins:
            if self._hidden(twin, seat) != hidden:
                referee.fail("resample", "moves a card that the seat sees")
            if course_of(twin) != course_of(state):
                referee.fail("resample", "changes the turn or the rewards")
            for name, each in referee.shown(twin, seat).items():
                if each != shown[name]:
                    self._blame_for_change(state, name, hidden is not None)
        self._could_move_cards |= len(hidden or ()) > 1
        self._moved_cards |= _differ(*twins)
        self._leaks_order |= self._dealt_from(state) != self._dealt_from(twins[0])
        self._check_while_waiting(copy_state(state), twins[0], action)
        if hidden and not referee.actions and len(self._stuck_in_openings) < _OPENINGS:
            self._stuck_in_openings.append(self._leaves_a_card_in_its_hand(state, hidden))

    def conclude(self) -> None:
        if self._could_move_cards and not self._moved_cards:
            self._referee.fail("resample", "never moves a hidden card")
        if self._stuck_in_openings == [True] * _OPENINGS:
            self._referee.fail("resample", "leaves one of another seat's hidden cards in its hand")
        if self._leaks_order:  # no failure, since over many streams the deals may still be uniform
            warnings.warn(
                f"{self._referee.env_id}: with the same stream, what `resample` deals depends on "
                "where the hidden cards truly lie; sort them before you shuffle them",
                stacklevel=5,
            )

    def _dealt_from(self, state: State) -> list[bytes]:
        twin, referee = self._resampled(state, np.random.default_rng(0)), self._referee
        return [referee.observe(twin, seat).tobytes() for seat in range(referee.game.seats)]

    def _hidden(self, state: State, seat: int) -> Counter[int] | None:
        cards = self._referee.call("hidden_cards", state, seat)
        if cards is not None and not set(cards) <= set(self._referee.game.cards):
            self._referee.fail("hidden_cards", f"gives {cards}, which are not all in the deck")
        return None if cards is None else Counter(cards)

    def _check_while_waiting(self, state: State, twin: State, action: int) -> None:
        """A move may rightly reveal something. But not so that it vanishes on the seat's turn."""
        referee, seat = self._referee, int(state.seat)
        for each in (state, twin):
            referee.call("apply", each, action)
        if state.over or state.seat == seat or course_of(twin) != course_of(state):
            return
        waiting = referee.shown(state, seat), referee.shown(twin, seat)
        for name in (name for name, each in waiting[0].items() if each != waiting[1][name]):
            state.seat = twin.seat = seat
            try:
                on_turn = referee.shown(state, seat)[name], referee.shown(twin, seat)[name]
            except AssertionError:  # the rules never make such a state
                return
            if on_turn[0] == on_turn[1]:
                referee.fail(
                    name,
                    f"shows seat {seat} a hidden card while another seat is to act; "
                    "it must use its argument `seat`, and not `state.seat`",
                )

    def _leaves_a_card_in_its_hand(self, state: State, hidden: Counter[int]) -> bool:
        for other in range(self._referee.game.seats):
            held = hidden - (self._hidden(state, other) or Counter())
            # A card with copies may be replaced by one of them.
            stuck = {card for card in held if hidden[card] == 1}
            if stuck and (share := held.total() / hidden.total()) < 1:
                for _ in range(math.ceil(math.log(_FALSE_ALARM, share))):
                    stuck -= set(self._hidden(self._resampled(state), other) or ())
                if stuck:
                    return True
        return False

    def _blame_for_change(self, state: State, name: str, knows_hidden_cards: bool) -> NoReturn:
        referee, seat = self._referee, int(state.seat)
        if not knows_hidden_cards:
            referee.fail(
                name,
                "changes after `resample`: either it shows a hidden card, or that moves a seen "
                "one. A game with `hidden_cards` is told which",
            )
        first, *others = (referee.shown(self._resampled(state), seat)[name] for _ in range(50))
        if all(each == first for each in others):
            referee.fail(
                "resample", f"changes what `{name}` shows, wherever it puts the hidden cards"
            )
        referee.fail(name, "changes with the hidden cards")

    def _resampled(self, state: State, rng: np.random.Generator | None = None) -> State:
        twin, stream = copy_state(state), new_struct(struct_type(Stream))
        stream.position, twin.shuffler.position = (rng or self._referee.rng).integers(2**63, size=2)
        twin.stacked = 0
        self._referee.call("resample", twin, stream)
        return twin


def _differ(first: State, second: State) -> bool:
    if first.drawn < len(first.deck) - 1:  # the new shuffler deals the undrawn cards anew
        return True
    names = (name for name in first.dtype.names or () if name != "shuffler")
    return any(not np.array_equal(first[name], second[name]) for name in names)
