"""What every adapter tells about one of its games."""

from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, check_choice, check_whole, quoted
from card_envs.core.language import IllegalMove
from card_envs.core.state import State, copy_state
from card_envs.engine.logs import LONGEST_HISTORY
from card_envs.seating.opponents import SeatedBatch, with_agent
from card_envs.seating.playouts import play_out
from card_envs.seating.turns import Turn, turn_at
from card_envs.solving.playouts import playouts


class OneGame:
    batch: SeatedBatch
    _row = 0

    @property
    def observation_fields(self) -> dict[str, slice]:
        """The named slices of an observation."""
        return dict(self.batch.game.layout.fields)

    def action_masks(self) -> np.ndarray:
        """The mask of the last `info`, as booleans, for sb3-contrib."""
        self.batch.check_ready()
        return self.batch.observe(np.array([self._row]))[1][0].astype(bool)

    def legal_moves(self) -> list[str]:
        """The whole moves open to the seat to act; in mid-move, those that complete it."""
        return self.batch.legal_moves(self._row)

    def actions_for(self, move: str) -> list[int]:
        """The actions that play `move`. A `ValueError` says why it cannot be played."""
        state = self.batch.state(self._row)
        if not isinstance(move, str):
            raise BadInput(f"a move is text, such as one of legal_moves(), not {quoted(move)}")
        if state.over:
            raise IllegalMove("the game is over", "本局已经结束")
        return self.batch.game.actions_for(state, move)

    def playouts(
        self, n: int, *, seed: int, player: Any = "random", resample: bool = True
    ) -> np.ndarray:
        """What each seat earns from here on in `n` games, by game and seat.

        In each, the cards hidden from the seat to act are dealt anew, unless `resample` is false.
        Then `player`, an agent or its name, plays all seats to the end or the step limit. The env
        does not change.
        """
        batch, row = self.batch, self._row
        batch.check_ready()
        n, seed = check_whole("n", n, 0), check_whole("seed", seed, 0)
        check_choice("resample", resample, (True, False))
        if isinstance(player, str) and player in batch.game.compiled_opponents:
            return playouts(batch.at([row]), n, seed, player, bool(resample))
        agent = with_agent(batch.game, player, "player")
        return play_out(batch.at([row]), seed, n, agent, agent, resample=bool(resample))

    def observation_of(self, seat: int) -> np.ndarray:
        """What any seat sees now, such as its hand in a sampled world."""
        self.batch.check_ready()
        return self.batch.observe(np.array([self._row]), [self._checked(seat)])[0][0]

    def hidden_cards(self, seat: int) -> list[str]:
        """The cards that a seat cannot see, as they lie."""
        game = self.batch.game
        if (cards := game.hidden_cards(self.batch.state(self._row), self._checked(seat))) is None:
            raise BadInput(f"{game.name} has no `hidden_cards`; observation_of(seat) shows a hand")
        return [game.card_names[card] for card in cards]

    def _checked(self, seat: int) -> int:
        return check_whole("seat", seat, 0, self.batch.game.seats - 1)

    def action_history(self, length: int) -> np.ndarray:
        """The latest actions that the observer has seen, as an agent's `history` has them."""
        check_whole("the length of a history", length, 1, LONGEST_HISTORY)
        return self.batch.at([self._row]).action_history(length)[0]

    def turn(self) -> Turn:
        """What a `MoveAgent` in the seat to act is given."""
        return turn_at(self.batch, self._row)

    def snapshot(self) -> State:
        """A copy of the state, for our own views. It is not public: its fields may change."""
        return copy_state(self.batch.state(self._row))

    def history(self, spectator: bool = False) -> list[tuple[int, str]]:
        """The whole moves of this game so far, the opponents' too, as (seat, move).

        An opponent's secret move is "secret", except to a `spectator`.
        """
        return self.batch.history(self._row, None if spectator else self.batch.own_seat(self._row))

    def deck(self) -> str:
        """This game's whole deck, hidden cards too, to play the same deal again."""
        return self.batch.deck(self._row)
