"""A batch: any number of tables of one game. Every adapter is a thin layer over this."""

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium.error import ResetNeeded

from card_envs.core.checks import BadInput
from card_envs.core.decks import Deck, deck_text
from card_envs.core.game import Game, sides_of
from card_envs.core.log import forget_secrets, read_entry
from card_envs.core.options import ON_ILLEGAL, Setup
from card_envs.core.state import Position, State, take_states, whole_deck

from .binding import deck_may_replay, step_for
from .logs import Logs
from .recycling import array_maker
from .step_limit import NO_LIMIT, STEPS_WITHOUT_A_LIMIT, read_step_limit
from .table import DRAWN_SEAT, FLAGS, HOUSE, RANDOM
from .threads import Threads

WIN, DRAW, LOSS, UNFINISHED = range(4)
_COMPILED = ("compiled", "step_one")


class Report(NamedTuple):
    """What a step gives, for every table, in new arrays, or tensors on a GPU."""

    observations: Any
    masks: Any
    reward: Any
    rewards: Any
    seats: Any
    flags: Any


class Batch(Logs):
    """The caller plays every seat. `SeatedBatch` adds the opponents.

    With `redeals`, a game that ends before the learner's first turn is dealt again.
    """

    def __init__(
        self, setup: Setup, count: int, step_limit: int | None = None, redeals: bool = True
    ) -> None:
        self.game, self.seat = setup.game, setup.seat
        self.compiled = step_for(self.game)
        self.step_one: Callable[..., Any] = self._first_step_one
        self.tables = np.zeros(count, self.compiled.TABLE)
        self.tables["state"] = self.game.blank_state()
        self.tables["unshuffled"] = self.game.cards
        self.tables["seat_option"] = DRAWN_SEAT if setup.seat is None else setup.seat
        self.tables["on_illegal"] = ON_ILLEGAL.index(setup.on_illegal)
        self.tables["step_limit"] = read_step_limit(step_limit)
        self.tables["redeals"] = self._redeals = redeals
        if not self.game.rules.forfeit:
            self.tables["reward_range"] = self._reward_range()
        super().__init__(count)
        self.given_decks: dict[int, Deck | None] = {}
        """None stands for a game whose cards were laid out, or dealt anew since."""
        self._makers = Report(
            array_maker((count, self.game.layout.size), np.float32),
            array_maker((count, self.game.actions), np.int8),
            array_maker((count,), np.float64),
            array_maker((count, self.game.seats), np.float32),
            array_maker((count,), np.int64),
            array_maker((FLAGS, count), bool),
        )
        self.ready = False
        self._all_rows = np.arange(count)
        self._none_given = np.zeros(count, bool)

    def _reward_range(self) -> tuple[float, float]:
        """For the default forfeit. If the game gives no lowest reward, random games find one."""
        (low, high), known = self.game.reward_range, self.compiled.LOWEST_REWARDS
        if not math.isfinite(low):
            if (options := repr(asdict(self.game))) not in known:
                scratch, mask = take_states(self.tables, [0]), np.empty(self.game.actions, np.int8)
                known[options] = self.compiled.lowest_reward(scratch, mask)
            low = known[options]
        return low, high

    def keep_to(self, pool: range) -> None:
        """Each later episode is the first of one of these seeds, unless there are none."""
        self.tables["first_deal"], self.tables["num_deals"] = pool.start, len(pool)

    def reset(
        self,
        rows: np.ndarray | None = None,
        seeds: Sequence[int | None] | None = None,
        decks: Sequence[Deck | None] | None = None,
        position: Position | None = None,
    ) -> None:
        """Deal at all tables, or at `rows`. Seeds and decks are one for each table dealt."""
        if position and decks and any(decks):
            raise BadInput("give a deck or a position, not both")
        if rows is None:
            rows = self._all_rows
            self._before_dealing_all()
        else:
            self.check_ready()
        given = self._none_given if decks is None else self._stack(rows, decks)
        seeded = {} if seeds is None else self._seed(rows, seeds)
        self.ready = False
        self.compiled.restart(self.tables, rows, given, self.logs)
        if position:
            self._start_at(rows, position)
        self.ready = True
        self._after_deal(rows, seeded)
        if (decks or position) and self._redeals and self.tables["state"]["over"][rows].any():
            self.ready = False
            given_as = "from this position" if position else "with this deck"
            raise BadInput(f"{given_as} the game ends before the learner's first turn")

    def _start_at(self, rows: np.ndarray, position: Position) -> None:
        """Where the learner's seat is drawn, it is the position's."""
        self._log_position(rows, position)
        tables = self.tables
        tables["state"][rows] = position.state
        tables["earned"][rows], tables["state"]["rewards"][rows] = position.state["rewards"], 0
        for name in ("learner", "viewer", "actor"):
            tables[name][rows] = position.seat if self.seat is None else self.seat
        self.forget_decks(rows)
        for row in rows.tolist():
            self.compiled.start_at_position(
                tables, row, position.seat, position.resamples, self.logs
            )

    def position(self, row: int, resamples: bool = True) -> Position:
        """That of the seat to act. Its state's `rewards` are all that the game has paid."""
        state = take_states(self.tables, [row])["state"].view(self.game.rules.state_type)[0]
        state["rewards"] += self.tables["earned"][row]
        return Position(state, self.log(row).copy(), int(state.seat), resamples)

    def resample(self, seed: int) -> None:
        """At the only table, deal anew the cards hidden from the seat to act."""
        seat = int(self.state().seat)
        self.compiled.resample(self.tables, np.uint64(seed % 2**64))
        if self.game.rules.is_secret:
            forget_secrets(self.log(), seat)

    def forget_decks(self, rows: np.ndarray) -> None:
        self.tables["deck_is_given"][rows] = True
        self.given_decks = self.given_decks | dict.fromkeys(rows.tolist())

    def _after_deal(self, rows: np.ndarray, seeds: dict[int, int]) -> None:
        """`seeds` are by row, for those of the tables that were given one."""

    def _seed(self, rows: np.ndarray, seeds: Sequence[int | None]) -> dict[int, int]:
        pairs = zip(rows.tolist(), seeds, strict=True)
        seeded = {row: seed for row, seed in pairs if seed is not None}
        chosen = np.array(list(seeded), np.int64)
        self.tables["seed"][chosen] = np.array([s % 2**64 for s in seeded.values()], np.uint64)
        self.tables["episode"][chosen] = 0
        return seeded

    def _stack(self, rows: np.ndarray, decks: Sequence[Deck | None]) -> np.ndarray:
        states, self.given_decks = self.tables["state"], dict(self.given_decks)  # clones share it
        for row, deck in zip(rows.tolist(), decks, strict=True):
            if deck is not None:
                states["deck"][row], self.given_decks[row] = deck.cards, deck
                states["shuffler"]["position"][row] = deck.shuffler_position
        return np.array([deck is not None for deck in decks])

    def check_ready(self) -> None:
        if not self.ready:
            raise ResetNeeded("no game is in progress; call reset() first")

    def check(self, actions: np.ndarray) -> None:
        """Raise for any action that must, before any table has changed."""
        self.check_ready()
        row = self.compiled.first_refused(self.tables, actions)
        if row < 0:
            return
        action, game = actions[row], f"game {row}: " if len(actions) > 1 else ""
        if not 0 <= action < self.game.actions:
            last = self.game.actions - 1
            raise ValueError(f"{game}action {action} is outside the space, which is 0 to {last}")
        raise ValueError(game + illegal_action_text(action, self.observe(np.array([row]))[1][0]))

    def advance(self, actions: np.ndarray, autoreset: bool = False) -> None:
        """Play checked actions, and then the opponents."""
        self.before_a_step()
        self.compiled.advance(self.tables, actions, autoreset, self.logs)

    def step(
        self, actions: np.ndarray, autoreset: bool, threads: Threads, finals: Report | None = None
    ) -> Report:
        """`advance` and `report` in one pass. With `finals`, finished games are dealt anew."""
        self.before_a_step()
        report = self.blank_report()
        arrays = tuple(report), finals and tuple(finals)
        threads.run(self.compiled.step, self.tables, actions, autoreset, self.logs, *arrays)
        return report

    def answer(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Play actions as an opponent's: unjudged, and not counted as steps. `NO_MOVE` forfeits."""
        self._before_an_answer()
        self.compiled.answer(self.tables, rows, actions, self.logs)

    def _first_step_one(self, *arguments: Any) -> Any:
        """Later steps enter the machine code directly, and Numba no longer checks their types."""
        self.step_one = self.machine_step(*arguments)
        return self.step_one(*arguments)

    def machine_step(self, *arguments: Any) -> Callable[..., Any]:
        """Finding it takes milliseconds, which each clone of an env would otherwise spend."""
        if self.compiled.MACHINE_STEP is None:
            self.compiled.MACHINE_STEP = self.compiled.step_one.machine_code(*arguments)
        return self.compiled.MACHINE_STEP

    def steps_left(self, row: int) -> int:
        """Those of the seat to act in a playout."""
        table = self.tables[row]
        if table["step_limit"] == NO_LIMIT:
            return STEPS_WITHOUT_A_LIMIT
        return int(table["step_limit"] - table["steps"][table["state"]["seat"]])

    def observe(self, rows: np.ndarray, seats: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The observations and masks of `seats`, by default the seats to act."""
        seats = self.tables["state"]["seat"][rows] if seats is None else seats
        observations = np.empty((len(rows), self.game.layout.size), np.float32)
        masks = np.empty((len(rows), self.game.actions), np.int8)
        self.compiled.observe(self.tables, rows, np.array(seats, np.int64), observations, masks)
        return observations, masks

    def masks(self) -> np.ndarray:
        """Those of the seats to act, at all tables."""
        masks = self._makers.masks()
        self.compiled.fill_masks(self.tables, masks)
        return masks

    def blank_report(self) -> Report:
        return Report._make(map(operator.call, self._makers))

    def blank_finals(self) -> Report:
        """Zeros, but for the observations, of which only those of finished games are to be read."""
        observations, *others = self.blank_report()
        for each in others:
            each.fill(0)
        return Report(observations, *others)

    def report(self) -> Report:
        report = self.blank_report()
        self.compiled.report(self.tables, tuple(report))
        return report

    def states(self) -> np.ndarray:
        """The live state of every table."""
        self.check_ready()
        return self.tables["state"].view(self.game.rules.state_type)

    def state(self, row: int = 0) -> State:
        return self.states()[row]

    def legal_moves(self, row: int = 0) -> list[str]:
        state = self.state(row)
        return [] if state.over else self.game.legal_moves(state)

    def steps(self) -> np.ndarray:
        """How many each seat has made, by table and seat."""
        return self.tables["steps"].copy()

    def offenders(self) -> np.ndarray:
        """Whether each seat has made an illegal action in this game, by table and seat."""
        return self.tables["offenders"][:, None] >> np.arange(self.game.seats) & 1 == 1

    def results(self) -> np.ndarray:
        """`WIN`, `DRAW`, `LOSS` or `UNFINISHED`, by table and seat. A draw takes two sides."""
        states = self.states()
        won, over = states["won"] != 0, states["over"][:, None]
        is_drawn = ~won.any(axis=1, keepdims=True) & (len(sides_of(self.game)) > 1)
        return np.select([~over, won, is_drawn], [UNFINISHED, WIN, DRAW], LOSS)

    def unfinished(self) -> np.ndarray:
        """The rows of the games that are neither over nor at the step limit."""
        rows = np.empty_like(self._all_rows)
        return rows[: self.compiled.find_unfinished(self.tables, rows)]

    def view(self, row: int = 0) -> tuple[Game, State, int]:
        """What a renderer needs: the game, its state, and the seat whose observation is due."""
        return self.game, self.state(row), int(self.tables["viewer"][row])

    def deck(self, row: int = 0) -> str:
        """As it was before the deal, whatever the rules have done to it since."""
        self.check_ready()
        if self.tables["deck_is_given"][row]:
            return deck_text(self.given_decks[row] or self._deck_that_replays(row), self.game)
        self.compiled.shuffle_again(table := take_states(self.tables, [row]))
        state = table["state"][0]
        chance = int(state["shuffler"]["position"]) if self.compiled.game.USES_CHANCE else None
        return deck_text(Deck(state["deck"].tolist(), chance), self.game)

    def _deck_that_replays(self, row: int) -> Deck:
        """The cards as they lie, if the game's actions lead from that deck to its position."""
        game, deck, log = self.game, whole_deck(self.state(row)), self.log(row)
        if deck_may_replay(game, log) and sorted(deck) == sorted(game.cards):
            twin = Batch(Setup(game, 0, None, "ignore"), 1, redeals=False)
            twin.reset(decks=[Deck(deck)])
            for entry in log.tolist():
                twin.advance(np.array([read_entry(entry)[0]]))
            if twin._appearance(0) == self._appearance(row):
                return Deck(deck)
        raise BadInput(
            f"no deck is known that leads to this position of {game.name}, whose cards were laid "
            "out or dealt anew; observation_of(seat) and hidden_cards(seat) show them"
        )

    def _appearance(self, row: int) -> list[Any]:
        seats, state = range(self.game.seats), self.state(row)
        observations = self.observe(np.full(len(seats), row), seats)[0]
        return [observations.tolist(), *(self.game.hidden_cards(state, seat) for seat in seats)]

    def at(self, rows: np.ndarray | slice | list[int]) -> "Batch":
        """These tables, for reading alone."""
        part = object.__new__(Batch)
        part.game, part.tables, part.ready = self.game, take_states(self.tables, rows), True
        part.compiled, part.logs = self.compiled, self.logs[rows]
        return part

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.tables = self.tables.view(np.uint8).copy().view(self.tables.dtype)
        twin.logs = self.logs.copy()
        if inspect.ismethod(self.step_one):  # bound to the original
            twin.step_one = twin._first_step_one
        return twin

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: each for name, each in vars(self).items() if name not in _COMPILED}
        # As bytes, since NumPy does not restore every detail of a nested struct's type.
        return kept | {"tables": self.tables.view(np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.compiled, self.step_one = step_for(self.game), self._first_step_one
        # Ray hands over read-only arrays.
        self.tables = np.require(self.tables, requirements="W").view(self.compiled.TABLE)
        self.logs = np.require(self.logs, requirements="W")


def compiled_player(game: Game, name: str) -> int:
    return (RANDOM, HOUSE)[game.compiled_opponents.index(name)]


def illegal_action_text(action: int, mask: np.ndarray) -> str:
    legal = np.flatnonzero(mask).tolist()
    shown = ", ".join(map(str, legal[:20])) + (" …" if len(legal) > 20 else "")
    return f"action {action} is illegal here; the legal actions are {shown}"
