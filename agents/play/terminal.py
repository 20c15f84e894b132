"""A person plays by typing."""

import re
from collections.abc import Callable

from card_agents.kit import dialogue_for
from card_envs.core.language import NO, YES, IllegalMove, Language, as_typed
from card_envs.registry import find

from .series import Series

_COMMANDS = {
    "提示": "hint",
    "撤销": "undo",
    "悔棋": "undo",
    "重来": "restart",
    "?": "help",
    "帮助": "help",
    "exit": "quit",
    "退出": "quit",
}
_AUTO = re.compile(r"(?:auto|托管|自动) ?([0-9]{1,9})?")


class Terminal:
    """`ask` shows a prompt and returns a line, or raises `EOFError`, as `input` does."""

    def __init__(
        self,
        series: Series,
        language: Language,
        tell: Callable[[str], None],
        ask: Callable[[str], str],
    ) -> None:
        self._series, self._tell, self._ask = series, tell, ask
        self._words = dialogue_for(series.bout.game, language)
        self._say = self._words.say
        self._auto_moves = 0

    def run(self) -> None:
        """Until the person quits or the input ends."""
        self._tell(f"{self._words.title()}\n{self._help()}")
        try:
            while True:
                self._play_game()
                self._offer_another()
        except EOFError:
            return

    def _help(self) -> str:
        undo = self._say("undo, restart (this deal), ", "撤销（undo）、重来（restart）、")
        undo *= self._words.game.seats == 1
        return self._words.instructions() + self._say(
            f"\nAlso: hint, {undo}auto [N] (the best agent plays on for you), help, quit.",
            f"\n其他命令：提示（hint）、{undo}托管 [步数]（auto）、帮助（help）、退出（quit）。",
        )

    def _play_game(self) -> None:
        series, words = self._series, self._words
        words.you, seats = series.seat, range(words.game.seats)
        if len(seats) > 1:
            names = (words.addressed(words.player(series.bout, seat)) for seat in seats)
            self._tell("\n" + self._say(", ", "、").join(names))
        while not series.bout.over:
            if series.waits_for_person and not self._auto_moves:
                self._take_turn()
            else:
                self._auto_moves -= series.waits_for_person
                self._play(series.choose(series.bout))
        self._auto_moves = 0
        series.save()
        self._tell("\n" + words.addressed(words.table(series.bout.state, None)))
        verdict = self._words.verdict(series.bout, series.seat)
        self._tell(f"{verdict}\n{series.score(self._words.language)}")

    def _take_turn(self) -> None:
        series = self._series
        series.save()
        self._tell("\n" + self._words.addressed(self._words.table(series.bout.state, series.seat)))
        while True:
            try:
                if self._obey(self._read(self._words.prompt(series.bout))):
                    return
            except IllegalMove as error:
                reason = self._words.in_terminal(error.reason(self._words.language))
                self._tell(self._say("No: ", "不行：") + reason)

    def _read(self, prompt: str) -> str:
        typed = as_typed(self._ask(prompt))
        entry = _COMMANDS.get(typed, self._words.shortcuts.get(typed, typed))
        if entry == "quit":
            raise EOFError
        return entry

    def _obey(self, entry: str) -> bool:
        """Whether the entry has dealt with the turn."""
        bout = self._series.bout
        if entry == "help":
            self._tell(self._help())
        elif entry == "hint":
            hint = self._words.hint(*self._series.hint(bout), bout.state)
            self._tell(self._words.in_terminal(hint))
        elif entry == "undo":
            self._series.undo()
        elif entry == "restart":
            self._series.restart()
        elif auto := _AUTO.fullmatch(entry):
            # Without a number it stops at the step limit, as some games never end.
            self._auto_moves = int(auto[1] or find(bout.opening.env_id).step_limit or 10**9)
        else:
            self._play(entry)
        return entry not in ("help", "hint")

    def _play(self, move: str) -> None:
        self._series.bout.play(move)
        self._tell(self._words.last_move(self._series.bout))

    def _offer_another(self) -> None:
        while True:
            typed = self._read(self._say("Another game? [y/n] ", "再来一局？[y/n] "))
            if typed in YES:
                return self._series.next_game()
            if typed in (*NO, "q"):
                raise EOFError
            if self._words.game.seats == 1 and typed in ("undo", "restart"):
                return getattr(self._series, typed)()
            self._tell(self._say("Answer y or n.", "请输入 y 或 n。"))
