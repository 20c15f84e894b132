"""The ways in which `watch` and `replay` show a game."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from card_agents.kit import dialogue_for
from card_agents.kit.bout import Bout
from card_agents.play import spectator
from card_agents.storage.writing import check_free
from card_envs.core.checks import BadInput
from card_envs.core.language import Language, say

from . import person
from .console import output

Pace = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="The time for each move. [default: 0.6; 0 into a pipe]"),
]
GifFile = Annotated[
    Path | None, typer.Option("--gif", metavar="FILE", help="Write a new GIF, and show nothing.")
]

_USUAL_PACE = 0.6


class Showing:
    def __init__(
        self, lang: str | None, pace: float | None, window: bool, gif: Path | None
    ) -> None:
        if window and gif:
            raise BadInput("give --window or --gif, not both")
        if gif:
            check_free(gif)
        usual = _USUAL_PACE if window or gif or output.is_terminal else 0
        self.language: Language = person.read_language(lang)
        self._pace = usual if pace is None else person.read_pace(pace)
        self._window, self._gif = window, gif

    def show(self, bout: Bout, moves: Iterator[None], seat: int) -> None:
        """A picture has `seat` at the bottom."""
        if self._gif:
            path = spectator.save_gif(bout, moves, self._pace, seat, self._gif)
            self.tell_saved(path)
        elif self._window:
            with closing(person.open_screen(bout.game.name, spectator.CAPTIONED_HEIGHT)) as screen:
                spectator.show_in_window(bout, moves, self._pace, seat, screen)
        else:
            spectator.show_as_text(bout, moves, self._pace, self.language, person.tell)
        self.tell_ending(bout)

    def tell_ending(self, bout: Bout) -> None:
        person.tell(dialogue_for(bout.game, self.language).ending(bout))

    def tell_saved(self, path: Path) -> None:
        person.tell(say(self.language, f"Saved {path}", f"已保存 {path}"))
