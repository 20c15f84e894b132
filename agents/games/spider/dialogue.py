"""Spider Solitaire in a terminal."""

import re
from collections.abc import Mapping, Sequence

from card_agents.kit.bout import Bout
from card_agents.kit.dialogue import Dialogue
from card_envs.core.cards import NAMES, SUIT_SYMBOLS, SUITS
from card_envs.render.text import count_text
from card_envs.spider.moves import parts_of
from card_envs.spider.rules import SpiderState
from card_envs.spider.view import face_up_cards

from .dead_end import is_dead_end


class SpiderDialogue(Dialogue[SpiderState]):
    chinese_name = "蜘蛛纸牌"
    shortcuts: Mapping[str, str] = {"u": "undo", "h": "hint", "q": "quit"}

    def instructions(self) -> str:
        return self.say(
            "Build eight runs from K down to A, each in one suit.\n"
            "Type FROM TO [COUNT], such as 3 6, to move cards between columns, or d to deal.",
            "把牌排成八组同花色的 K 到 A。\n"
            "输入“起始列 目标列 [张数]”（如 3 6）移动牌，输入 d 或“发牌”则发一轮牌。",
        )

    def prompt(self, bout: Bout) -> str:
        return self.say("Your move: ", "请移动：")

    def move_name(self, move: str) -> str:
        return self.say(move, "发牌") if move == "deal" else move

    def advice(self, move: str, state: SpiderState) -> str:
        if move == "deal":
            return self.move_name(move)
        source, target, count = parts_of(state, move)
        card = NAMES[face_up_cards(state, source)[-count]]
        return self.say(
            f"{move} ({card} to column {target + 1})", f"{move}（把 {card} 移到第 {target + 1} 列）"
        )

    def deed(self, state: SpiderState, seat: int, move: str) -> str:
        if move == "deal":
            return self.say("Deal", "发牌")
        source, target, *count = map(int, move.split())
        places = self.say(
            f"Column {source} to column {target}", f"第 {source} 列移到第 {target} 列"
        )
        return self.say(", ", "，").join([places, *(count_text(n, self.language) for n in count)])

    def in_terminal(self, text: str) -> str:
        return re.sub(rf"(?<=\w)[{SUITS}]\b", lambda suit: SUIT_SYMBOLS[SUITS.index(suit[0])], text)

    def last_move(self, bout: Bout) -> str:
        told = super().last_move(bout)
        if not is_dead_end(bout.state):
            return told
        return told + self.say(
            "\nNo move can turn a card or finish a run any more.", "\n已无法再翻开牌或完成一组。"
        )

    def totals(self, states: Sequence[SpiderState], seats: Sequence[int]) -> list[str]:
        runs = sum(int(state.runs) for state in states)
        return [self.say(f"runs {runs}", f"完成 {runs} 组")]
