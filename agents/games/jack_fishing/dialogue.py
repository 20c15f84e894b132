"""Jack Fishing in a terminal."""

from collections.abc import Mapping

from card_agents.kit.bout import Bout
from card_agents.kit.dialogue import Dialogue
from card_envs.jack_fishing import view
from card_envs.jack_fishing.rules import JackFishingState
from card_envs.render.text import cards_text


class JackFishingDialogue(Dialogue[JackFishingState]):
    chinese_name = "丁钩钓鱼"

    @property
    def shortcuts(self) -> Mapping[str, str]:
        enter = {"": "play 1"} if self.game.hand_size == 1 else {}
        return {"q": "quit", "h": "hint", "a": "auto", **enter}

    def instructions(self) -> str:
        aim = self.say(
            "A jack takes the whole row, and another card takes it from its match on.\n"
            "Whoever runs out of cards loses. ",
            "J 钓走桌面上所有的牌；其他牌遇到相同点数就碰牌，收走两张及中间的牌。\n"
            "先出完牌的一方输。",
        )
        if self.game.hand_size > 1:
            return aim + self.say("Type a card's number or name.", "输入牌的编号或名称。")
        return aim + self.say(
            "There is nothing to choose, and a game takes hundreds of turns.",
            "这个玩法无需选择，一局通常有几百步。",
        )

    def prompt(self, bout: Bout) -> str:
        if self.game.hand_size == 1:
            return self.say(
                "Enter plays a card, 'auto 20' twenty, 'auto' all: ",
                "回车出一张，auto 20 出二十张，auto 出到结束：",
            )
        numbers = "/".join(move[-1] for move in bout.legal_moves())
        return self.say(f"Your card [{numbers}]: ", f"出哪张？[{numbers}] ")

    def move_name(self, move: str) -> str:
        return self.say(move, f"出第 {move[-1]} 张")

    def advice(self, move: str, state: JackFishingState) -> str:
        number = int(move[-1])
        card = cards_text(view.hand(state, state.seat)[number - 1 : number], self.language)
        return f"[{number}] {card}" if card else self.say("play the top card", "出最上面的牌")

    def deed(self, state: JackFishingState, seat: int, move: str) -> str:
        return view.last_turn(state, self.language)

    def table(self, state: JackFishingState, seat: int | None) -> str:
        return view.table(state, seat, self.language)
