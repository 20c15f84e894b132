"""Ten and a Half in a terminal."""

from collections.abc import Mapping

from card_agents.kit.bout import Bout
from card_agents.kit.dialogue import Dialogue
from card_envs.render.text import cards_text
from card_envs.ten_and_half import view
from card_envs.ten_and_half.rules import TenAndHalfState


class TenAndHalfDialogue(Dialogue[TenAndHalfState]):
    chinese_name = "十点半"
    shortcuts: Mapping[str, str] = {"q": "quit"}

    def instructions(self) -> str:
        halves = "10, J, Q, K" if self.game.ten_is_half else "J, Q, K"
        return self.say(
            f"Come closer to 10.5 than the other side, but not over it. A is 1; {halves} are 0.5.",
            f"点数比对方更接近十点半就赢，超过则爆牌。A 算 1 点，{halves} 算半点。",
        )

    def exactness(self, agent: str | None, opponent: str | None) -> str:
        other = opponent or self.say("the rule of hitting when behind", "落后就要牌")
        own = agent or self.say("best play", "最佳着法")
        return self.say(
            f"if a seat goes on by {own} and the other by {other}",
            f"假设己方之后按“{own}”行动，对方按“{other}”行动",
        )

    def prompt(self, bout: Bout) -> str:
        return self.say("Another card? [y/n] ", "要牌吗？[y/n] ")

    def move_name(self, move: str) -> str:
        return self.say(move, "要牌" if move == "hit" else "停牌")

    def deed(self, state: TenAndHalfState, seat: int, move: str) -> str:
        if move == "stand":
            return self.say("stands", "停牌")
        card = cards_text(view.hand(state, seat)[-1:], self.language)
        return self.say(f"hits and gets {card}", f"要牌，得到 {card}")

    def seat_name(self, seat: int) -> str:
        return view.seat_name(seat, self.language)
