"""Card games as Gymnasium environments. Importing this registers their ids."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from card_envs.registry import register, register_all
from card_envs.wrappers import MaskInObservation, TupleObservation

if TYPE_CHECKING:
    from card_envs.adapters.petting_zoo import CardAECEnv

__all__ = [
    "MaskInObservation",
    "TupleObservation",
    "check_game",
    "make_aec",
    "make_open_spiel",
    "make_text",
    "register",
    "register_with_textarena",
]


def make_aec(env_id: str, **options: Any) -> "CardAECEnv":
    """A game of several seats as a PettingZoo AEC env."""
    from card_envs.adapters.petting_zoo import CardAECEnv

    return CardAECEnv(env_id, **options)


def make_open_spiel(id: str, **options: Any) -> Any:
    """A game as a `pyspiel.Game`. `options` are the game's, and `max_episode_steps`."""
    _check_installed("pyspiel", "OpenSpiel", "openspiel")
    from card_envs.adapters.open_spiel.game import make

    return make(id, options)


def make_text(id: str, **options: Any) -> Any:
    """A game as a TextArena env. `options` are the id's, `language` and `error_allowance`."""
    _check_installed("textarena", "TextArena", "llm")
    from card_envs.adapters.text_arena import TextEnv

    return TextEnv(id, **options)


def register_with_textarena() -> None:
    """Let `textarena.make` take every id that this process has registered. It may be repeated."""
    _check_installed("textarena", "TextArena", "llm")
    from card_envs.adapters.text_arena import register_ids

    register_ids()


def _check_installed(module: str, name: str, extra: str) -> None:
    if not find_spec(module):
        raise ModuleNotFoundError(f"this needs {name}: pip install 'card-envs[{extra}]'")


def check_game(id: str, **options: Any) -> None:
    """Play random games with bounds checks on, and raise an `AssertionError` that names the
    function at fault unless the game keeps the contract. `options` are the game's."""
    from card_envs.conformance import check

    check(id, options)


register_all()
