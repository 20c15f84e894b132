"""Endgames with open hands (残局), solved exactly by the minimax of `search/solvers.py`.

That search tells whether a side wins. For score, the winners' highest stake is then found by asking
for one doubling more each time, as null-window searches find a value.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit.advice import Advice, TooLarge, ranked
from card_agents.players.ismcts import IsmctsAgent
from card_envs.core.checks import BadInput, with_context
from card_envs.core.positions import position_fields
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.actions import FIRST_BOMB, MAIN_CARDS, NOTHING, PASS
from card_envs.dou_dizhu.counts import from_text, size, to_text
from card_envs.dou_dizhu.legal import TurnState
from card_envs.dou_dizhu.moves import moves_with_text
from card_envs.dou_dizhu.positions import open_hands
from card_envs.dou_dizhu.rules import SEATS
from card_envs.dou_dizhu.spelling import spelt
from card_envs.seating.opponents import one_for_each_place
from card_envs.seating.turns import Turn

from .search.solvers import new_transposition_table, side_to_act_wins, trick_after

_MOST_POSITIONS = 30_000_000  # some seconds of search
_MOST_SLOT_BITS = 23
_CARDS_OF_A_PUZZLE = range(12, 25)
_LANDLORD = 0


class _Endgame(NamedTuple):
    """Seat 0 is the landlord. With two hands, seat 2 has no cards and always passes."""

    hands: tuple[int, ...]
    turn: TurnState
    seat: int
    passes: int
    stake: int

    def moves(self) -> Iterator[tuple[str, "_Endgame"]]:
        """Long moves come first, so that a line is short and its losers pass only if they must."""
        moves = moves_with_text(self.turn)
        for text, opening, kickers in sorted(
            moves, key=lambda move: (move[1] == PASS, -len(move[0]))
        ):
            hands, later = list(self.hands), (self.seat + 1) % SEATS
            hands[self.seat] -= int(MAIN_CARDS[opening]) + kickers
            to_beat, passes = trick_after(opening, self.turn.to_beat, self.passes)
            turn = TurnState(hands[later], to_beat, NOTHING, 0)
            stake = self.stake << (FIRST_BOMB <= opening < PASS)
            yield text, _Endgame(tuple(hands), turn, later, passes, stake)


class _Solver:
    def __init__(self, game: DouDizhu, root: _Endgame) -> None:
        self._root, self._for_score = root, game.reward == "score"
        slots = 2 ** min(2 + sum(map(size, root.hands)) * 3 // 4, _MOST_SLOT_BITS)
        self._table, self._budget = new_transposition_table(slots), np.array([_MOST_POSITIONS])

    def advice(self) -> Advice:
        root = self._root
        moves, children = zip(*root.moves(), strict=True)
        share = -1 if root.seat != _LANDLORD else 2 if self._for_score else 1
        advice = ranked(moves, [share * self._value(child) for child in children])
        child = children[moves.index(advice[0].move)]
        advice.line = [(root.seat, advice[0].move), *self._line(child)]
        return advice

    def _line(self, at: _Endgame) -> Iterator[tuple[int, str]]:
        self._budget[0], value = _MOST_POSITIONS, self._value(at)
        while self._winner(at) is None:
            move, after = next(each for each in at.moves() if self._value(each[1]) == value)
            if self._root.hands[at.seat]:
                yield at.seat, move
            at = after

    def _winner(self, at: _Endgame) -> int | None:
        last = (at.seat - 1) % SEATS
        return last if self._root.hands[last] and not at.hands[last] else None

    def _value(self, at: _Endgame) -> int:
        """Positive if the landlord wins. For score, its size is the final stake."""
        winner, doublings = self._winner(at), 0
        landlord_wins = self._landlord_prevails(at, 0) if winner is None else winner == _LANDLORD
        sign = 1 if landlord_wins else -1
        while (
            self._for_score
            and winner is None
            and self._landlord_prevails(at, sign * (doublings + 1)) == landlord_wins
        ):
            doublings += 1
        return sign * (at.stake << doublings if self._for_score else 1)

    def _landlord_prevails(self, at: _Endgame, owed: int) -> bool:
        hands, landlord = at.hands[at.seat :] + at.hands[: at.seat], -at.seat % SEATS
        trick = at.turn.to_beat, at.passes
        wins = side_to_act_wins(self._table, self._budget, hands, landlord, *trick, owed)
        if self._budget[0] < 0:
            raise TooLarge(
                f"this endgame is too large to solve: {_MOST_POSITIONS:,} positions did not settle "
                "it" + ("; the agent 'ismcts' can estimate it" if all(self._root.hands) else "")
            )
        return wins == (at.seat == _LANDLORD)


def exact_advice(turn: Turn, agent: Any = None, opponent: Any = None) -> Advice | None:
    state: Any = turn.world.state()
    game: Any = turn.world.game
    are_perfect = all(type(each) is SolverAgent for each in one_for_each_place(game, opponent))
    if not state.open_hands or agent is not None or not are_perfect:
        return None
    hands, seat = tuple(state.hands.tolist()), turn.seat
    now = TurnState(hands[seat], int(state.to_beat), int(state.main), int(state.kickers))
    passes, stake = int(state.to_beat_by == (seat + 1) % SEATS), 1 << int(state.doublings)
    return _Solver(game, _Endgame(hands, now, seat, passes, stake)).advice()


def endgame_at(state: Any) -> dict[str, Any] | None:
    """Where a seat leads, and few cards are left."""
    if state.to_beat != NOTHING:
        return None
    hands = [*map(to_text, np.roll(state.hands, -state.landlord).tolist())]
    position = {"hands": [*map(spelt, hands)], "seat": int(state.seat - state.landlord) % SEATS}
    return position if len("".join(hands)) in _CARDS_OF_A_PUZZLE else None


def advice_for_two_hands(game: DouDizhu, position: Any, is_usual: bool) -> Advice | None:
    with with_context("position"):
        fields = position_fields(position)
        written, seat = open_hands(fields) if "hands" in fields else ([], 0)
    if len(written) != 2:
        return None
    if not is_usual:
        raise BadInput(
            "an endgame of two hands is only ever solved, and takes no agent or opponent"
        )
    hands = (*map(from_text, written), 0)
    lead = TurnState(hands[seat], NOTHING, NOTHING, 0)
    advice = _Solver(game, _Endgame(hands, lead, seat, 0, 1)).advice()
    advice.position = {"hands": [*map(spelt, written)], "seat": seat}
    return advice


class SolverAgent(IsmctsAgent):
    """It plays an endgame perfectly. Where hands are hidden or too large, it plays as `ismcts`."""

    def choose_move(self, turn: Turn) -> str:
        try:
            advice = exact_advice(turn)
        except TooLarge:
            advice = None
        return advice[0].move if advice else super().choose_move(turn)
