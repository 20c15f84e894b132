"""One game as a Gymnasium env."""

import copy
import operator
import warnings
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from card_envs.core.checks import BadInput, check_whole, listed, quoted
from card_envs.core.decks import parse_deck
from card_envs.core.game import Game
from card_envs.core.options import read_options
from card_envs.core.positions import read_position
from card_envs.core.state import Position
from card_envs.engine.batch import Batch
from card_envs.engine.forfeits import ForfeitWatch
from card_envs.engine.loops import ONLY_REPORT
from card_envs.engine.step_limit import read_step_limit
from card_envs.engine.table import NO_MOVE, RAISE
from card_envs.one_game import OneGame
from card_envs.render.modes import METADATA, Renderer
from card_envs.seating.opponents import SeatedBatch, SpecWithoutModels
from card_envs.seating.player import ONLY_ROW, Calls


def warn_of_unknown(options: dict[str, Any], known: Collection[str]) -> None:
    if not isinstance(options, dict):
        raise BadInput(f"reset options are a dict of {listed(known)}, not {quoted(options)}")
    # PettingZoo's api_test passes the key "options".
    for key in options.keys() - {*known, "options"}:
        message = f"unknown reset option {quoted(key)}; the choices are {listed(known)}"
        warnings.warn(message, stacklevel=3)


def position_in(options: dict[str, Any], game: Game) -> Position | None:
    return None if options.get("position") is None else read_position(options["position"], game)


def _is_boolean(action: Any) -> bool:
    return getattr(action, "dtype", None) == np.bool_ and np.ndim(action) == 0


def first_seed(env: Any) -> int:
    """For a first reset without a seed: the one that `np_random_seed` shows, if that is known."""
    return env.np_random_seed if env.np_random_seed >= 0 else int(env.np_random.integers(2**63))


