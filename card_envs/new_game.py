"""All that a game in another package needs. The manual's page "Your own game" builds one.

Subclass `Game`, pass it to `card_envs.register`, and test it with `card_envs.check_game`.
"""

from card_envs.core.cards import NAMES as CARD_NAMES
from card_envs.core.cards import card_of, rank_of, suit_of
from card_envs.core.chance import Stream, below, shuffle
from card_envs.core.checks import check_choice
from card_envs.core.dealing import deal_hidden
from card_envs.core.game import Game, HousePlayer, Observation, Rules
from card_envs.core.language import IllegalMove
from card_envs.core.layout import Layout
from card_envs.core.scene import Card, Label
from card_envs.core.state import State, declare_winner, draw, sort_cards
from card_envs.core.structs import Array, Flag, Int8, Int16, Int32, Int64, UInt8
from card_envs.jit import allocating, compiled

__all__ = [
    "CARD_NAMES",
    "Array",
    "Card",
    "Flag",
    "Game",
    "HousePlayer",
    "IllegalMove",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "Label",
    "Layout",
    "Observation",
    "Rules",
    "State",
    "Stream",
    "UInt8",
    "allocating",
    "below",
    "card_of",
    "check_choice",
    "compiled",
    "deal_hidden",
    "declare_winner",
    "draw",
    "rank_of",
    "shuffle",
    "sort_cards",
    "suit_of",
]
