"""Dou Dizhu in a terminal."""

from collections.abc import Mapping, Sequence

from card_agents.kit.bout import Bout
from card_agents.kit.dialogue import Dialogue
from card_envs.dou_dizhu import view
from card_envs.dou_dizhu.rules import NOBODY, DouDizhuState
from card_envs.render.text import aligned


class DouDizhuDialogue(Dialogue[DouDizhuState]):
    chinese_name = "斗地主"
    shortcuts: Mapping[str, str] = {"h": "hint"}  # no "q" for quit, since it is the queen

    def instructions(self) -> str:
        return self.say(
            "The landlord plays against two peasants, and the first empty hand wins for its side.\n"
            "T is the 10, and B and R are the black and the red joker.\n"
            "Type ranks, such as 3334 or tjqka, and p to pass.",
            "地主对两个农民，先出完牌的一方获胜。\n"
            "T 就是 10。输入点数即可，如 3334、tjqka、小王 大王；不出请输入 p 或“不要”。",
        )

    def prompt(self, bout: Bout) -> str:
        if bout.state.landlord == NOBODY:
            bids = "/".join(move[-1] for move in bout.legal_moves())
            return self.say(f"Your bid [{bids}]: ", f"叫几分？[{bids}] ")
        if bout.state.to_beat_by == NOBODY:
            return self.say("Your lead: ", "请出牌：")
        if bout.legal_moves() == ["pass"]:
            return self.say("Nothing of yours beats it; p passes: ", "要不起，请输入 p：")
        return self.say("Your move, or p: ", "请出牌，或输入“不要”：")

    def table(self, state: DouDizhuState, seat: int | None) -> str:
        text = view.text(state, seat, self.language, view.as_ranks)
        if seat is None or state.open_hands:
            return text
        counts = view.unseen_counts(state, seat)
        ranks = [self.say("Unseen", "记牌器"), *map(self.move_name, counts)]
        return "\n".join([*aligned([ranks, ["", *(str(n or "-") for n in counts.values())]]), text])

    def move_name(self, move: str) -> str:
        return view.move_in_words(move, self.language)

    def deed(self, state: DouDizhuState, seat: int, move: str) -> str:
        words = view.move_in_words(move, self.language)
        if move == "pass":
            return self.say("passes", words)
        if not move.startswith("bid"):
            return self.say(f"plays {words}", f"出 {words}")
        bid = self.say("does not bid" if move == "bid 0" else f"bids {move[-1]}", words)
        if state.landlord == NOBODY:
            return bid
        name = self.seat_name(state.landlord)
        cards = view.as_ranks(view.bottom(state), self.language)
        return bid + self.say(
            f"\n{name} is the landlord and takes {cards}", f"\n{name} 是地主，拿底牌 {cards}"
        )

    def totals(self, states: Sequence[DouDizhuState], seats: Sequence[int]) -> list[str]:
        score = sum(int(state.scores[seat]) for state, seat in zip(states, seats, strict=True))
        return [self.say(f"score {score:+d}", f"得分 {score:+d}")]
