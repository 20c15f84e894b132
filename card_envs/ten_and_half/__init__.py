"""Ten and a Half (十点半)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.language import Language
from card_envs.core.state import whole_deck
from card_envs.render.scene import Scene
from card_envs.ten_and_half import moves, view
from card_envs.ten_and_half.dealer import HOUSE_PLAYER
from card_envs.ten_and_half.observation import OBSERVATION
from card_envs.ten_and_half.picture import scene
from card_envs.ten_and_half.rules import RULES, TenAndHalfState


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
    has_illegal_actions = False

    ten_is_half: bool = False

    def __post_init__(self) -> None:
        check_choice("ten_is_half", self.ten_is_half, (False, True))

    @property
    def reward_range(self) -> tuple[float, float]:
        return -1, 1

    def hidden_cards(self, state: TenAndHalfState, seat: int) -> list[int]:
        return whole_deck(state)[state.drawn :]

    def actions_for(self, state: TenAndHalfState, move: str) -> list[int]:
        return [moves.action_for(move)]

    def move_text(self, actions: Sequence[int]) -> str:
        return moves.MOVES[actions[0]]

    def text(self, state: TenAndHalfState, seat: int | None, language: Language) -> str:
        return view.text(state, language)

    def picture(self, state: TenAndHalfState, seat: int, spectator: bool) -> Scene:
        return scene(state, seat, spectator)
