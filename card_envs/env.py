"""One game as a Gymnasium env."""

import copy
import operator
import warnings
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from .cards import parse_deck
from .checks import check_whole, listed, quoted
from .language import IllegalMove
from .opponents import Calls
from .options import read_options
from .rendering import METADATA, Renderer
from .state import State, copy_state
from .table import MOST_ACTIONS_A_STEP
from .tables import Tables
from .time_limit import enclosing_time_limit, set_steps_taken

_ONLY_ROW = np.zeros(1, np.int64)


def warn_of_unknown(options: dict[str, Any], known: Collection[str]) -> None:
    if not isinstance(options, dict):
        raise ValueError(f"reset options are a dict of {listed(known)}, not {quoted(options)}")
    # PettingZoo's api_test passes the key "options".
    for key in options.keys() - {*known, "options"}:
        message = f"unknown reset option {quoted(key)}; the choices are {listed(known)}"
        warnings.warn(message, stacklevel=3)


class CardEnv(gymnasium.Env[np.ndarray, Any]):
    """A card game for one learner, or with `opponent=None` for a caller who plays every seat.

    The game's class, such as `card_envs.spider.Spider`, specifies its spaces, rewards and options.
    `info` holds `action_mask`, `is_success`, `illegal_action`, the observing `seat`, and every
    seat's `rewards`. `reset(options={"deck": ...})` plays a given deck.
    """

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        setup = read_options(game, options)
        # Gymnasium's vector envs write into the metadata of their first env.
        self.metadata = dict(METADATA)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._tables = Tables(setup, 1, calls=Calls.SINGLE)
        self._tables.widen_logs(2 * MOST_ACTIONS_A_STEP)
        self._game = setup.game
        self._action = np.zeros(1, np.int64)
        self._action_count = setup.game.actions
        self._strict = setup.on_illegal == "raise"
        self._self_play = setup.opponent is None and setup.game.seats > 1
        self._time_limit: TimeLimit | None = None
        self._over = self._resampled = False
        self.action_space = spaces.Discrete(setup.game.actions)
        self.observation_space = setup.game.layout.space()

    @property
    def observation_fields(self) -> dict[str, slice]:
        """The named slices of an observation."""
        return dict(self._game.layout.fields)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        seeds = decks = None
        if options:
            warn_of_unknown(options, ["deck"])
            if options.get("deck") is not None:
                decks = [parse_deck(options["deck"], self._game.cards)]
        if seed is not None:
            seeds = [check_whole("seed", seed, 0)]
            super().reset(seed=seeds[0])
        self._tables.reset(None, seeds, decks)
        self._time_limit = enclosing_time_limit(self) if self._self_play else None
        self._resampled = False
        observation, _, _, _, info = self._report()
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not 0 <= number < self._action_count:
            raise ValueError(
                f"action {quoted(action)} is outside the space, "
                f"which is the integers 0 to {self._action_count - 1}"
            )
        tables = self._tables
        self._action[0] = number
        if self._strict or not tables.ready:
            tables.check(self._action)
        if self._over:
            warnings.warn("the game is over, so step() does nothing; call reset()", stacklevel=2)
        tables.advance(self._action)
        if self._time_limit is not None:
            set_steps_taken(self._time_limit, int(tables.records["steps"][0, tables.viewer()]))
        return self._report()

    def _report(self) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        tables = self._tables
        engine = tables.engine
        observation = np.empty(engine.OBSERVATION_SIZE, np.float32)
        mask = np.empty(engine.ACTIONS, np.int8)
        rewards = np.empty(engine.SEATS, np.float32)
        reward, self._over, success, illegal, seat, logged = engine.report_one(
            tables.records, observation, mask, rewards
        )
        if logged + MOST_ACTIONS_A_STEP > tables.logs.size:
            tables.widen_logs(tables.logs.size)
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": mask,
            "is_success": success,
            "illegal_action": illegal,
            "seat": seat,
            "rewards": rewards,
        }
        return observation, reward, self._over, False, info

    def action_masks(self) -> np.ndarray:
        """The mask of the last `info`, as booleans, for sb3-contrib."""
        self._tables.check_ready()
        return self._tables.show(_ONLY_ROW)[1][0].astype(bool)

    def legal_moves(self) -> list[str]:
        """The whole moves open to the seat to act; in mid-move, those that complete it."""
        state = self._tables.state()
        return [] if state.over else self._game.legal_moves(state)

    def actions_for(self, move: str) -> list[int]:
        """The actions that play `move`. A `ValueError` says why it cannot be played."""
        state = self._tables.state()
        if not isinstance(move, str):
            raise ValueError(f"a move is text, such as one of legal_moves(), not {quoted(move)}")
        if state.over:
            raise IllegalMove("the game is over", "本局已经结束")
        return self._game.actions_for(state, move)

    def history(self) -> list[tuple[int, str]]:
        """The whole moves of this game so far, the opponents' too, as (seat, move)."""
        return self._tables.history()

    def deck(self) -> str:
        """This game's whole deck, hidden cards too, to play the same deal again."""
        if self._resampled:
            raise ValueError("a resampled game was not dealt from one deck")
        return self._tables.deck()

    def snapshot(self) -> State:
        """A copy of the state, for our own views. It is not public: its fields may change."""
        return copy_state(self._tables.state())

    def set_opponent(self, opponent: Any) -> None:
        """Change `opponent=` from the next game on."""
        self._tables.set_opponent(opponent)
        self._self_play = opponent is None and self._game.seats > 1

    def clone(self, resample: int | None = None) -> "CardEnv":
        """A cheap copy, with no wrappers and so no step limit.

        With a seed as `resample`, the cards hidden from the seat to act are dealt anew.
        """
        twin = copy.copy(self)
        twin._tables = tables = self._tables.clone()
        twin._action = self._action.copy()
        twin._time_limit = None
        if self.render_mode == "human":  # a search must not play in the window
            twin.render_mode, twin._renderer = None, Renderer(None)
        if resample is not None:
            seed = check_whole("resample", resample, 0) % 2**64
            tables.check_ready()
            tables.engine.resample(tables.records, np.uint64(seed))
            twin._resampled = True
        return twin

    def render(self) -> Any:
        return self._renderer.render(self._tables, fps=self.metadata["render_fps"])

    def close(self) -> None:
        self._renderer.close()
