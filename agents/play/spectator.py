"""Shows a game as it unfolds, with every hand open.

Each way takes a bout at its start, and `moves`, which plays the next move at each iteration.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from card_agents.kit import dialogue_for
from card_agents.kit.bout import Bout
from card_agents.storage.writing import write_new
from card_envs.core.language import Language
from card_envs.core.scene import HEIGHT, Label, Scene
from card_envs.render.modes import scene_of

from .background import in_background

if TYPE_CHECKING:
    from card_envs.render.screen import Screen

CAPTIONED_HEIGHT = HEIGHT + 40
_LAST_FRAME_SECONDS = 3.0
_IDLE_SECONDS = 0.5


def show_as_text(
    bout: Bout, moves: Iterator[None], pace: float, language: Language, tell: Callable[[str], None]
) -> None:
    words = dialogue_for(bout.game, language)
    tell(f"{words.title()}\n{words.table(bout.state, None)}")
    for _ in moves:
        time.sleep(pace)
        tell(f"\n{words.last_move(bout)}\n{words.table(bout.state, None)}")
    tell("")


def show_in_window(
    bout: Bout, moves: Iterator[None], pace: float, seat: int, screen: "Screen"
) -> None:
    """A click pauses and goes on. The last picture stays until a click or the window's closing."""
    scenes = _scenes(bout, moves, seat)
    (scene, is_last), coming = next(scenes), None
    paused, due = False, time.monotonic() + pace
    while True:
        screen.show(scene)
        is_idle = paused or (coming is not None and not coming.done())
        for event in screen.events(_IDLE_SECONDS if is_idle else due - time.monotonic()):
            if event.kind == "close":
                return
            paused ^= event.kind == "press"
        if paused or time.monotonic() < due:
            continue
        if is_last:
            return
        coming = coming or in_background(lambda: next(scenes), screen.wake)
        if coming.done():
            (scene, is_last), coming = coming.result(), None
            paused, due = is_last and screen.is_visible(), time.monotonic() + pace


def save_gif(bout: Bout, moves: Iterator[None], pace: float, seat: int, path: Path) -> Path:
    from card_envs.render.paint import pixels

    from .gif import encode_gif

    frames = (
        (pixels(scene, CAPTIONED_HEIGHT), _LAST_FRAME_SECONDS if is_last else pace)
        for scene, is_last in _scenes(bout, moves, seat)
    )
    return write_new(path, encode_gif(frames))


def _scenes(bout: Bout, moves: Iterator[None], seat: int) -> Iterator[tuple[Scene, bool]]:
    """The deal, each move and the result, with whether it is the last."""
    words = dialogue_for(bout.game, "en")

    def captioned(caption: str) -> Scene:
        table = scene_of(bout.game, bout.state, seat, spectator=True)
        # The font has no Chinese, which a run folder's name may hold.
        latin = caption.replace("\n", ". ").encode("latin-1", "replace").decode("latin-1")
        shown = "".join(filter(str.isprintable, latin))[:200]
        return [*table, Label(shown, 12, HEIGHT + 20, 24)]

    yield captioned(words.title()), False
    for _ in moves:
        yield captioned(words.last_move(bout)), False
    yield captioned(words.ending(bout)), True
