"""A person plays with the mouse. Agents think on another thread, so the window stays alive."""

import time
from concurrent.futures import Future
from dataclasses import replace

from card_agents.kit import dialogue_for, kit_for
from card_agents.kit.card_controls import CardControls
from card_agents.kit.controls import AUTO, FINISH, HINT, NEW_GAME, RESTART, UNDO, Controls
from card_envs.core.language import IllegalMove
from card_envs.core.scene import (
    HEIGHT,
    PALE,
    WIDTH,
    Button,
    Label,
    Point,
    Scene,
    Size,
    covers,
    spot_at,
)
from card_envs.render.modes import scene_of
from card_envs.render.screen import Event, Screen

from .background import in_background
from .series import Series

WINDOW_HEIGHT = HEIGHT + 80
_BUTTON = Size(96, 36)
_BUTTON_Y = HEIGHT + 36
_NEW_GAME_X = WIDTH - 12 - _BUTTON.width  # far from where a double click could reach it
_IDLE_SECONDS = 0.5
_SAVED = "The game that you left is saved. The terminal says how to go on with it."


class Window:
    def __init__(self, series: Series, screen: Screen, pace: float) -> None:
        self._series, self._screen, self._pace = series, screen, pace
        self._words = dialogue_for(series.bout.game, "en")
        self._auto: str | None = None  # AUTO or FINISH, while the best agent plays for the person
        self._button_down = False
        self._thought: Future[tuple[str, float | None]] | None = None
        self._controls_type = kit_for(series.bout.game).controls or CardControls
        if self._controls_type is CardControls:
            CardControls.check_room(series.bout.game)
        self._begin_turn(self._controls_type.instructions)

    def run(self) -> None:
        while self.tick():
            pass

    def tick(self) -> bool:
        """Draw, wait for something to happen and answer it. False once the window is closed."""
        self._start_thinking()
        self._screen.show(self.scene())
        for event in self._screen.events(self._patience()):
            if event.kind == "close":
                return False
            self._handle(event)
        self._use_thought()
        return True

    def scene(self) -> Scene:
        thinking = self._thought and time.monotonic() > self._due + _IDLE_SECONDS
        message = "Thinking…" if thinking and self._wants_thought() else self.message
        return [
            Label(message, 12, HEIGHT + 19, 24),
            Label(self._score, _NEW_GAME_X - 12, HEIGHT + 54, 22, PALE, "midright"),
            *self._buttons(),
            *self._controls.decorate(self._table()),
        ]

    def _table(self) -> Scene:
        bout, addressed = self._series.bout, self._words.addressed
        return [
            replace(shape, text=addressed(shape.text)) if isinstance(shape, Label) else shape
            for shape in scene_of(bout.game, bout.state, self._series.seat, bout.over)
        ]

    def _buttons(self) -> dict[Button, str]:
        """Each with its order."""
        waits = self._series.waits_for_person
        buttons = {Button(NEW_GAME, _NEW_GAME_X, _BUTTON_Y, _BUTTON): NEW_GAME}
        for place, (label, order, enabled) in enumerate(self._controls.choices()):
            usable = enabled and (waits or order in (UNDO, RESTART, AUTO, FINISH))
            text = "Stop" if order == self._auto else label
            x = 12 + place * (_BUTTON.width + 8)
            buttons[Button(text, x, _BUTTON_Y, _BUTTON, usable)] = order
        return buttons

    def _handle(self, event: Event) -> None:
        order = None
        if event.kind == "press":
            order = self._press(event.point)
        elif self._button_down and event.kind == "move":
            self._controls.drag(spot_at(self._table(), event.point), event.point)
        elif self._button_down:
            self._button_down = False
            order = self._controls.release(event.point)
        if order is None:
            return
        try:
            self._obey(order)
        except IllegalMove as error:
            self.message = f"No: {error}"

    def _press(self, point: Point) -> str | None:
        for button, order in self._buttons().items():
            if covers(button, point):
                return order if button.enabled else None
        if not self._series.waits_for_person:
            return None
        self._button_down = True
        return self._controls.press(spot_at(self._controls.decorate(self._table()), point), point)

    def _obey(self, order: str) -> None:
        if order == HINT:
            self._wants_hint, self._due = True, time.monotonic()
        elif order in (AUTO, FINISH):
            self._auto = None if self._auto == order else order
        elif order == UNDO:
            self._series.undo()
            self._begin_turn("Undone.")
        elif order in (NEW_GAME, RESTART):
            is_saved, self._auto = self._series.is_worth_keeping, None
            (self._series.restart if order == RESTART else self._series.next_game)()
            self._begin_turn(_SAVED if is_saved else self._controls_type.instructions)
        else:
            self._play(order)

    def _play(self, move: str) -> None:
        bout = self._series.bout
        bout.play(move)
        message = self._words.last_move(bout).replace("\n", ". ")
        if bout.over:
            self._auto = None
            message = f"{message}. {self._words.verdict(bout, self._series.seat)}"
        self._begin_turn(message)

    def _begin_turn(self, message: str) -> None:
        series = self._series
        self.message, self._score, self._words.you = message, series.score("en"), series.seat
        self._controls: Controls = self._controls_type(series.bout)
        self._wants_hint = self._thought_is_fresh = False
        self._due = time.monotonic() + (0 if self._auto == FINISH else self._pace)
        if self._auto != FINISH:
            series.save()

    def _wants_thought(self) -> bool:
        if self._series.waits_for_person:
            return self._wants_hint or self._auto is not None
        return not self._series.bout.over

    def _start_thinking(self) -> None:
        """One thought at a time, even if a stale one is running, since agents are not shared."""
        if self._thought or not self._wants_thought():
            return
        series, bout, hints = self._series, self._series.bout.copy(), self._wants_hint
        self._thought = in_background(
            lambda: series.hint(bout) if hints else (series.choose(bout), None), self._screen.wake
        )
        self._thought_is_fresh = True

    def _patience(self) -> float:
        if self._thought and self._thought.done():
            return min(self._due - time.monotonic(), _IDLE_SECONDS)
        return _IDLE_SECONDS

    def _use_thought(self) -> None:
        if not (self._thought and self._thought.done()):
            return
        move, chance = self._thought.result()
        wanted = self._thought_is_fresh and self._wants_thought()
        if wanted and time.monotonic() < self._due:
            return
        self._thought = None
        if wanted and self._wants_hint:
            self._wants_hint = False
            self._controls.suggest(move)
            hint = self._words.hint(move, chance, self._series.bout.state)
            self.message = hint.replace("\n", ". ")
        elif wanted:
            self._play(move)
