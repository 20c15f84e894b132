"""Spider Solitaire by column moves: the form of the game to learn on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from card_envs.core.checks import BadInput
from card_envs.core.state import Position
from card_envs.spider import Spider

from . import moves, rules
from .observation import OBSERVATION
from .rules import RULES


@dataclass(frozen=True)
class SpiderColumns(Spider):
    """Spider Solitaire with fewer moves, over the same rules, deals and options.

    Actions: 90 moves of what fits, one for each source and target, then the deal. The mask has only
        moves that can achieve something, and no position comes twice.
    Observation: for each column a block of 128 zeros and ones, with its last six runs.
    Reward: as in `Spider`, but shaped by default.
    End: won with the eighth run, and lost when the mask has nothing left.
    """

    name = "Spider Solitaire by columns"
    rules = RULES
    observation = OBSERVATION
    kit = "card_agents.games.spider:COLUMNS_KIT"
    how_to_move = moves.HOW_TO_MOVE

    reward: str = "shaped"

    def blank_state(self) -> Any:
        state = super().blank_state()
        state["suits"] = self.suits
        return state

    def position_of(self, fields: Mapping[str, Any]) -> Position:
        position, state = Spider(**asdict(self)).position_of(fields), self.blank_state()
        for name in position.state.dtype.names or ():
            state[name] = position.state[name]
        rules.take_in(state)
        if state.over:
            raise BadInput("the game is over, as no move can achieve anything and no deal is left")
        return position._replace(state=state)

    actions_for = staticmethod(moves.actions_for)
    move_text = staticmethod(moves.move_text)
