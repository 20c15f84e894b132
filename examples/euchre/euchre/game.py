"""What each seat sees of Euchre, and how its moves are written."""

from collections.abc import Sequence

from card_envs.new_game import (
    CARD_NAMES,
    Array,
    Card,
    Game,
    Label,
    Layout,
    Observation,
    Rules,
    card_of,
    compiled,
)

from . import rules
from .rules import CARDS, DEALER, NONE, SEATS, SUITS, EuchreState

DECK = [card_of(rank, suit) for rank in (8, 9, 10, 11, 12, 0) for suit in range(SUITS)]
SUIT_NAMES = ("spades", "hearts", "clubs", "diamonds")
MOVES = (*(CARD_NAMES[card] for card in DECK), "pass", *SUIT_NAMES, "alone", "together")
TASKS = ("bid", "discard", "go alone or together", "play")
HANDS_AT = ((230, 510), (12, 270), (400, 34), (712, 270))  # clockwise, from the observer's
TRICK_AT = ((437, 340), (340, 270), (437, 200), (534, 270))

# Fields that have a part for each seat count the seats from the observer's.
LAYOUT = Layout()
HAND, UPCARD, DISCARD = (LAYOUT.add(name, CARDS) for name in ("hand", "upcard", "discard"))
TRICK, PLAYED = (LAYOUT.add(name, SEATS * CARDS) for name in ("trick", "played"))
SEAT, MAKER, PHASE, TRUMP = (LAYOUT.add(name, 4) for name in ("seat", "maker", "phase", "trump"))
VOIDS, TRICKS = LAYOUT.add("voids", SEATS * SUITS), LAYOUT.add("tricks", 2)
PASSES, ALONE = LAYOUT.add("passes", 2 * SEATS), LAYOUT.add("alone", 1)


@compiled
def observe(state: EuchreState, seat: int, out: Array) -> None:
    for card in range(CARDS):
        out[HAND + card] = state.holder[card] == seat
        out[DISCARD + card] = state.holder[card] == rules.DISCARD and seat == DEALER
        if state.played_by[card] != NONE:
            field = TRICK if state.trick[state.played_by[card]] == card else PLAYED
            out[field + (state.played_by[card] - seat) % SEATS * CARDS + card] = 1
    for place in range(SEATS):
        for suit in range(SUITS):
            out[VOIDS + place * SUITS + suit] = state.voids[(seat + place) % SEATS, suit]
    out[UPCARD + state.upcard] = out[SEAT + seat] = out[PHASE + state.phase] = 1
    out[PASSES + state.passes], out[ALONE] = 1, state.alone
    for team in range(2):
        out[TRICKS + team] = state.tricks[(seat + team) % 2] / rules.HAND
    if state.maker != NONE:
        out[TRUMP + state.trump] = out[MAKER + (state.maker - seat) % SEATS] = 1


def hand_of(state: EuchreState, seat: int, is_shown: bool) -> list[int | None]:
    cards = sorted(range(CARDS), key=lambda card: rules.suit_in_play(card, state.trump))
    return [DECK[card] if is_shown else None for card in cards if state.holder[card] == seat]


def heading(state: EuchreState) -> list[str]:
    lines = [f"Upcard {MOVES[state.upcard]}" + " (turned down)" * int(state.passes >= SEATS)]
    if state.maker != NONE:
        lines.append(
            f"Seat {state.maker} made {SUIT_NAMES[state.trump]}" + " alone" * int(state.alone)
        )
        lines.append("Tricks: {} for seats 0 and 2, {} for 1 and 3".format(*state.tricks))
    return lines + [f"Seat {state.seat} to {TASKS[state.phase]}"] * (not state.over)


class Euchre(Game[EuchreState]):
    rules = Rules(
        state=EuchreState,
        seats=SEATS,
        actions=len(MOVES),
        deck_size=CARDS,
        start=rules.start,
        is_legal=rules.is_legal,
        is_secret=rules.is_secret,
        apply=rules.apply,
        resample=rules.resample,
    )
    observation = Observation(LAYOUT, observe)
    teams = ((0, 2), (1, 3))
    cards = DECK
    reward_range = (-4, 4)

    def move_text(self, actions: Sequence[int]) -> str:
        return MOVES[actions[0]]

    def hidden_cards(self, state: EuchreState, seat: int) -> list[int]:
        return [DECK[card] for card in range(CARDS) if rules.is_hidden(state, seat, card)]

    def text(self, state: EuchreState, seat: int | None, language: str) -> str:
        lines = heading(state)
        for each, played in enumerate(state.trick):
            hand = hand_of(state, each, seat in (each, None))
            cards = " ".join("##" if card is None else CARD_NAMES[card] for card in hand)
            lines.append(f"Seat {each}: {cards}" + f"  | {MOVES[played]}" * int(played != NONE))
        return "\n".join(lines)

    def rules_text(self, language: str) -> str:
        return (
            "In Euchre, seats 0 and 2 play against 1 and 3, with the cards from 9 to ace. Each has "
            'five. In turn they "pass", or make the upcard\'s suit trump by naming it, as in '
            '"spades"; the dealer, seat 3, then takes the upcard and discards. If all pass, each '
            'may name another suit, and the dealer must. The maker plays "alone" or "together". '
            "The highest trumps are its jack and the other jack of its colour. Follow suit if you "
            'can, and name a card as in "10H". The highest trump, or else the highest card of the '
            "suit led, takes the trick. The makers win 1 for three or four tricks, 2 for all five, "
            "and 4 for all five alone. With fewer than three they lose 2."
        )

    def picture(self, state: EuchreState, seat: int, spectator: bool) -> list:
        shapes: list = [Label(text, 12, 20 + 26 * n, 22) for n, text in enumerate(heading(state))]
        for place, ((x, y), middle) in enumerate(zip(HANDS_AT, TRICK_AT, strict=True)):
            each = (seat + place) % SEATS
            hand = hand_of(state, each, spectator or each == seat)
            shapes += [Card(card, x + (30 if place else 90) * n, y) for n, card in enumerate(hand)]
            shapes.append(Label(f"Seat {each}" + " (dealer)" * (each == DEALER), x, y - 14))
            if state.trick[each] != NONE:
                shapes.append(Card(DECK[state.trick[each]], *middle))
        return shapes + [Card(DECK[state.upcard], 437, 270)] * int(state.maker == NONE)
