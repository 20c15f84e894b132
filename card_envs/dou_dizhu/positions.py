"""Dou Dizhu's written positions: what one seat knows at a table, and an endgame of open hands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, check_whole, quoted, with_context
from card_envs.core.log import moves_in
from card_envs.core.positions import cards_in, check_keys, dealt_from, list_in, position_after
from card_envs.core.state import Position

from .actions import FIRST_BID
from .counts import RANK_NAMES, RANK_OF_CARD, WHOLE_DECK, from_text, to_text
from .legal import LARGEST_HAND
from .moves import actions_for
from .rules import CARDS, DEALT, NOBODY, SEATS, apply
from .spelling import named_cards, ranks_in, readings_by_letter, spelt

HAND, BOTTOM = DEALT // SEATS, CARDS - DEALT
_DECK = Counter(to_text(WHOLE_DECK))


def position_of(game: Any, fields: Mapping[str, Any]) -> Position:
    return _endgame(game, fields) if "hands" in fields else _at_a_table(game, fields)


def hand_in(text: str, *sizes: int) -> str:
    """The ranks of the only reading that one deck has, and that has one of any `sizes`."""
    return ranks_in(
        text, lambda ranks: Counter(ranks) <= _DECK and len(ranks) in (sizes or [len(ranks)])
    )


def deck_of(hands: Sequence[Sequence[str]]) -> list[int]:
    """The deck that deals three hands of ranks and the bottom cards. Suits change no game."""
    ranks = [rank for one_each in zip(*hands[:3], strict=True) for rank in one_each] + [*hands[3]]
    _check_one_deck(Counter(ranks))
    cards = {name: np.flatnonzero(n == RANK_OF_CARD).tolist() for n, name in enumerate(RANK_NAMES)}
    return [cards[rank].pop() for rank in ranks]


def open_hands(fields: Mapping[str, Any]) -> tuple[list[str], int]:
    """An endgame's two or three hands, and the seat on the lead."""
    check_keys(fields, ["hands"], "seat")
    texts = [cards_in(each, "a hand") for each in list_in(fields["hands"], "'hands'")]
    if named_cards(" ".join(texts)):  # as a table shows them, where a hand may be one diamond
        texts = [spelt(named_cards(text)) for text in texts]
    hands = [_hand(text, "a hand") for text in texts]
    if len(hands) not in (2, SEATS):
        raise BadInput(f"'hands' has the landlord's and one or two more, not {len(hands)} hands")
    for seat, hand in enumerate(hands):
        most = HAND if seat and len(hands) == SEATS else LARGEST_HAND
        if len(hand) > most:
            raise BadInput(f"seat {seat} holds at most {most} cards, and {hand} has {len(hand)}")
    _check_one_deck(Counter("".join(hands)))
    return hands, check_whole("'seat'", fields.get("seat", 0), 0, len(hands) - 1)


