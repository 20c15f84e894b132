"""Spider Solitaire (蜘蛛纸牌)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.cards import card_of
from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.structs import new_struct

from . import moves, positions, rules, view
from .observation import OBSERVATION
from .picture import scene
from .rulebook import HOW_TO_MOVE, rules_text
from .rules import RULES, SpiderState


@dataclass(frozen=True)
class Spider(Game[SpiderState]):
    """One player sorts 104 cards in ten columns into eight runs from king to ace.

    Actions: 1,080 moves, one for each source, target and count of 1 to 12 cards, then the deal.
    Observation: each column's counts and last card, the deals left, the finished runs, and every
        face-up card. Face-down and stock cards are only counted.
    Reward: ⅛ for each run. `reward="shaped"` adds 1/128 of the change in progress: the cards
        turned up, and the cards that lie on the next higher one of their suit.
    End: won with the eighth run, and lost when there is no move and no deal.
    Options: `suits` is 1, 2 or 4. With `build="same_suit"` a card goes only on its own suit.
        `deal_on_empty` allows a deal while a column is empty.
    """

    name = "Spider Solitaire"
    rules = RULES
    observation = OBSERVATION
    kit = "card_agents.games.spider:KIT"
    how_to_move = HOW_TO_MOVE

    suits: int = 4
    build: str = "any_suit"
    deal_on_empty: bool = False
    reward: str = "runs"

    def __post_init__(self) -> None:
        check_choice("suits", self.suits, (1, 2, 4))
        check_choice("build", self.build, ("any_suit", "same_suit"))
        check_choice("deal_on_empty", self.deal_on_empty, (False, True))
        check_choice("reward", self.reward, ("runs", "shaped"))

    @property
    def variant(self) -> str:
        return f"{self.name} with suits={self.suits} and build={self.build}"

    @property
    def cards(self) -> Sequence[int]:
        ranks, suits = range(rules.FULL_RUN), range(self.suits)
        return [card_of(rank, suit) for rank in ranks for suit in suits] * (8 // self.suits)

    @property
    def reward_range(self) -> tuple[float, float]:
        progress = rules.FIRST_FACE_DOWN + rules.RUNS_TO_WIN * rules.LONGEST_MOVE
        return -1, 1 + (self.reward == "shaped") * progress * rules.PROGRESS_REWARD

    def hidden_cards(self, state: SpiderState, seat: int) -> list[int]:
        columns = zip(state.columns.tolist(), state.face_down, strict=True)
        stock = state.deck[rules.CARDS - int(state.deals_left) * rules.COLUMNS :].tolist()
        return [card for column, face_down in columns for card in column[:face_down]] + stock

    def blank_state(self) -> SpiderState:
        state = new_struct(self.rules.state_type)
        state.same_suit = self.build == "same_suit"
        state.deal_on_empty = self.deal_on_empty
        state.shaped = self.reward == "shaped"
        return state

    actions_for = staticmethod(moves.actions_for)
    position_of = positions.position_of
    move_text = staticmethod(moves.move_text)
    text = staticmethod(view.text)
    picture = staticmethod(scene)
    rules_text = rules_text
