"""Jack Fishing (丁钩钓鱼)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.cards import WITH_JOKERS
from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.language import Language
from card_envs.core.state import State, new_state
from card_envs.jack_fishing import moves, rules, view


@dataclass(frozen=True)
class JackFishing(Game):
    """Two seats lay cards in a row, and take them back with a jack or a matching rank.

    Actions: 0 to 2 play the first, second or third card of the pile.
    Observation: the cards that the seat may choose from, the row, and the sizes of both piles.
    Reward: +1 or -1 at the end, when a seat has no card left.
    Options: `hand_size` is 1 (the top card, unseen) or 3; `deal` is "alternate" or "halves".
    """

    name = "Jack Fishing"
    house_player = "top"

    hand_size: int = 1
    deal: str = "alternate"

    def __post_init__(self) -> None:
        check_choice("hand_size", self.hand_size, (1, 3))
        check_choice("deal", self.deal, ("alternate", "halves"))

    @property
    def variant(self) -> str:
        return f"{self.name} {'with' if self.hand_size > 1 else 'without'} choices"

    @property
    def cards(self) -> Sequence[int]:
        return WITH_JOKERS

    @property
    def hand_places(self) -> Sequence[Sequence[int]]:
        if self.deal == "halves":
            return [range(rules.CARDS // 2), range(rules.CARDS // 2, rules.CARDS)]
        return [range(seat, rules.CARDS, rules.SEATS) for seat in range(rules.SEATS)]

    def face_down_cards(self, state: State) -> list[int]:
        return [
            rules.pile_card(state, seat, depth)
            for seat in range(rules.SEATS)
            for depth in range(rules.cards_seen(state, seat), state.pile_sizes[seat])
        ]

    def blank_state(self) -> State:
        state = new_state(rules.STATE)
        state.hand_size, state.deals_halves = self.hand_size, self.deal == "halves"
        return state

    def legal_moves(self, state: State) -> list[str]:
        return moves.legal_moves(state)

    def actions_for(self, state: State, move: str) -> list[int]:
        return [moves.action_for(state, move)]

    def move_text(self, actions: Sequence[int]) -> str:
        return moves.MOVES[actions[0]]

    def text(self, state: State, seat: int | None, language: Language) -> str:
        return view.text(state, seat, language)
