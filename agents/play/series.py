"""The games that a person plays one after another: their deals, score and files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from card_agents.kit import dialogue_for
from card_agents.kit.bout import Bout
from card_envs.core.language import IllegalMove, Language, say
from card_envs.engine.batch import DRAW, LOSS, WIN

from .saving import RecordFile
from .seating import Seating


class Series:
    """Game `i` after the first is the first deal of the env seeded `seed + i`."""

    def __init__(
        self,
        seating: Seating,
        first: Bout,
        seed: int,
        save_as: Path | None = None,
        first_file: RecordFile | None = None,
        on_giving_up: Callable[["Series"], None] = lambda series: None,
    ) -> None:
        self._on_giving_up = on_giving_up
        self.seating, self.bout, self.seed, self._save_as = seating, first, seed, save_as
        self.file = RecordFile(save_as) if save_as else first_file
        self._earlier: list[Bout] = []

    @property
    def seat(self) -> int:
        """The person's."""
        return self.bout.players.index(None)

    @property
    def waits_for_person(self) -> bool:
        return not self.bout.over and self.bout.seat == self.seat

    @property
    def is_worth_keeping(self) -> bool:
        return not self.bout.over and bool(self.bout.moves_of(self.seat))

    def choose(self, bout: Bout) -> str:
        """An opponent's move or the best agent's, for `self.bout` or a copy of it."""
        return self.seating.bot(bout.players.index(None), bout.seat).choose(bout, self.seed)

    def hint(self, bout: Bout) -> tuple[str, float | None]:
        """The move, and the chance of a win with it."""
        return self.choose(bout), self.seating.bot(bout.seat, bout.seat).win_chance(bout)

    def undo(self) -> None:
        if self.bout.game.seats > 1:
            raise IllegalMove("only a solitaire has undo", "只有单人游戏可以撤销")
        if not self.bout.moves:
            raise IllegalMove("there is no move to undo", "没有可以撤销的步骤")
        record = self.bout.record()
        self.bout = Bout.after(replace(record, moves=record.moves[:-1]))

    def restart(self) -> None:
        if self.bout.game.seats > 1:
            raise IllegalMove("only a solitaire has restart", "只有单人游戏可以重来")
        if self.bout.moves:
            self._begin(Bout(self.bout.opening))

    def next_game(self) -> None:
        self._begin(self.seating.deal(self.seed + 1))
        self.seed += 1

    def _begin(self, dealt: Bout) -> None:
        if self.is_worth_keeping:
            self._on_giving_up(self)
        self.save()
        ended = self.bout
        self.bout, self.file = dealt, RecordFile(self._save_as) if self._save_as else None
        self._earlier.append(ended)

    def save(self) -> None:
        if self.file:
            self.file.save(self.bout.record())

    def score(self, language: Language) -> str:
        """Over the finished games."""
        bouts = [each for each in (*self._earlier, self.bout) if each.over]
        seats = [each.players.index(None) for each in bouts]
        results = [each.result(seat) for each, seat in zip(bouts, seats, strict=True)]
        won, drawn, lost = map(results.count, (WIN, DRAW, LOSS))
        parts = [say(language, f"Won {won}, lost {lost}", f"胜 {won}，负 {lost}")]
        if drawn:
            parts.append(say(language, f"drawn {drawn}", f"平 {drawn}"))
        totals = dialogue_for(self.bout.game, language).totals([r.state for r in bouts], seats)
        if not totals and tuple(self.bout.game.reward_range) != (-1, 1):
            points = sum(each.points[seat] for each, seat in zip(bouts, seats, strict=True))
            totals = [say(language, f"points {points:+g}", f"得分 {points:+g}")]
        return say(language, ", ", "，").join(parts + totals)
