"""Checks that a game depends on its deck and its actions alone.

Each game is played on two more states. One is given the deck, as a record's replay is. The other
keeps what earlier games left in it, as a table does, and those games may have been cut short.
"""

import numpy as np

from card_envs.core.chance import branch
from card_envs.core.decks import Deck, deck_text
from card_envs.core.state import State, copy_state, draw_rest
from card_envs.engine.binding import step_for

from .referee import Referee, course_of


class Repetition:
    def __init__(self, referee: Referee) -> None:
        self._referee, blank = referee, referee.game.blank_state()
        self._given, self._used, self._left = blank, blank, copy_state(blank)
        own = [name for name in blank.dtype.names or () if name not in State.__annotations__]
        self._own_fields = own
        self._numbers = [name for name in own if blank.dtype[name].kind in "iuf"]
        self._stale: list[str] = []
        self._cuts_short = False

    def deal(self, seed: int) -> State:
        """A new game, as the engine deals it from a seed."""
        referee, game = self._referee, self._referee.game
        state, uses_chance = game.blank_state(), step_for(game).game.USES_CHANCE
        state.deck[:], state.shuffler.position = game.cards, branch(seed, 0)
        draw_rest(given := copy_state(state))
        chance = int(given.shuffler.position) if uses_chance else None
        referee.deck, referee.actions = deck_text(Deck(given.deck.tolist(), chance), game), []
        given.drawn, given.stacked = 0, 1
        state = copy_state(given) if uses_chance else state
        self._given, self._used = given, copy_state(self._left)
        for name in State.__annotations__:
            self._used[name] = state[name]
        self._cuts_short = seed % 2 == 1
        self._play("start", state)
        self._stale = [
            name for name in self._own_fields if not np.array_equal(state[name], self._used[name])
        ]
        return state

    def apply(self, state: State, action: int) -> None:
        self._referee.actions.append(action)
        self._play("apply", state, action)
        # Reservoir sampling: each step of a game that is cut short is as likely to be its last.
        if not (self._cuts_short and self._referee.rng.integers(len(self._referee.actions))):
            self._left = copy_state(self._used)

    def _play(self, name: str, state: State, *arguments: int) -> None:
        referee, used = self._referee, self._used
        before = {each: (state[each].item(), used[each].item()) for each in self._numbers}
        for each in (state, self._given, used):
            referee.call(name, each, *arguments)
        for field, (fresh, old) in before.items():
            counts_on = state[field].item() - fresh == used[field].item() - old != 0
            if fresh != old and counts_on:
                referee.fail("start", f"leaves a field as the last game left it: {field}")

    def check(self, state: State, in_full: bool) -> None:
        seen = self._seen(state, in_full)
        if self._seen(self._given, in_full) != seen:
            self._referee.fail(
                "start" if not self._referee.actions else "apply",
                "plays another game when it is given the same deck; take cards with `draw` "
                "before you read them, and random numbers from `state.shuffler` alone",
            )
        if self._seen(self._used, in_full) != seen:
            fields = " or ".join(self._stale)
            self._referee.fail("start", f"leaves a field as the last game left it: {fields}")

    def _seen(self, state: State, in_full: bool) -> list[object]:
        referee, seats = self._referee, range(self._referee.game.seats)
        seen = [course_of(state), state.over or referee.mask(state).tobytes()]
        seen += [referee.observe(state, seat).tobytes() for seat in seats]
        return [*seen, in_full and referee.call("text", state, int(state.seat), "en")]
