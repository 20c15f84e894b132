"""Calls a game's functions in the checked build, and names the one at fault."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from card_envs.core.game import Game
from card_envs.core.state import State
from card_envs.engine.binding import step_for
from card_envs.jit.dispatch import Checked, as_compiled
from card_envs.jit.mistakes import CompileError

_CHANGE_THE_STATE = ("start", "apply", "resample", "forfeit")


class Referee:
    def __init__(self, env_id: str, game: Game) -> None:
        self.env_id, self.game = env_id, game
        step, house = step_for(game), game.house_player
        names = ("start", "apply", "resample", "fill_mask", "observe")
        functions = {name: getattr(step.game, name) for name in names}
        functions |= {"is_legal": step.default_fill_mask, "is_secret": game.rules.is_secret}
        functions["forfeit"] = game.rules.forfeit
        if house:
            functions |= {"choose_seen": house.choose_seen, "choose": house.choose}
        self.functions: dict[str, Callable[..., Any]] = {
            name: Checked(each.py_func, targetoptions=each.targetoptions)
            for name, function in functions.items()
            if function and (each := as_compiled(function))
        }
        self.rng = np.random.default_rng(0)
        # The game at hand, for messages.
        self.deck = ""
        self.actions: list[int] = []

    def fail(self, name: str, fault: str) -> NoReturn:
        raise AssertionError(
            f"{self.env_id} breaks the contract: `{name}` {fault}\n"
            f"with the deck {self.deck}, "
            f"after {len(self.actions)} actions, ending in {self.actions[-20:]}"
        )

    def call(self, name: str, first: Any, *others: Any) -> Any:
        only_reads = isinstance(first, np.void) and name not in _CHANGE_THE_STATE
        before = first.tobytes() if only_reads else None
        try:
            result = (self.functions.get(name) or getattr(self.game, name))(first, *others)
        except CompileError as error:
            raise AssertionError(f"{self.env_id} breaks the contract: {error}") from None
        except Exception as error:
            self.fail(name, f"raises {type(error).__name__}: {error}")
        if only_reads and first.tobytes() != before:
            self.fail(name, "changes the state")
        return result

    def observe(self, state: State, seat: int) -> np.ndarray:
        observation = np.zeros(self.game.layout.size, np.float32)
        self.call("observe", state, seat, observation)
        return observation

    def mask(self, state: State, name: str = "is_legal") -> np.ndarray:
        mask = np.zeros(self.game.actions, np.int8)
        self.call(name, state, mask)
        return mask

    def shown(self, state: State, seat: int) -> dict[str, Any]:
        """All that the seat is shown, by the function that shows it."""
        is_to_act = seat == state.seat and not state.over
        return {
            "observe": self.observe(state, seat).tobytes(),
            "is_legal": is_to_act and self.mask(state).tobytes(),
            "text": [self.call("text", state, seat, language) for language in ("en", "zh")],
            "picture": self.call("picture", state, seat, False),
        }


def course_of(state: State) -> list[Any]:
    return [state.seat, state.over, *state.rewards, *state.won]
