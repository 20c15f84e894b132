"""Dou Dizhu (斗地主)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.structs import new_struct

from . import moves, positions, rules, view
from .deals import deck_of_hands
from .house_player import HOUSE_PLAYER
from .observation import OBSERVATION
from .picture import scene
from .rulebook import rules_text
from .rules import RULES, DouDizhuState


@dataclass(frozen=True)
class DouDizhu(Game[DouDizhuState]):
    """Three seats bid to be the landlord, who then races the two peasants to an empty hand.

    Actions: 0 to 307 are the main parts of moves, 308 passes, 309 to 323 add a kicker of each
        rank, and 324 to 327 bid 0 to 3. A move's kickers follow its main part, from low to high.
    Observation: the hand, the unseen and the bottom cards, what each seat has bid, played and has
        left, the landlord, the stake, the move to beat, the latest six moves and a move half
        chosen. Seats are relative to the observer.
    Reward: at the end, +1 or -1 with `reward="win"` and the seat's score with `reward="score"`;
        0 if nobody bids.
    Options: with `bidding=False`, seat 0 is the landlord at a bid of 1 and there is no spring.
    """

    name = "Dou Dizhu"
    rules = RULES
    observation = OBSERVATION
    house_player = HOUSE_PLAYER
    kit = "card_agents.games.dou_dizhu:KIT"

    bidding: bool = True
    reward: str = "win"

    def __post_init__(self) -> None:
        check_choice("bidding", self.bidding, (True, False))
        check_choice("reward", self.reward, ("win", "score"))

    @property
    def variant(self) -> str:
        return f"{self.name} {'with' if self.bidding else 'without'} bidding"

    @property
    def hand_places(self) -> Sequence[Sequence[int]]:
        hands = [range(seat, rules.DEALT, rules.SEATS) for seat in range(rules.SEATS)]
        return [*hands, range(rules.DEALT, rules.CARDS)]

    @property
    def reward_range(self) -> tuple[float, float]:
        # The highest possible score is too far beyond real scores to be a useful bound.
        return (-1, 1) if self.reward == "win" else (-math.inf, math.inf)

    def hidden_cards(self, state: DouDizhuState, seat: int) -> list[int]:
        """These include the others' played cards, since a move shows no suits."""
        deck = enumerate(state.deck.tolist())
        return [card for place, card in deck if rules.is_hidden(state, seat, place)]

    def blank_state(self) -> DouDizhuState:
        state = new_struct(RULES.state_type)
        state["bidding"] = self.bidding
        state["pays_score"] = self.reward == "score"
        return state

    legal_moves = staticmethod(moves.legal_moves)
    actions_for = staticmethod(moves.actions_for)
    deck_of_hands = deck_of_hands
    position_of = positions.position_of
    position_as_recorded = staticmethod(positions.as_recorded)
    move_text = staticmethod(moves.move_text)
    text = staticmethod(view.text)
    picture = staticmethod(scene)
    rules_text = rules_text