def as_recorded(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A record's position, spelt anew. Release 0.2.0 stored it as it was typed, and played the
    first reading by letter that had the right size."""

    def hand(value: Any, *sizes: int) -> Any:
        found = readings_by_letter(cards_in(value, "a hand"))
        fitting = [ranks for ranks in found if not sizes or len(ranks) in sizes]
        return spelt(fitting[0]) if fitting else value

    def move(value: Any) -> Any:
        found = readings_by_letter(cards_in(value, "a move"))
        return spelt(found[0]) if len(found) == 1 else value

    anew = {
        "hands": lambda hands: [*map(hand, list_in(hands, "'hands'"))],
        "hand": lambda cards: hand(cards, HAND, LARGEST_HAND),
        "bottom": lambda cards: hand(cards or "", BOTTOM),
        "moves": lambda moves: [*map(move, list_in(moves, "'moves'"))],
    }
    return {key: anew[key](value) if key in anew else value for key, value in fields.items()}


def _hand(value: Any, name: str, *sizes: int) -> str:
    if not (ranks := hand_in(text := cards_in(value, name), *sizes)):
        raise BadInput(f"{name}, {quoted(text)}, must have one or more of the ranks {RANK_NAMES}")
    if sizes and len(ranks) not in sizes:
        raise BadInput(f"{name} must have {' or '.join(map(str, sizes))} cards, not {len(ranks)}")
    return ranks


def _check_one_deck(ranks: Counter[str]) -> None:
    for name in ranks - _DECK:
        raise BadInput(f"the hands hold {name} {ranks[name]} times, and a deck has {_DECK[name]}")


def _filled(hands: Sequence[Counter[str]], sizes: Sequence[int]) -> list[list[str]]:
    """The hands, each brought to its size with cards that none of them holds."""
    spare = [*(_DECK - sum(hands, Counter())).elements()]
    return [
        [*hand.elements(), *(spare.pop() for _ in range(size - hand.total()))]
        for hand, size in zip(hands, sizes, strict=True)
    ]


def _endgame(game: Any, fields: Mapping[str, Any]) -> Position:
    hands, seat = open_hands(fields)
    if len(hands) < SEATS:
        raise BadInput("a game has three hands; two will do only for `advise`")
    dealt = _filled(list(map(Counter, hands)), (LARGEST_HAND, HAND, HAND))
    state = dealt_from(game, deck_of([dealt[0][:HAND], *dealt[1:], dealt[0][HAND:]]))
    for bid in (1, 0, 0) if game.bidding else ():
        apply(state, FIRST_BID + bid)
    held = list(map(from_text, hands))
    state.played[:], state.hands[:] = state.hands - held, held
    state.seat, state.open_hands, state.landlord_moves = seat, True, 2 * (state.played[0] > 0)
    as_read = {"hands": [*map(spelt, hands)], "seat": seat}
    return Position(state, np.zeros(0, np.int32), seat, as_read=as_read)


def _at_a_table(game: Any, fields: Mapping[str, Any]) -> Position:
    check_keys(fields, ["seat", "hand"], "bottom", "moves")
    seat = check_whole("'seat'", fields["seat"], 0, SEATS - 1)
    name = "'hand', as it was before the first card was played,"
    ranks = _hand(fields["hand"], name, HAND, LARGEST_HAND)
    shown = "" if fields.get("bottom") is None else cards_in(fields["bottom"], "'bottom'")
    shown = shown and _hand(shown, "'bottom'", BOTTOM)
    hand, bottom = Counter(ranks), Counter(shown)
    has_bottom = hand.total() == LARGEST_HAND
    for rank in bottom - hand if has_bottom else ():
        raise BadInput(f"the bottom card {rank} is not among the landlord's 20")
    dealt = [Counter[str]() for _ in range(SEATS)]
    dealt[seat] = hand - bottom if has_bottom else hand
    _check_one_deck(dealt[seat] + bottom)
    if has_bottom and not bottom:
        raise BadInput("'bottom' must say which 3 of the landlord's 20 cards all seats have seen")

    def deal() -> Any:
        return dealt_from(game, deck_of(_filled([*dealt, bottom], (HAND, HAND, HAND, BOTTOM))))

    # A first pass reads the moves, and finds the cards that they show the other seats to hold.
    state, actions = deal(), []
    for number, move in enumerate(list_in(fields.get("moves", []), "'moves'"), start=1):
        if state.landlord != NOBODY and not bottom:
            break
        with with_context(f"move {number}, {quoted(move)}, is impossible"):
            text = "pass" if isinstance(move, list) and not move else cards_in(move, "a move")
            actions += _follow(state, text, seat, dealt, bottom)
    if (state.landlord == NOBODY) == bool(bottom):
        when = "no seat sees them before there is" if bottom else "all seats see them once there is"
        raise BadInput(f"'bottom' has the bottom cards, and {when} a landlord")
    if has_bottom and seat != state.landlord:
        raise BadInput(f"seat {seat} is a peasant, whose hand has {HAND} cards and not 20")
    position = position_after(game, deal(), actions, seat)
    moves = [move for _, move in moves_in(position.log, game, None)]
    as_read = {"seat": seat, "hand": spelt(ranks), "bottom": spelt(shown), "moves": moves}
    return position._replace(as_read=as_read)


def _follow(
    state: Any, move: str, seat: int, dealt: list[Counter[str]], bottom: Counter[str]
) -> list[int]:
    """Play a move, and note in `dealt` what it shows of another seat's hand."""
    mover, is_landlord = int(state.seat), state.seat == state.landlord
    if mover != seat:
        state.hands[mover] = WHOLE_DECK
    for action in (actions := actions_for(state, move)):
        apply(state, action)
    played = Counter(to_text(state.played[mover]))
    if mover != seat:
        dealt[mover] = played - bottom if is_landlord else played
        _check_one_deck(sum(dealt, bottom))
        if dealt[mover].total() > HAND:
            raise BadInput(f"seat {mover} has too few cards left for it")
    if state.over or played.total() == HAND + BOTTOM * is_landlord:
        raise BadInput("it ends the game, and a position needs one that goes on")
    return actions
