"""Dou Dizhu in a window: pick cards by clicking or sweeping over them, then play them."""

from collections import Counter
from dataclasses import replace

from card_agents.kit.bout import Bout
from card_agents.kit.controls import HINT, Choice, Controls
from card_envs.core.scene import PALE, WIDTH, Card, Label, Point, Scene, Spot
from card_envs.dou_dizhu.actions import HIGHEST_BID
from card_envs.dou_dizhu.counts import RANK_NAMES, RANK_OF_CARD
from card_envs.dou_dizhu.rules import NOBODY
from card_envs.dou_dizhu.view import hand, unseen_counts

_LIFT = 24
_COUNTER_X, _COUNTER_STEP = WIDTH - 268, 18


def _rank(card: int) -> str:
    return RANK_NAMES[RANK_OF_CARD[card]]


class DouDizhuControls(Controls):
    instructions = "To play cards, click or sweep over them, then press Play."

    def __init__(self, bout: Bout) -> None:
        super().__init__(bout)
        self._picked: set[int] = set()
        self._swept: set[int] = set()

    def choices(self) -> list[Choice]:
        allows = self.bout.allows
        if self.bout.state.landlord == NOBODY:
            bids = [f"bid {bid}" for bid in range(HIGHEST_BID + 1)]
            labels = ["No bid", *map(str.capitalize, bids[1:])]
            moves = [Choice(*pair, allows(pair[1])) for pair in zip(labels, bids, strict=True)]
        else:
            ranks = "".join(map(_rank, self._picked))
            moves = [Choice("Play", ranks, bool(ranks)), Choice("Pass", "pass", allows("pass"))]
        return [*moves, Choice(HINT, HINT)]

    def press(self, spot: Spot | None, point: Point) -> None:
        self._swept = set()
        if spot is None:
            self._picked = set()
        self.drag(spot, point)

    def drag(self, spot: Spot | None, point: Point) -> None:
        if spot and spot[0] not in self._swept:
            self._swept.add(spot[0])
            self._picked ^= {spot[0]}

    def suggest(self, move: str) -> None:
        wanted = Counter(move if move[0] in RANK_NAMES else "")
        self._picked = set()
        for card in hand(self.bout.state, self.bout.seat):
            if wanted[_rank(card)] > 0:
                wanted[_rank(card)] -= 1
                self._picked.add(card)

    def _card_counter(self) -> Scene:
        if self.bout.over or self.bout.state.open_hands:
            return []
        counts = unseen_counts(self.bout.state, self.bout.players.index(None))
        labels: Scene = [Label("Unseen cards", _COUNTER_X - 6, 22, 22, PALE)]
        for place, (rank, count) in enumerate(reversed(counts.items())):
            x = _COUNTER_X + place * _COUNTER_STEP
            labels.append(Label(rank.replace("T", "10"), x, 48, 22, PALE, "center"))
            labels.append(Label(str(count or "-"), x, 72, 22, anchor="center"))
        return labels

    def decorate(self, scene: Scene) -> Scene:
        return self._card_counter() + [
            replace(shape, y=shape.y - _LIFT, marked=True)
            if isinstance(shape, Card) and shape.spot and shape.spot[0] in self._picked
            else shape
            for shape in scene
        ]
