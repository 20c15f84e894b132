"""Ten and a Half as a picture: the dealer above, the player below, and the deck at the left."""

from card_envs.core.scene import GOLD, MIDDLE, Label, Scene, Size, fan, pile
from card_envs.render.text import seat_colour

from .rules import DEALER, PLAYER, TenAndHalfState
from .view import hand, seat_name, total_text

DECK = (0,)  # the spot that a click on the deck gives
_CARD = Size(120, 168)


def scene(state: TenAndHalfState, seat: int, spectator: bool) -> Scene:
    shapes = pile(len(state.deck) - int(state.drawn), 44, 268, DECK)
    for each, label_y, cards_y in ((DEALER, 48, 84), (PLAYER, 592, 388)):
        name = f"{seat_name(each, 'en')}: {total_text(state, each, 'en')}"
        shapes.append(Label(name, MIDDLE, label_y, 38, seat_colour(state, each), "center"))
        shapes += fan(hand(state, each), MIDDLE, cards_y, _CARD, 132)
    if state.over:
        winners = [seat_name(each, "en") for each in (PLAYER, DEALER) if state.won[each]]
        result = f"{winners[0]} wins" if winners else "A draw"
        shapes.append(Label(result, MIDDLE, 320, 52, GOLD, "center"))
    return shapes
