"""Spider Solitaire in a window: drag cards, or click them and then a column."""

import math
from dataclasses import replace

from card_agents.kit.controls import HINT, RESTART, UNDO, Choice, Controls
from card_envs.core.scene import HEIGHT, Card, Point, Scene, Spot
from card_envs.spider.moves import parts_of
from card_envs.spider.picture import STOCK, column_at
from card_envs.spider.rules import COLUMNS, continues_run
from card_envs.spider.view import face_up_cards

_DRAG_THRESHOLD = 6  # in pixels; a press that moves no farther is a click


class SpiderControls(Controls):
    instructions = "Drag cards, or click them and then a column. A second click finds them a place."

    _picked: Spot | None = None
    _grip: Point | None = None
    _offset: Point | None = None  # from the grip, once the press has become a drag
    _picked_again = False

    def choices(self) -> list[Choice]:
        deals = self.bout.state.deals_left
        return [
            Choice(f"Deal ({deals})", "deal", deals > 0),
            Choice(UNDO, UNDO, bool(self.bout.moves)),
            Choice(HINT, HINT),
            Choice(RESTART, RESTART, bool(self.bout.moves)),
        ]

    def press(self, spot: Spot | None, point: Point) -> str | None:
        before, self._picked, self.marked = self._picked, None, ()
        if spot == STOCK:
            return "deal"
        if spot is None:
            return self._move(before, column_at(point[0])) if before else None
        movable = 0 < spot[1] <= self.bout.state.tails[spot[0]]
        if before and before[0] != spot[0]:
            move = self._move(before, spot[0])
            if move and (self.bout.allows(move) or not movable):
                return move
        if movable:
            self._picked, self._grip, self._picked_again = spot, point, spot == before
            return None
        # The env says why these cards cannot move.
        return _text(spot, (spot[0] + 1) % COLUMNS) if spot[1] else None

    def drag(self, spot: Spot | None, point: Point) -> None:
        if self._grip and (self._offset or math.dist(point, self._grip) > _DRAG_THRESHOLD):
            self._offset = (point[0] - self._grip[0], point[1] - self._grip[1])

    def release(self, point: Point) -> str | None:
        self.drag(None, point)
        picked, gripped, dragged = self._picked, self._grip, self._offset
        self._grip = self._offset = None
        if not (picked and gripped and (dragged or self._picked_again)):
            return None
        self._picked = None
        if not dragged:
            return self._best_move(picked)
        target = column_at(point[0])
        return _text(picked, target) if target != picked[0] and point[1] < HEIGHT else None

    def _move(self, picked: Spot, target: int) -> str | None:
        """Moves the picked cards, or if they do not fit, as many of their column as do."""
        if target == picked[0]:
            return None
        move = _text(picked, target)
        any_count = move.rpartition(" ")[0]
        return any_count if self.bout.allows(any_count) and not self.bout.allows(move) else move

    def _best_move(self, picked: Spot) -> str | None:
        """Prefers the card's own suit, then any other card, then an empty column."""
        card = face_up_cards(self.bout.state, picked[0])[-picked[1]]

        def preference(target: int) -> int:
            cards = face_up_cards(self.bout.state, target)
            return 1 + continues_run(card, cards[-1]) if cards else 0

        targets = [each for each in range(COLUMNS) if self.bout.allows(_text(picked, each))]
        return _text(picked, max(targets, key=preference)) if targets else None

    def suggest(self, move: str) -> None:
        if move != "deal" and not self._grip:
            source, target, count = parts_of(self.bout.state, move)
            self._picked, self.marked = (source, count), [(target, 0), (target, 1)]

    def decorate(self, scene: Scene) -> Scene:
        right, down = self._offset or (0, 0)
        lying: Scene = []
        held: Scene = []
        for shape in scene:
            if isinstance(shape, Card) and self._is_picked(shape):
                held.append(replace(shape, x=shape.x + right, y=shape.y + down, marked=True))
            else:
                lying.append(shape)
        return super().decorate(lying) + held

    def _is_picked(self, card: Card) -> bool:
        spot, picked = card.spot, self._picked
        return bool(spot and picked and spot[0] == picked[0] and spot[1] <= picked[1])


def _text(picked: Spot, target: int) -> str:
    return f"{picked[0] + 1} {target + 1} {picked[1]}"
