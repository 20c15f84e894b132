"""What every adapter tells about one of its games."""

import numpy as np

from card_envs.core.checks import BadInput, quoted
from card_envs.core.language import IllegalMove
from card_envs.core.state import State, copy_state
from card_envs.players.opponents import SeatedBatch
from card_envs.players.turns import Turn, turn_at


class OneGame:
    batch: SeatedBatch
    _row = 0
    _resampled = False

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
        state = self.batch.state(self._row)
        return [] if state.over else self.batch.game.legal_moves(state)

    def actions_for(self, move: str) -> list[int]:
        """The actions that play `move`. A `ValueError` says why it cannot be played."""
        state = self.batch.state(self._row)
        if not isinstance(move, str):
            raise BadInput(f"a move is text, such as one of legal_moves(), not {quoted(move)}")
        if state.over:
            raise IllegalMove("the game is over", "本局已经结束")
        return self.batch.game.actions_for(state, move)

    def playouts(self, n: int, *, seed: int, player: str = "random") -> np.ndarray:
        """What each seat earns from here on in `n` games, by game and seat.

        In each, the cards hidden from the seat to act are dealt anew, and `player` plays all seats
        to the end or the step limit. It is "random" or the house player. The env does not change.
        """
        return self.batch.playouts(self._row, n, seed, player)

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
        if self._resampled:
            raise BadInput("a resampled game was not dealt from one deck")
        return self.batch.deck(self._row)
