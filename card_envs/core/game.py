"""The contract: all that the engine knows of a game.

A game subclasses `Game`, and gives `rules`, `observation` and `move_text`. The rest has defaults.
The functions of `Rules`, `Observation` and `HousePlayer` are compiled, and check no arguments.
"""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Generic, cast

import numpy as np

from .cards import ALL_NAMES, card_named
from .chance import Stream
from .checks import BadInput, check_whole, listed, quoted
from .language import IllegalMove, Language, as_typed, say
from .layout import Layout
from .scene import Scene
from .state import GameState, Position
from .structs import Array, new_struct, struct_type

MOST_SEATS = 8
_PARAMETERS = {
    "start": ("state",),
    "is_legal": ("state", "action"),
    "apply": ("state", "action"),
    "resample": ("state", "stream"),
    "fill_mask": ("state", "mask"),
    "forfeit": ("state",),
    "is_secret": ("state", "action"),
}


def _check_parameters(name: str, function: Any, parameters: Sequence[str]) -> None:
    if function is None:
        return
    function = getattr(function, "py_func", function)
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError:
        place = f'"{function.__code__.co_filename}", line {function.__code__.co_firstlineno}'
        raise TypeError(f"`{name}` must take ({', '.join(parameters)}), in {place}") from None


@dataclass(frozen=True, kw_only=True)
class Rules(Generic[GameState]):
    state: type[GameState]
    seats: int
    actions: int
    deck_size: int
    start: Callable[[GameState], None]
    """Deal with `draw`. The shared fields are fresh and the options set, but the game's other
    fields hold what the last game left."""
    is_legal: Callable[[GameState, int], bool]
    apply: Callable[[GameState, int], None]
    """Make a legal action. Set `seat`, or `over` and `won`, and add to `rewards`."""
    resample: Callable[[GameState, Stream], None]
    """Deal anew the cards that the seat to act cannot see."""
    fill_mask: Callable[[GameState, Array], None] | None = None
    """Mark the legal actions in an array of zeros, more quickly than `is_legal` would."""
    forfeit: Callable[[GameState], None] | None = None
    """Pay out after an illegal action: to its side no more than any honest end of the deal could.

    By default that side ends at the lowest reward."""
    is_secret: Callable[[GameState, int], bool] | None = None
    """Whether the other seats learn only that a move was made. It is asked before `apply`."""

    def __post_init__(self) -> None:
        check_whole("seats", self.seats, 1, MOST_SEATS)
        check_whole("actions", self.actions, 1, np.iinfo(np.int16).max)
        check_whole("deck_size", self.deck_size, 1, np.iinfo(np.uint8).max)
        for name, parameters in _PARAMETERS.items():
            _check_parameters(name, getattr(self, name), parameters)
        for name in self.state_type.names or ():
            if self.state_type[name].base.kind in "OU":
                raise TypeError(f"the state's field {name!r} needs a fixed type, such as Int8")
            if hasattr(np.record, name):
                raise TypeError(f"the state's field {name!r} needs a name that NumPy does not use")

    @cached_property
    def state_type(self) -> np.dtype:
        return struct_type(self.state, seats=self.seats, cards=self.deck_size)


@dataclass(frozen=True)
class Observation(Generic[GameState]):
    layout: Layout
    observe: Callable[[GameState, int, Array], None]
    """Write what a seat sees into an array of zeros: for any seat, in a finished game too."""
    writes_every_value: bool = False
    """Then the array need not be cleared first. It is not public."""

    def __post_init__(self) -> None:
        _check_parameters("observe", self.observe, ("state", "seat", "out"))


@dataclass(frozen=True)
class HousePlayer(Generic[GameState]):
    """The default opponent, which plays inside the compiled step."""

    name: str
    choose_seen: Callable[[Array, Array], int]
    """Its action for an observation and a mask, or -1 if it finds no move there."""
    choose: Callable[[GameState], int] | None = None
    """The same action, more quickly from the state."""
    rules_text: tuple[str, str] | None = None
    """What a language model that plays against it is told, in English and in Chinese."""


def _made_once(make: Callable[[Any], Any]) -> property:
    """A property that is computed once for each choice of options, and is never pickled."""
    made: dict[tuple[type, str], Any] = {}

    def get(game: Any) -> Any:
        key = type(game), repr([getattr(game, option.name) for option in fields(game)])
        if key not in made:
            made[key] = make(game)
        return made[key]

    return property(get)


