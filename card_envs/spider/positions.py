"""A written position of Spider: the columns, the deals left and the finished runs."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from card_envs.core.cards import (
    NAMES,
    SUITS,
    card_named,
    card_of,
    card_words,
    cards_named,
    rank_of,
    suit_of,
)
from card_envs.core.checks import BadInput, check_whole, quoted, with_context
from card_envs.core.positions import cards_in, check_keys, list_in
from card_envs.core.state import Position
from card_envs.render.text import FACE_DOWN

from . import rules
from .rules import CARDS, COLUMNS, DEALS, FIRST_LENGTHS, FULL_RUN, MOST_FACE_DOWN

# Programs differ in which columns these are.
_LONG_COLUMNS = int((FIRST_LENGTHS > MOST_FACE_DOWN).sum())


def position_of(game: Any, fields: Mapping[str, Any]) -> Position:
    check_keys(fields, ["columns", "deals_left"], "runs")
    deals_left = check_whole("'deals_left'", fields["deals_left"], 0, DEALS)
    if len(written := list_in(fields["columns"], "'columns'")) != COLUMNS:
        raise BadInput(f'there are {COLUMNS} columns, not {len(written)}; an empty one is ""')
    columns = []
    for place, each in enumerate(written):
        with with_context(f"column {place + 1}"):
            columns.append(_column(game, cards_in(each, "it"), DEALS - deals_left))
    if (long := sum(count == MOST_FACE_DOWN for count, _ in columns)) > _LONG_COLUMNS:
        raise BadInput(
            f"{long} columns have {MOST_FACE_DOWN} face-down cards, "
            f"and only {_LONG_COLUMNS} are dealt so many"
        )
    runs = _suits_of_runs(game, cards_in(fields.get("runs", ""), "'runs'"))
    shown = [card for _, cards in columns for card in cards]
    shown += [card_of(rank, suit) for suit in runs for rank in range(FULL_RUN)]
    unseen = _unseen(game, shown, sum(count for count, _ in columns), deals_left * COLUMNS)

    state, deck = game.blank_state(), []
    for place, (face_down, cards) in enumerate(columns):
        hidden, unseen = unseen[:face_down], unseen[face_down:]
        deck += hidden + [shown.pop() for _ in range(FIRST_LENGTHS[place] - face_down)]
        state.face_down[place], state.lengths[place] = face_down, face_down + len(cards)
        state.columns[place, : state.lengths[place]] = hidden + cards
        rules.measure_tail(state, place)
    state.deck[:], state.drawn = deck + shown + unseen, CARDS
    state.deals_left, state.runs = deals_left, len(runs)
    state.runs_of_suit[:] = np.bincount(runs, minlength=len(SUITS))
    state.progress = rules.progress_of(state)
    if not game.legal_moves(state):
        raise BadInput("the game is over, as there is no move and no deal")
    as_read = {
        "columns": [(f"{FACE_DOWN} " * count + cards_named(cards)) for count, cards in columns],
        "deals_left": deals_left,
        "runs": "".join(SUITS[suit] for suit in runs),
    }
    return Position(state, np.zeros(0, np.int32), 0, as_read=as_read)


def _column(game: Any, text: str, deals_made: int) -> tuple[int, list[int]]:
    """How many cards lie face down, and those that lie face up."""
    words = card_words(text)
    face_down = next((n for n, word in enumerate(words) if word != FACE_DOWN), len(words))
    if face_down > MOST_FACE_DOWN:
        raise BadInput(f"it is dealt at most {MOST_FACE_DOWN} face-down cards, not {face_down}")
    if face_down and face_down == len(words):
        raise BadInput("its last card is always face up")
    cards, breaks, tail = [_card(game, word) for word in words[face_down:]], 0, 1
    for under, card in pairwise(cards):
        continues = suit_of(card) == suit_of(under) and rank_of(card) + 1 == rank_of(under)
        fits = continues if game.build == "same_suit" else rank_of(card) + 1 == rank_of(under)
        breaks, tail = breaks + (not fits), tail + 1 if continues else 1
        if breaks > deals_made:
            raise BadInput(
                f"only a deal can put {NAMES[card]} on {NAMES[under]}, and the {deals_made} that "
                "have been made are too few for this column"
            )
        if tail == FULL_RUN:
            raise BadInput(f"the run down to {NAMES[card]} is finished, and belongs in 'runs'")
    return face_down, cards


def _card(game: Any, word: str) -> int:
    if word == FACE_DOWN:
        raise BadInput(f"{FACE_DOWN} cannot follow a face-up card")
    card = card_named(word)
    if card is None and game.suits == 1:
        card = card_named(word + SUITS[0])
    if card is None or card not in game.cards:
        raise BadInput(
            f"{quoted(word)} is no card of this game; a card is a rank (A, 2 to 10, J, Q, K) with "
            f"a suit ({', '.join(SUITS[: game.suits])}), or {FACE_DOWN} if it lies face down"
        )
    return card


def _suits_of_runs(game: Any, text: str) -> list[int]:
    names = re.findall(r"[黑红梅草方].|\S", "".join(card_words(text)))
    aces = [card_named(f"A{name}") for name in names]
    for name, ace in zip(names, aces, strict=True):
        if ace not in game.cards:
            raise BadInput(
                f"'runs' has {quoted(name)}; the suits are {', '.join(SUITS[: game.suits])}"
            )
    return [suit_of(ace or 0) for ace in aces]


def _unseen(game: Any, shown: list[int], face_down: int, stock: int) -> list[int]:
    copies = Counter(game.cards)
    for card in Counter(shown) - copies:
        raise BadInput(
            f"{NAMES[card]} is there {shown.count(card)} times, finished runs included, "
            f"and the deck has {copies[card]}"
        )
    if len(shown) + face_down + stock != CARDS:
        raise BadInput(
            f"it has {len(shown) + face_down + stock} cards, not {CARDS}: {len(shown)} face up or "
            f"in finished runs, {face_down} face down, and {stock} in the stock"
        )
    return [*(copies - Counter(shown)).elements()]
