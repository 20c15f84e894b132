"""Any of our games as an OpenSpiel game, and OpenSpiel's policies and bots as our agents."""

from .agent import OpenSpielAgent
from .game import CardState, make
from .game import game_for as _game_for

# Stored pickles name `CardState` and `_game_for` in this module.
__all__ = ["CardState", "OpenSpielAgent", "_game_for", "make"]
