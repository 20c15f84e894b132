"""A game's words: what it tells a person, and what it makes of their typing."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Generic

from rich.cells import cell_len, set_cell_size

from card_envs.core.language import Language, say
from card_envs.core.log import SECRET
from card_envs.core.state import GameState
from card_envs.engine.batch import DRAW, WIN
from card_envs.render.text import numbered_seat

from .bout import Bout

_VERB = re.compile(r"(^ |\band )([a-z]+s)\b")
_ENDINGS = {"^is$": "are", "^has$": "have", "ies$": "y", "(ss|sh|ch|o)es$": r"\1", "s$": ""}


class Dialogue(Generic[GameState]):
    """This base class has plain prompts, which serve any game."""

    chinese_name = ""
    you: int | None = None
    """The seat of the person who is playing."""

    def __init__(self, game: Any, language: Language) -> None:
        self.game, self.language = game, language

    def say(self, english: str, chinese: str) -> str:
        return say(self.language, english, chinese)

    def instructions(self) -> str:
        """The aim of the game, and how to type a move."""
        return self.say("Type one of the moves on offer.", "请输入一个可选的着法。")

    def prompt(self, bout: Bout) -> str:
        moves = " / ".join(bout.legal_moves())
        return self.say(f"Your move [{moves}]: ", f"请选择 [{moves}]：")

    def deed(self, state: GameState, seat: int, move: str) -> str:
        """What a move did, to follow the mover's name. `state` is the one after it."""
        return self.say(f"plays {move}", f"选择 {move}")

    @property
    def shortcuts(self) -> Mapping[str, str]:
        """What people type, in lower case, for a command. The game itself reads moves."""
        return {}

    def move_name(self, move: str) -> str:
        """A move in the person's language."""
        return move

    def advice(self, move: str, state: GameState) -> str:
        """A move that is yet to be played, as a hint."""
        return self.move_name(move)

    def seat_name(self, seat: int) -> str:
        return numbered_seat(seat, self.language)

    def table(self, state: GameState, seat: int | None) -> str:
        return self.in_terminal(self.game.text(state, seat, self.language))

    def in_terminal(self, text: str) -> str:
        """With the symbols for cards that the window's font lacks."""
        return text

    def totals(self, states: Sequence[GameState], seats: Sequence[int]) -> list[str]:
        """What a running score counts beside wins, from each game's end and the person's seat."""
        return []

    def exactness(self, agent: str | None, opponent: str | None) -> str:
        """What exact advice takes for granted, as a clause. The names are any that were given."""
        return self.say("with best play by all seats", "假设各方都走最佳着法")

    def title(self) -> str:
        return self.say(self.game.name, self.chinese_name or self.game.name)

    def hint(self, move: str, chance: float | None, state: GameState) -> str:
        text = self.say("Hint: ", "提示：") + self.advice(move, state)
        if chance is None:
            return text
        return text + self.say(f"\nChance of winning: about {chance:.0%}", f"\n胜率约 {chance:.0%}")

    def addressed(self, text: str) -> str:
        """With "You" where a line begins with the person's seat, and the verbs to match."""
        if self.you is None or self.game.seats == 1:
            return text

        def line(found: re.Match[str]) -> str:
            mark, name, rest = found.groups()
            if rest.startswith("  "):  # a row of a table
                return mark + set_cell_size(self.say("You", "你"), cell_len(name)) + rest
            return mark + self.say("You" + _VERB.sub(_second_person, rest), "你" + rest.lstrip())

        return re.sub(
            rf"(?m)^([> ]*)({re.escape(self.seat_name(self.you))})(?![0-9a-z])(.*)", line, text
        )

    def player(self, bout: Bout, seat: int) -> str:
        """A seat and who holds it."""
        name = bout.players[seat] or self.say("a person", "真人")
        if self.game.seats == 1:
            return name
        return self.seat_name(seat) + self.say(f" ({name})", f"（{name}）") * (seat != self.you)

    def last_move(self, bout: Bout) -> str:
        if bout.forfeiter is not None:
            deed = self.say(" finds no legal move, and forfeits", "没有给出合规的着法，判负")
            return self.player(bout, bout.forfeiter) + deed
        seat, move = bout.last_move(self.you)
        if move == SECRET and self.game.rules.is_secret:
            deed = self.say("makes a secret move", "暗中行动")
        else:
            deed = self.deed(bout.state, seat, move)
        if self.game.seats == 1:
            return f"{len(bout.moves)}. {deed}"
        return self.addressed(self.player(bout, seat) + self.say(" ", "") + deed)

    def ending(self, bout: Bout) -> str:
        """How the game stands, for a spectator."""
        count = len(bout.moves)
        moves = self.say(f"after {count:,} move{'' if count == 1 else 's'}", f"共 {count} 步")
        return self._outcome(bout) + self.say(f" {moves}.", f"，{moves}。")

    def verdict(self, bout: Bout, seat: int) -> str:
        """How a finished game went for the person in `seat`."""
        texts = {WIN: ("You win!", "你赢了！"), DRAW: ("A draw.", "平局。")}
        return self.say(*texts.get(bout.result(seat), ("You lose.", "你输了。")))

    def _outcome(self, bout: Bout) -> str:
        if bout.at_step_limit:
            return self.say("Unfinished at the step limit", "达到步数上限，未分胜负")
        if not bout.over:
            return self.say("Unfinished", "未结束")
        if bout.forfeiter is not None:
            loser = self.player(bout, bout.forfeiter)
            return self.say(f"Lost by an illegal action of {loser}", f"{loser}违规判负")
        if bout.result(0) == DRAW:
            return self.say("Drawn", "平局")
        if self.game.seats == 1 or not bout.winners:
            return self.say("Won", "获胜") if bout.winners else self.say("Lost", "失败")
        names = self.say(" and ", "、").join(map(self.seat_name, bout.winners))
        return self.say(f"Won by {names}", f"获胜：{names}")


def _second_person(verb: re.Match[str]) -> str:
    ending = next(each for each in _ENDINGS if re.search(each, verb[2]))
    return verb[1] + re.sub(ending, _ENDINGS[ending], verb[2])