@dataclass(frozen=True)
class Game(ABC, Generic[GameState]):
    """A game with its options: a frozen dataclass's fields, which `__post_init__` checks.

    `rules`, `observation`, `house_player` and `teams` may be properties that read the options.
    """

    rules: ClassVar[Rules[Any]]
    observation: ClassVar[Observation[Any]]
    house_player: ClassVar[HousePlayer[Any] | None] = None
    teams: ClassVar[Sequence[Sequence[int]]] = ()
    """The seats of each side, if there are partners."""
    card_names: ClassVar[Sequence[str]] = ALL_NAMES
    """A name for each card's number."""
    name: ClassVar[str] = ""
    has_illegal_actions: ClassVar[bool] = True
    kit: ClassVar[Any] = None
    """Its own agents, tuned settings, dialogue and window controls: a `Kit`, or "module:NAME"."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name") or cls.__name__
        for name in ("rules", "observation", "house_player"):
            if isinstance(member := vars(cls).get(name), property):
                setattr(cls, name, _made_once(member.__get__))

    @abstractmethod
    def move_text(self, actions: Sequence[int]) -> str | None:
        """The move that these actions make, or None while it is half chosen."""

    def legal_moves(self, state: GameState) -> list[str]:
        """The whole moves open to the seat to act, in a game that is not over."""
        return list(self._actions_by_move(state))

    def actions_for(self, state: GameState, move: str) -> list[int]:
        """The actions that play or complete `move`, or an `IllegalMove` that says why not."""
        actions = self._actions_by_move(state)
        for text in sorted(actions, key=move.__ne__):
            if as_typed(text) == as_typed(move):
                return [actions[text]]
        card = card_named(move, self.card_names)
        if card is not None and self.card_names[card] in actions:
            return [actions[self.card_names[card]]]
        raise IllegalMove(
            f"{quoted(move)} is no move here; the moves are {listed(actions)}",
            f"不能出 {quoted(move)}，可选：{listed(actions)}",
        )

    def _actions_by_move(self, state: GameState) -> dict[str, int]:
        mask = np.zeros(self.actions, np.int8)
        if self.rules.fill_mask:
            self.rules.fill_mask(state, mask)
        else:
            mask[:] = [self.rules.is_legal(state, action) for action in range(self.actions)]
        actions = {self.move_text([action]): action for action in np.flatnonzero(mask).tolist()}
        if None in actions:
            raise NotImplementedError(
                "a game whose moves take several actions needs its own legal_moves and actions_for"
            )
        return cast(dict[str, int], actions)

    @property
    def cards(self) -> Sequence[int]:
        """The unshuffled deck. By default the first cards from the ace of spades on."""
        return range(self.rules.deck_size)

    @property
    def variant(self) -> str:
        """The game's name with those options that a learned agent depends on: by default, all."""
        options = ", ".join(f"{name}={value}" for name, value in asdict(self).items())
        return f"{self.name} with {options}" if options else self.name

    @property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that a seat earns in a game. An illegal action earns the least."""
        return -math.inf, math.inf

    @property
    def hand_places(self) -> Sequence[Sequence[int]]:
        """For each seat the places in the deck of its first hand, then those of any cards set
        aside. With it, a person may write a deal as hands."""
        return ()

    def hidden_cards(self, state: GameState, seat: int) -> list[int] | None:
        """The cards that `seat` cannot see, in any order; None if the game does not say."""
        return None

    def text(self, state: GameState, seat: int | None, language: Language) -> str:
        """The table as `seat` sees it, or with None as a spectator. By default, observations."""
        lines = []
        for each in range(self.seats) if seat is None else [seat]:
            observation = np.zeros(self.layout.size, np.float32)
            self.observation.observe(state, each, observation)
            lines.append(say(language, f"Seat {each}", f"座位 {each}"))
            for name, field in self.layout.fields.items():
                lines.append(
                    f"  {name}: " + " ".join(f"{value:.3g}" for value in observation[field])
                )
        return "\n".join(lines)

    def rules_text(self, language: Language) -> str:
        """The rules, the goal and how a move is written, for a reader who has never played."""
        return say(language, f"The game is {self.name}.", f"这局游戏是 {self.name}。")

    def picture(self, state: GameState, seat: int, spectator: bool) -> Scene | None:
        """The shapes that `seat` may see, or a spectator beside it. None draws the text."""
        return None

    def position_of(self, fields: Mapping[str, Any]) -> Position:
        """Reads a position that a person has written down. It is not public."""
        raise BadInput(f"{self.name} has no written form of a position; a `Turn` can name one")

    def deck_of_hands(self, written: Any, heading: Sequence[str]) -> list[str] | None:
        """Reads groups of text, or an object, in the game's own notation. It is not public."""
        return None

    def blank_state(self) -> GameState:
        """A state with nothing set but the options. By default each has a field of its name."""
        state = new_struct(self.rules.state_type)
        for option, value in asdict(self).items():
            if option in (state.dtype.names or ()):
                state[option] = value
            elif not isinstance(type(self).rules, property):  # which may be the option's only use
                raise TypeError(f"the state of {self.name} needs a field for its option {option!r}")
        return state

    @property
    def seats(self) -> int:
        return self.rules.seats

    @property
    def actions(self) -> int:
        return self.rules.actions

    @property
    def layout(self) -> Layout:
        return self.observation.layout

    @property
    def compiled_opponents(self) -> list[str]:
        """The opponents that the engine plays itself. The last is the default."""
        return ["random", *([self.house_player.name] if self.house_player else [])]


def side_of(game: Game, seat: int) -> tuple[int, ...]:
    """The seat, and then its partners."""
    team = next((team for team in game.teams if seat in team), ())
    return (seat, *(int(each) for each in team if each != seat))


def sides_of(game: Game) -> tuple[tuple[int, ...], ...]:
    """The teams, or else each seat alone."""
    sides = (side_of(game, seat) for seat in range(game.seats))
    return tuple(side for side in sides if side[0] == min(side))
