"""Decks whose first moves are known."""

import json
from pathlib import Path

from card_envs.core.cards import NAMES
from card_envs.registry import setup_for
from tests.dou_dizhu.deals import deck_with
from tests.support import DATA

RECORDS = DATA / "records"


def deck_placing(env_id, cards):
    """`cards` maps places in the deck to cards. The others fill the gaps in order."""
    rest = [NAMES[card] for card in setup_for(env_id).game.cards]
    for card in cards.values():
        rest.remove(card)
    return " ".join(cards.get(place) or rest.pop(0) for place in range(len(cards) + len(rest)))


def deck_beginning(env_id, cards):
    return deck_placing(env_id, dict(enumerate(cards.split())))


def moves_in(path):
    return json.loads(Path(path).read_text())["moves"]


# The player gets 5S and the dealer 7H. A hit brings 5H, and the dealer busts with 9D.
TEN_AND_HALF = deck_beginning("TenAndHalf-v0", "5S 7H 5H 9D")
# Seat 1 matches the first 3, and seat 0 then fishes a 9 with its jack.
JACK_FISHING = deck_beginning("JackFishing-v0", "3S 3H 9S 4S JS 5S")
DOU_DIZHU = " ".join(deck_with("3334TJQKABR", bottom="555"))
_COLUMN_ENDS = (5, 11, 17, 23, 28, 33, 38, 43, 48, 53)
SPIDER = deck_placing(
    "SpiderSolitaire-v0",
    dict(
        zip(_COLUMN_ENDS, ["5S", "6H", "6S", "7S", "KD", "KC", "KH", "KS", "QD", "QC"], strict=True)
    ),
)
