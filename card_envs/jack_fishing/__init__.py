"""Jack Fishing (丁钩钓鱼)."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.cards import card_named
from card_envs.core.checks import check_choice, listed, quoted
from card_envs.core.game import Game
from card_envs.core.language import IllegalMove, as_typed
from card_envs.core.structs import new_struct

from . import rules, view
from .house_player import HOUSE_PLAYER
from .observation import OBSERVATION
from .picture import scene
from .rulebook import rules_text
from .rules import ACTIONS, RULES, JackFishingState, is_legal

_MOVES = tuple(f"play {action + 1}" for action in range(ACTIONS))


@dataclass(frozen=True)
class JackFishing(Game[JackFishingState]):
    """Two seats lay cards in a row, and take them back with a jack or a matching rank.

    Actions: 0 to 2 play the first, second or third card of the pile.
    Observation: the cards that the seat may choose from, the row, and the sizes of both piles.
    Reward: +1 or -1 at the end, when a seat has no card left.
    Options: `hand_size` is 1 (the top card, unseen) or 3; `deal` is "alternate" or "halves".
    """

    name = "Jack Fishing"
    rules = RULES
    observation = OBSERVATION
    house_player = HOUSE_PLAYER
    kit = "card_agents.games.jack_fishing:KIT"
    reward_range = -1, 1

    hand_size: int = 1
    deal: str = "alternate"

    def __post_init__(self) -> None:
        check_choice("hand_size", self.hand_size, (1, 3))
        check_choice("deal", self.deal, ("alternate", "halves"))

    @property
    def variant(self) -> str:
        return f"{self.name} {'with' if self.hand_size > 1 else 'without'} choices"

    @property
    def hand_places(self) -> Sequence[Sequence[int]]:
        if self.deal == "halves":
            return [range(rules.CARDS // 2), range(rules.CARDS // 2, rules.CARDS)]
        return [range(seat, rules.CARDS, rules.SEATS) for seat in range(rules.SEATS)]

    def hidden_cards(self, state: JackFishingState, seat: int) -> list[int]:
        visible = rules.visible_cards(state, seat)
        return [
            rules.pile_card(state, owner, depth)
            for owner in range(rules.SEATS)
            for depth in range(visible if owner == seat else 0, state.pile_sizes[owner])
        ]

    def blank_state(self) -> JackFishingState:
        state = new_struct(RULES.state_type)
        state.hand_size, state.deals_halves = self.hand_size, self.deal == "halves"
        return state

    def move_text(self, actions: Sequence[int]) -> str:
        return _MOVES[actions[0]]

    def actions_for(self, state: JackFishingState, move: str) -> list[int]:
        """A card is named by its number, or by itself if the seat can see it."""
        word = as_typed(move).removeprefix("play").removeprefix("出").strip()
        legal = [text for action, text in enumerate(_MOVES) if is_legal(state, action)]
        if f"play {word}" in legal:
            return [_MOVES.index(f"play {word}")]
        if (card := card_named(word)) in (cards := view.hand(state, state.seat)):
            return [cards.index(card)]
        raise IllegalMove(
            f"{quoted(move)} is no move here; the moves are {listed(legal)}",
            f"不能出 {quoted(move)}：只能出最上面的 {len(legal)} 张牌",
        )

    text = staticmethod(view.text)
    picture = staticmethod(scene)
    rules_text = rules_text
