"""What a game must provide.

A game is a folder. Its `__init__.py` has a subclass of `Game`, and the engine calls these compiled
functions of its modules, none of which checks its arguments:

`rules.py`, with the constants `STATE` (see `state_type`), `SEATS` and `ACTIONS`
    `start(state)`: deal with `draw`. The shared fields are fresh, the options are set, and the
        game's other fields hold what the last game left.
    `is_legal(state, action)`, and `fill_mask(state, mask)` on a mask of zeros.
    `apply(state, action)`: make a legal action; set `seat`, or `over` and `won`; add `rewards`.
    `forfeit(state)`: end the game as a loss of the seat to act.
    `resample(state, stream)`: deal anew the cards that the seat to act cannot see.
`observation.py`, with the constant `LAYOUT`
    `observe(state, seat, out)` on an array of zeros, for any seat, in a finished game too.
`house.py`, in a game of several seats
    `choose(state)` for the engine and `choose_seen(observation, mask)` for agents: two ways into
        one policy. The second returns -1 if it finds no move.

Pictures come from plain Python:

`picture.py`
    `scene(state, seat, spectator)`: the shapes of `drawing/scene.py` that show the table from
        `seat`. They hold only what that seat may see, and for a spectator every seat's hand.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import ClassVar

from card_envs.core.language import Language
from card_envs.core.layout import Layout
from card_envs.core.state import State, new_state, whole_deck


@dataclass(frozen=True)
class Game(ABC):
    """A game with its options: the fields, which `__post_init__` checks."""

    name: ClassVar[str]
    house_player: ClassVar[str | None] = None
    has_illegal_actions: ClassVar[bool] = True

    @property
    def variant(self) -> str:
        """The game's name with those options that a learned agent depends on."""
        return self.name

    @property
    @abstractmethod
    def cards(self) -> Sequence[int]:
        """The unshuffled deck."""

    @abstractmethod
    def legal_moves(self, state: State) -> list[str]:
        """The whole moves open to the seat to act, in a game that is not over."""

    @abstractmethod
    def actions_for(self, state: State, move: str) -> list[int]:
        """The actions that play or complete `move`, or an `IllegalMove` that says why not."""

    @abstractmethod
    def move_text(self, actions: Sequence[int]) -> str | None:
        """The move that these actions make, or None while it is half chosen."""

    @abstractmethod
    def text(self, state: State, seat: int | None, language: Language) -> str:
        """The table as `seat` sees it. With None, as a spectator who sees every seat's hand."""

    @property
    def hand_places(self) -> Sequence[Sequence[int]]:
        """For each seat the places in the deck of its first hand, then those of any cards set
        aside. With it, a person may write a deal as hands."""
        return ()

    @property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that a seat earns in a game."""
        return -1, 1

    def face_down_cards(self, state: State) -> list[int]:
        """The cards that no seat can see. By default, those that are yet to be drawn."""
        return whole_deck(state)[state.drawn :]

    def blank_state(self) -> State:
        """A state with nothing set but the options. By default each has a field of its name."""
        state = new_state(self.module("rules").STATE)
        for option, value in asdict(self).items():
            state[option] = value
        return state

    @classmethod
    @cache
    def module(cls, name: str) -> ModuleType:
        return import_module(f"{cls.__module__}.{name}")

    @property
    def folder(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @property
    def seats(self) -> int:
        return self.module("rules").SEATS

    @property
    def actions(self) -> int:
        return self.module("rules").ACTIONS

    @property
    def layout(self) -> Layout:
        return self.module("observation").LAYOUT
