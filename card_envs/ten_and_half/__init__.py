"""Ten and a Half (十点半)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.checks import check_choice, quoted
from card_envs.core.game import Game
from card_envs.core.language import NO, YES, IllegalMove, as_typed
from card_envs.core.state import whole_deck

from . import positions, view
from .dealer import HOUSE_PLAYER
from .observation import OBSERVATION
from .picture import scene
from .rulebook import rules_text
from .rules import HIT, RULES, STAND, TenAndHalfState

_MOVES = ("stand", "hit")
_SPELLINGS = {
    **dict.fromkeys((*NO, "s", "stand", "停", "停牌"), STAND),
    **dict.fromkeys((*YES, "h", "hit", "要牌"), HIT),
}


@dataclass(frozen=True)
class TenAndHalf(Game[TenAndHalfState]):
    """A player (seat 0) and a dealer (seat 1) take face-up cards toward 10½.

    Actions: 0 stands and 1 hits; both are always legal.
    Observation: both totals, the cards left of each value, the seat and the phase.
    Reward: +1, 0 or -1 at the end.
    Options: `ten_is_half` makes the 10 count ½, as J, Q and K do.
    """

    name = "Ten and a Half"
    rules = RULES
    observation = OBSERVATION
    house_player = HOUSE_PLAYER
    kit = "card_agents.games.ten_and_half:KIT"
    reward_range = -1, 1
    has_illegal_actions = False

    ten_is_half: bool = False

    def __post_init__(self) -> None:
        check_choice("ten_is_half", self.ten_is_half, (False, True))

    def hidden_cards(self, state: TenAndHalfState, seat: int) -> list[int]:
        return whole_deck(state)[state.drawn :]

    def move_text(self, actions: Sequence[int]) -> str:
        return _MOVES[actions[0]]

    def actions_for(self, state: TenAndHalfState, move: str) -> list[int]:
        action = _SPELLINGS.get(as_typed(move))
        if action is None:
            raise IllegalMove(
                f"{quoted(move)} is no move; the moves are 'hit' (or y) and 'stand' (or n)",
                f"无法识别 {quoted(move)}：要牌请输入 y，停牌请输入 n",
            )
        return [action]

    position_of = positions.position_of
    text = staticmethod(view.text)
    picture = staticmethod(scene)
    rules_text = rules_text
