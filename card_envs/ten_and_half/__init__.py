"""Ten and a Half (十点半)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.cards import WITHOUT_JOKERS
from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.language import Language
from card_envs.core.state import State
from card_envs.ten_and_half import moves, view


@dataclass(frozen=True)
class TenAndHalf(Game):
    """A player (seat 0) and a dealer (seat 1) take face-up cards toward 10½.

    Actions: 0 stands and 1 hits; both are always legal.
    Observation: both totals, the cards left of each value, the seat and the phase.
    Reward: +1, 0 or -1 at the end.
    Options: `ten_is_half` makes the 10 count ½, as J, Q and K do.
    """

    name = "Ten and a Half"
    house_player = "dealer"
    has_illegal_actions = False

    ten_is_half: bool = False

    def __post_init__(self) -> None:
        check_choice("ten_is_half", self.ten_is_half, (False, True))

    @property
    def variant(self) -> str:
        return f"{self.name} with ten_is_half={self.ten_is_half}"

    @property
    def cards(self) -> Sequence[int]:
        return WITHOUT_JOKERS

    def legal_moves(self, state: State) -> list[str]:
        return list(moves.MOVES)

    def actions_for(self, state: State, move: str) -> list[int]:
        return [moves.action_for(move)]

    def move_text(self, actions: Sequence[int]) -> str:
        return moves.MOVES[actions[0]]

    def text(self, state: State, seat: int | None, language: Language) -> str:
        return view.text(state, language)