class CardEnv(OneGame, SpecWithoutModels, gymnasium.Env[np.ndarray, Any]):
    """A card game for one learner, or with `opponent=None` for a caller who plays every seat.

    The game's class, such as `card_envs.spider.Spider`, specifies its spaces, rewards and options.
    `info` holds `action_mask`, `is_success`, `illegal_action`, the observing `seat`, and every
    seat's `rewards`. The reset options `deck` and `position` say where a game starts.
    """

    metadata = METADATA

    def __init__(
        self,
        game: str | type[Game],
        render_mode: str | None = None,
        trust: bool = False,
        **options: Any,
    ) -> None:
        setup = read_options(game, options, trust)
        # Gymnasium's vector envs write into the metadata of their first env.
        self.metadata = dict(METADATA)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.play_at(SeatedBatch(setup, 1, Calls.ONE_BY_ONE))
        self.batch.keep_to(setup.pool)
        self._action_count = setup.game.actions
        self._forfeits = ForfeitWatch(1)
        self.is_over = self._seeded = False
        self.at_step_limit = False
        self._own_seed: int | None = None
        self.action_space = spaces.Discrete(setup.game.actions)
        self.observation_space = setup.game.layout.space()

    def play_at(self, table: SeatedBatch) -> None:
        """Take this batch of one table for the env's own. It is not public."""
        self.batch, self._strict = table, bool(table.tables["on_illegal"][0] == RAISE)
        table.tables["plays_past_limit"] = True
        table.keep_logs()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        seeds = decks = position = None
        if options:
            warn_of_unknown(options, ["deck", "position"])
            position = position_in(options, self.batch.game)
            if options.get("deck") is not None:
                decks = [parse_deck(options["deck"], self.batch.game)]
        if seed is None and not self._seeded:
            seed = self._own_seed
        if seed is not None:
            seeds = [check_whole("seed", seed, 0)]
            super().reset(seed=seeds[0])
        elif not self._seeded:
            seeds = [first_seed(self)]
        self.batch.reset(None, seeds, decks, position)
        self._seeded = True
        if not self.is_over:
            self._forfeits.run = 0
        return self.report()

    def report(self) -> tuple[np.ndarray, dict[str, Any]]:
        """The observation and `info` of the table as it stands. It is not public."""
        return self._finish_step(ONLY_REPORT)[::4]

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if type(action) is not int or not 0 <= action < self._action_count:
            action = self._number_of(action)
        batch = self.batch
        if self._strict or self.is_over or batch.has_agents or not batch.ready:
            return self._step_with_care(action)
        return self._finish_step(action)

    def _number_of(self, action: Any) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            number = int(action) if _is_boolean(action) else -1
        if not 0 <= number < self._action_count:
            raise BadInput(
                f"action {quoted(action)} is outside the space, "
                f"which is the integers 0 to {self._action_count - 1}"
            )
        return number

    def _step_with_care(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        actions = np.array([action])
        self.batch.check(actions)
        if self.is_over:
            warnings.warn("the game is over, so step() does nothing; call reset()", stacklevel=3)
        if not self.batch.has_agents:
            return self._finish_step(action)
        self.batch.advance(actions)
        return self._finish_step(ONLY_REPORT)

    def _finish_step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Each call of Python costs about as much as the game's own step, so there are few."""
        batch = self.batch
        (
            observation,
            mask,
            rewards,
            reward,
            over,
            self.at_step_limit,
            success,
            illegal,
            seat,
            is_full,
        ) = batch.step_one(batch.tables, action, batch.logs)
        if is_full:
            batch.keep_logs()
        if over and not self.is_over:
            self._forfeits.note(1, illegal)
        self.is_over = over
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": mask,
            "is_success": success,
            "illegal_action": illegal,
            "seat": seat,
            "rewards": rewards,
        }
        return observation, reward, over, False, info

    def set_step_limit(self, max_episode_steps: int | None) -> None:
        """From then on `at_step_limit` says when it is reached. The bare env plays on past it."""
        self.batch.tables["step_limit"] = read_step_limit(max_episode_steps)

    def set_opponent(self, opponent: Any) -> None:
        """Change `opponent=` from the next game on."""
        self.batch.set_opponent(opponent)

    def forfeit(self) -> tuple[np.ndarray, dict[str, Any]]:
        """Make an illegal action, also where the space has none. It is for replaying records."""
        self.batch.advance(np.array([NO_MOVE]))
        return self.report()

    def clone(self, resample: int | None = None) -> "CardEnv":
        """A cheap copy, with no wrappers and so no step limit.

        With a seed as `resample`, the cards hidden from the seat to act are dealt anew, and the
        copy's later deals are its own.
        """
        twin = copy.copy(self)
        twin.batch = batch = self.batch.clone()
        twin._forfeits, twin.at_step_limit = ForfeitWatch(1), False
        twin.set_step_limit(None)
        if self.render_mode == "human":  # a search must not play in the window
            twin.render_mode, twin._renderer = None, Renderer(None)
        if resample is not None:
            batch.resample(check_whole("resample", resample, 0))
            batch.forget_decks(ONLY_ROW)
            # The real env's seed would give its next deals away.
            twin._seeded, twin._own_seed = False, int(batch.tables["seed"][0])
            twin._np_random = twin._np_random_seed = None
        return twin

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self._renderer.render(*self.batch.view(), self.metadata["render_fps"])

    def close(self) -> None:
        self._renderer.close()


def without_opponents(game: Game, render_mode: str | None = None) -> CardEnv:
    every_seat: dict[str, Any] = {"opponent": None} if game.seats > 1 else {}
    return CardEnv(type(game), render_mode, **asdict(game), **every_seat)


def env_at(table: Batch) -> CardEnv:
    """An env in which the caller plays every seat, at a copy of this one table."""
    env = without_opponents(table.game, "ansi")
    env.batch.reset(position=table.position(0, resamples=False))
    for name in ("state", "earned"):  # with the last step's rewards, which a forfeit counts
        env.batch.tables[name] = table.tables[name]
    env.is_over = bool(table.state().over)
    return env
