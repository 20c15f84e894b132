"""A game's kit: what it adds for agents, training, evaluation and play."""

from pkgutil import resolve_name

from card_envs.core.game import Game
from card_envs.core.language import Language

from .built_in import BuiltInKit
from .dialogue import Dialogue
from .public import Kit


def kit_for(game: Game) -> BuiltInKit:
    """A public `Kit` gets the defaults of the further hooks."""
    kit = resolve_name(game.kit) if isinstance(game.kit, str) else game.kit or Kit()
    if isinstance(kit, BuiltInKit):
        return kit
    return BuiltInKit(**{name: getattr(kit, name) for name in Kit.__dataclass_fields__})


def dialogue_for(game: Game, language: Language) -> Dialogue:
    return (kit_for(game).dialogue or Dialogue)(game, language)
