"""Spider Solitaire by column moves: the form of the game to learn on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from card_envs.core.checks import BadInput
from card_envs.core.language import IllegalMove
from card_envs.core.state import Position
from card_envs.spider import Spider, moves
from card_envs.spider.rules import LONGEST_MOVE

from . import rules
from .observation import OBSERVATION
from .rules import RULES
from .state import DEAL

_HOW_TO_MOVE = (
    "Only the listed moves are allowed: those that can achieve something, and that lead back to no "
    'earlier position. A move is written as two numbers, FROM TO: "3 6" moves the cards that fit '
    "from column 3 to column 6. To an empty column it moves all that may move together, or one "
    "card if nothing else can fill it for a deal.",
    "只能走列出的着法，即可能有所进展且不会回到先前局面的着法。着法写作两个数字“起始列 目标列”："
    "3 6 表示把第 3 列能接上的牌移到第 6 列。移到空列时，能一起移动的牌全部移过去；"
    "若只有拆开顺子才能填满空列以便发牌，则只移一张。",
)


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
    how_to_move = _HOW_TO_MOVE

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

    def move_text(self, actions: Sequence[int]) -> str:
        """`FROM TO`, which means the same in the complete game, or `deal`."""
        text = moves.move_text([actions[0] * LONGEST_MOVE])
        return text if actions[0] == DEAL else text.rpartition(" ")[0]

    def actions_for(self, state: Any, move: str) -> list[int]:
        """A count may be given too, if it is the one that the move takes."""
        (complete,) = moves.actions_for(state, move)
        action, extra_cards = divmod(complete, LONGEST_MOVE)
        if action == DEAL or state.counts[action] == extra_cards + 1:
            return [action]
        if count := state.counts[action]:
            raise IllegalMove(
                f"here that move takes {count}, not {extra_cards + 1}; leave out the count",
                f"这一步须移动 {count} 张，而不是 {extra_cards + 1} 张；可以不写张数",
            )
        raise IllegalMove(
            "this game leaves out that move, as it gains nothing here; "
            "SpiderSolitaire has every move",
            "这一步在此没有进展，本玩法不允许；SpiderSolitaire 允许所有着法",
        )
