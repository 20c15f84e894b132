"""Ten and a Half (十点半)."""

from dataclasses import dataclass

from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.state import whole_deck

from . import moves, positions, view
from .dealer import HOUSE_PLAYER
from .observation import OBSERVATION
from .picture import scene
from .rulebook import rules_text
from .rules import RULES, TenAndHalfState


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

    actions_for = staticmethod(moves.actions_for)
    position_of = positions.position_of
    move_text = staticmethod(moves.move_text)
    text = staticmethod(view.text)
    picture = staticmethod(scene)
    rules_text = rules_text
