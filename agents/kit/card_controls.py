"""The controls of a game that has none of its own: click a card to play it."""

from collections import Counter
from dataclasses import replace

from card_envs.core.cards import card_named, card_words
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.core.scene import (
    HEIGHT,
    LARGE,
    MIDDLE,
    WIDTH,
    Button,
    Card,
    Label,
    Point,
    Scene,
    Size,
    Spot,
    covers,
    fan,
)
from card_envs.render.modes import with_names

from .bout import Bout
from .controls import HINT, Choice, Controls

_BELOW_THE_TABLE = 5  # buttons; more than these go on the table, in rows
_COLUMNS, _ROWS = 6, 6
_CELL = Size(WIDTH // _COLUMNS, 42)
_MARGIN = 8


class CardControls(Controls):
    """A move that alone names a card is played by that card. Any other move has a button."""

    def __init__(self, bout: Bout) -> None:
        super().__init__(bout)
        moves = self.moves_on_offer()
        self._by_card = _by_card(moves, bout.game)
        self._others = [move for move in moves if move not in self._by_card.values()]
        self._hint: str | None = None
        self._targets: dict[Card | Button, str | None] = {}

    @staticmethod
    def check_room(game: Game) -> None:
        moves = [game.move_text([action]) for action in range(game.actions)]
        # "play QS" and "pass QS" are seldom legal together, so neither counts as a button.
        buttons = sum(not (move and _by_card([move], game)) for move in moves)
        if buttons > (_BELOW_THE_TABLE if None in moves else _COLUMNS * _ROWS):
            raise BadInput(
                f"{game.name} has more actions than a window has room for buttons, and no controls "
                "of its own; leave out --window to play in the terminal"
            )

    def choices(self) -> list[Choice]:
        moves = self._others if len(self._others) <= _BELOW_THE_TABLE else []
        return [*(Choice(move, move) for move in moves), Choice(HINT, HINT)]

    def press(self, spot: Spot | None, point: Point) -> str | None:
        hits = (move for shape, move in reversed(self._targets.items()) if covers(shape, point))
        return next(hits, None)

    def suggest(self, move: str) -> None:
        self._hint = move

    def decorate(self, scene: Scene) -> Scene:
        """Below a picture that lacks some of the cards, or has only text, it lays them out."""
        shown = {shape.card for shape in scene if isinstance(shape, Card)}
        lacking = [card for card in self._by_card if card not in shown]
        top = HEIGHT - (LARGE.height + _MARGIN if lacking else 0)
        added = with_names(
            [*fan(lacking, MIDDLE, top, LARGE, LARGE.width + _MARGIN)], self.bout.game
        )
        if len(self._others) > _BELOW_THE_TABLE:
            top -= _CELL.height * -(-len(self._others) // _COLUMNS)
            added += [_button(move, place, top) for place, move in enumerate(self._others)]
        if not shown:
            scene = [_squeezed(each, top) if isinstance(each, Label) else each for each in scene]
        scene = [self._marked(each) if isinstance(each, Card) else each for each in scene + added]
        self._targets = {
            shape: self._move_of(shape) for shape in scene if isinstance(shape, Card | Button)
        }
        return scene

    def _move_of(self, shape: Card | Button) -> str | None:
        if isinstance(shape, Button):
            return shape.text
        return None if shape.card is None else self._by_card.get(shape.card)

    def _marked(self, card: Card) -> Card:
        """The cards that can be played are marked, or after a hint only its card."""
        move = self._move_of(card)
        return replace(card, marked=True) if move and self._hint in (None, move) else card


def _by_card(moves: list[str], game: Game) -> dict[int, str]:
    named = {}
    for move in moves:
        cards = {card_named(word, game.card_names) for word in card_words(move)} & {*game.cards}
        if len(cards) == 1:
            named[move] = cards.pop()
    uses = Counter(named.values())
    return {card: move for move, card in named.items() if card is not None and uses[card] == 1}


def _button(move: str, place: int, top: int) -> Button:
    row, column = divmod(place, _COLUMNS)
    size = Size(_CELL.width - _MARGIN, _CELL.height - _MARGIN)
    return Button(move, column * _CELL.width + _MARGIN // 2, top + row * _CELL.height, size)


def _squeezed(label: Label, room: int) -> Label:
    return replace(label, y=label.y * room // HEIGHT, height=max(label.height * room // HEIGHT, 8))
