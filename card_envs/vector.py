"""Many games as one Gymnasium vector env, stepped in compiled code."""

import warnings
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from card_envs.core.checks import BadInput, check_whole, listed, quoted, with_context
from card_envs.core.decks import Deck, parse_deck
from card_envs.core.game import Game
from card_envs.core.options import Setup, read_options
from card_envs.engine.batch import Report
from card_envs.engine.forfeits import ForfeitWatch
from card_envs.engine.memory import check_batch_fits
from card_envs.engine.recycling import RowMaker
from card_envs.engine.table import ILLEGAL, SUCCESS, TERMINATED, TRUNCATED
from card_envs.engine.threads import Threads
from card_envs.env import first_seed, position_in, warn_of_unknown
from card_envs.jit.arrays import only_where
from card_envs.jit.rows import for_rows
from card_envs.render.modes import METADATA, Renderer
from card_envs.seating.opponents import SeatedBatch, SpecWithoutModels
from card_envs.seating.player import Calls

_MOST_THREADS = 1024


class CardVectorEnv(SpecWithoutModels, VectorEnv):
    """Game `i` is the single env seeded `seed + i`, with the same options and `info` keys.

    `autoreset_mode` is an `AutoresetMode` or its name. `threads` changes the speed alone.
    With a `device`, it takes and gives torch tensors, and on "cuda" the games run there.
    The reset options are `deck` for all games, `decks` for each, `position` for all games, and
    Gymnasium's `reset_mask`.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _finals_are_dense = False
    """Whether `final_obs` and `final_info` come at every step, with zeros for unfinished games."""

    def __new__(cls, *arguments: Any, device: Any = None, **options: Any) -> "CardVectorEnv":
        if device is not None:  # only then is torch loaded
            cls = resolve_name("card_envs.tensors:env_type")(device)
        return super().__new__(cls)

    def __init__(
        self,
        game: str | type[Game],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        render_mode: str | None = None,
        trust: bool = False,
        device: Any = None,
        **options: Any,
    ) -> None:
        self.closed = True  # so that an error below leaves nothing for `__del__` to close
        setup = read_options(game, options, trust)
        self.num_envs = check_whole("num_envs", num_envs, 1)
        self._check_setup(setup)
        self._mode = _read_autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self._mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._threads = Threads(check_whole("threads", threads, 1, _MOST_THREADS))
        calls = Calls.IN_BATCHES_UNLESS_REFUSED
        self.batch = SeatedBatch(setup, self.num_envs, calls, max_episode_steps)
        self.batch.keep_to(setup.pool)
        self._any_finished = self._seeded = False
        self._forfeits, self._as_objects = ForfeitWatch(self.num_envs), RowMaker()
        self.single_action_space = spaces.Discrete(setup.game.actions)
        self.single_observation_space = setup.game.layout.space()
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, setup.game.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.closed = False

    def _check_setup(self, setup: Setup) -> None:
        check_batch_fits(setup.game, self.num_envs)

    @property
    def observation_fields(self) -> dict[str, slice]:
        """The named slices of an observation."""
        return dict(self.batch.game.layout.fields)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._deal(seed, options)
        report = self.batch.report()
        self._after(report)
        return report.observations, _info(report)

    def _deal(self, seed: Any, options: dict[str, Any] | None) -> None:
        options = options or {}
        warn_of_unknown(options, ["deck", "decks", "position", "reset_mask"])
        seeds, decks = self._read_seeds(seed), self._read_decks(options)
        rows, position = None, position_in(options, self.batch.game)
        if options.get("reset_mask") is not None:
            rows = self._read_reset_mask(options["reset_mask"])
            seeds = seeds and [seeds[row] for row in rows.tolist()]
            decks = decks and [decks[row] for row in rows]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        self.batch.reset(rows, seeds, decks or None, position)
        self._seeded = True

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        numbers = self._numbers_in(actions)
        self.batch.check(numbers)
        if self._any_finished:
            warnings.warn("a game is over, so step() does nothing there; reset it", stacklevel=2)
        batch, at_once = self.batch, self._mode is AutoresetMode.SAME_STEP
        is_compiled = at_once and not (batch.has_agents or self._finals_are_dense)
        finals = batch.blank_finals() if is_compiled else None
        report = batch.step(numbers, self._mode is AutoresetMode.NEXT_STEP, self._threads, finals)
        terminated, truncated = report.flags[TERMINATED], report.flags[TRUNCATED]
        illegal = (finals or report).flags[ILLEGAL]
        if self._forfeits.run or np.count_nonzero(illegal):
            forfeits = np.count_nonzero(illegal & terminated)
            self._forfeits.note(int(np.count_nonzero(terminated | truncated)), int(forfeits))
        info = _info(report)
        if finals:
            self._add_finals(info, finals, terminated | truncated)
        elif at_once:
            self._reset_at_once(report, info, terminated, truncated)
        self._after(report)
        return report.observations, report.reward, terminated, truncated, info

    def _numbers_in(self, actions: Any) -> np.ndarray:
        numbers = np.asarray(actions)
        if numbers.shape != (self.num_envs,) or numbers.dtype.kind not in "iub":
            raise BadInput(
                f"actions must be {self.num_envs} integers, one for each game, "
                f"not an array of {numbers.dtype} with shape {numbers.shape}"
            )
        return numbers.astype(np.int64)

    def _add_finals(self, info: dict[str, Any], finals: Report, finished: np.ndarray) -> None:
        if np.count_nonzero(finished):
            present = finished[None].repeat(7, axis=0)
            info["final_info"], info["_final_info"] = info_of(finals, present), present[5]
            info["final_obs"] = self._as_objects(finished, finals.observations)
            info["_final_obs"] = present[6]

    def _reset_at_once(
        self, report: Report, info: dict[str, Any], terminated: Any, truncated: Any
    ) -> None:
        """Same-step autoreset, for arrays and tensors. It changes `report` and `info` in place."""
        finished = terminated | truncated
        if not (self._finals_are_dense or finished.any()):
            return
        info["final_info"] = {
            key: value & finished if key.startswith("_") else only_where(finished, value)
            for key, value in info.items()
        }
        pack = only_where if self._finals_are_dense else self._as_objects
        info["final_obs"] = pack(finished, report.observations)
        info["_final_obs"], info["_final_info"] = finished, terminated | truncated
        self._deal_into(report, finished)
        # `rewards` stays, since it belongs to this step as the reward does.
        info["is_success"] &= ~finished
        info["illegal_action"] &= ~finished

    def _deal_into(self, report: Report, finished: Any) -> None:
        if len(rows := np.flatnonzero(finished)):
            self.batch.reset(rows)
            report.seats[rows] = self.batch.tables["viewer"][rows]
            report.observations[rows], report.masks[rows] = self.batch.observe(rows)

    def _after(self, report: Report) -> None:
        if self._mode is AutoresetMode.DISABLED:
            self._any_finished = bool(report.flags[[TERMINATED, TRUNCATED]].any())
        if self.render_mode == "human":
            self.render()

    def _one_each(self, name: str, values: Any) -> list[Any]:
        if not isinstance(values, list | tuple | range | np.ndarray) or (
            len(values) != self.num_envs
        ):
            raise BadInput(
                f"{name} must be a list with one entry for each of the {self.num_envs} games, "
                f"not {quoted(values)}"
            )
        return list(values)

    def _read_seeds(self, seed: Any) -> Sequence[int | None] | None:
        if seed is None and self._seeded:
            return None
        if seed is None or np.ndim(seed) == 0:
            first = first_seed(self) if seed is None else check_whole("seed", seed, 0)
            return range(first, first + self.num_envs)
        seeds = self._one_each("seed", seed)
        others = self._read_seeds(None) or [None] * self.num_envs
        pairs = zip(seeds, others, strict=True)
        return [other if each is None else check_whole("seed", each, 0) for each, other in pairs]

    def _read_reset_mask(self, given: Any) -> np.ndarray:
        mask = np.asarray(self._one_each("reset_mask", given))
        if mask.ndim != 1 or mask.dtype != bool:
            raise BadInput(f"reset_mask must be True or False for each game, not {quoted(given)}")
        return np.flatnonzero(mask)

    def _read_decks(self, options: dict[str, Any]) -> list[Deck | None] | None:
        deck, decks, game = options.get("deck"), options.get("decks"), self.batch.game
        if deck is not None and decks is not None:
            raise BadInput("give 'deck' for all games or 'decks' for each, not both")
        if decks is None:
            return None if deck is None else [parse_deck(deck, game)] * self.num_envs
        parsed: list[Deck | None] = []
        for row, each in enumerate(self._one_each("decks", decks)):
            with with_context(f"game {row}"):
                parsed.append(None if each is None else parse_deck(each, game))
        return parsed

    def action_masks(self) -> np.ndarray:
        """The masks of the last `info`, as booleans."""
        self.batch.check_ready()
        return self.batch.masks().view(bool)

    def action_history(self, length: int) -> np.ndarray:
        """The latest actions that each game's observer has seen, as an agent's `history` has them.

        Actions are kept only once this has been called, so call it before the first step.
        """
        if not self.batch.is_ready_for_history(length):
            self.batch.get_ready_for_history(length)
        return self.batch.action_history(length)

    def begin_moves(self, firsts: Any, actions: Any) -> None:
        """Not public: check `firsts` as `step` would, and play `actions`, which end no move."""
        batch = self.batch
        batch.check(self._numbers_in(firsts))
        for_rows(batch.compiled.begin_move, self.num_envs, batch.tables, batch.logs, actions)

    def states(self) -> Any:
        """The live state of every game, for our own trainers. It is not public."""
        return self.batch.states()

    def set_opponent(self, opponent: Any, rows: Any = slice(None), as_side: bool = False) -> None:
        """Change `opponent=`. Each game in progress ends against the one that it began with.

        With `as_side`, the caller plays the learner's partners too.
        """
        self.batch.set_opponent(opponent, rows, as_side)

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each game. The window of `"human"` shows the first game alone."""
        if self.render_mode in (None, "human"):
            return self.render_one(0)
        return tuple(map(self.render_one, range(self.num_envs)))

    def render_one(self, row: int) -> Any:
        return self._renderer.render(*self.batch.view(row)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.close()
        self._renderer.close()


def _read_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for known in AutoresetMode:
        if mode in (known, known.name, known.name.lower(), known.value):
            return known
    raise BadInput(
        f"autoreset_mode cannot be {quoted(mode)}; the choices are an AutoresetMode or "
        f"{listed(known.name.lower() for known in AutoresetMode)}"
    )


def _info(report: Report) -> dict[str, Any]:
    present = np.empty((5, len(report.seats)), bool)
    present.fill(True)
    return info_of(report, present)


def info_of(report: Report, present: Any) -> dict[str, Any]:
    """Gymnasium pairs each key with a mask of the games that have it: a row of `present`."""
    return {
        "action_mask": report.masks,
        "_action_mask": present[0],
        "is_success": report.flags[SUCCESS],
        "_is_success": present[1],
        "illegal_action": report.flags[ILLEGAL],
        "_illegal_action": present[2],
        "seat": report.seats,
        "_seat": present[3],
        "rewards": report.rewards,
        "_rewards": present[4],
    }
