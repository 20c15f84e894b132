"""Any number of tables of one game. Every adapter is a thin layer over this."""

import importlib.util
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from card_envs.core.cards import deck_text
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.core.state import State, whole_deck
from card_envs.engine.opponents import Calls, Lineup
from card_envs.engine.players import illegal_action_text
from card_envs.engine.table import (
    DRAWN_SEAT,
    FLAGS,
    LOG_SEATS,
    MOST_ACTIONS_A_STEP,
    NO_LIMIT,
    ON_ILLEGAL,
)

_loading = threading.Lock()


def engine_for(game: Game) -> Any:
    """`engine.py`, loaded as a module of the game's own package."""
    name = f"{type(game).__module__}.engine"
    with _loading:
        if name not in sys.modules:
            path = Path(__file__).with_name("engine.py")
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


class Report(NamedTuple):
    """What a step gives, for every table, in new arrays."""

    observations: np.ndarray
    masks: np.ndarray
    reward: np.ndarray
    rewards: np.ndarray
    seats: np.ndarray
    flags: np.ndarray


class Tables:
    def __init__(
        self, setup: Setup, count: int, step_limit: int | None = None, calls: Calls = Calls.BATCHES
    ) -> None:
        self.game, self.seat, self.calls = setup.game, setup.seat, calls
        self.engine = engine_for(self.game)
        self.records = np.zeros(count, self.engine.TABLE)
        self.records["state"] = self.game.blank_state()
        self.records["unshuffled"] = self.game.cards
        self.records["seat_option"] = DRAWN_SEAT if setup.seat is None else setup.seat
        self.records["on_illegal"] = ON_ILLEGAL.index(setup.on_illegal)
        self.records["step_limit"] = min(step_limit or NO_LIMIT, NO_LIMIT)
        self.records["redeals"] = True
        self.logs = np.zeros((count, 0), np.int16)
        self.ready = False
        self.has_agents = False
        self._lineups: dict[int, Lineup] = {}
        self._all_rows = np.arange(count)
        self._unstacked = np.zeros(count, bool)
        self.set_opponent(setup.opponent)

    def set_opponent(self, opponent: Any, rows: Any = slice(None)) -> None:
        if self.game.seats == 1 and opponent is not None:
            raise BadInput(f"{self.game.name} has one seat, and so no opponent")
        lineup = Lineup(self.game, opponent, self.seat, self.calls)
        number = max(self._lineups, default=-1) + 1
        self._lineups[number] = lineup
        self.records["next_lineup"][rows] = number
        self.records["next_players"][rows] = lineup.players
        in_use = {*self.records["lineup"].tolist(), *self.records["next_lineup"].tolist()}
        self._lineups = {n: kept for n, kept in self._lineups.items() if n in in_use}
        self.has_agents = any(each.agents for each in self._lineups.values())

    def reset(
        self,
        rows: np.ndarray | None = None,
        seeds: Sequence[int | None] | None = None,
        decks: Sequence[Sequence[int] | None] | None = None,
    ) -> None:
        """Deal at all tables, or at `rows`. Seeds and decks are one for each table dealt."""
        if rows is None:
            rows = self._all_rows
        else:
            self.check_ready()
        self.ready = False
        stacked = self._unstacked if decks is None else self._stack(rows, decks)
        seeded = {} if seeds is None else self._seed(rows, seeds)
        self.engine.restart(self.records, rows, stacked, self.logs)
        if self.has_agents:
            for number in np.unique(self.records["lineup"][rows]).tolist():
                for player in self._lineups[number].agents.values():
                    player.start_shared(next(iter(seeded.values()), None))
            self._let_agents_play(seeded)
        if decks is not None and self.records["state"]["over"][rows].any():
            raise BadInput("with this deck the game ends before the learner's first turn")
        self.ready = True

    def _seed(self, rows: np.ndarray, seeds: Sequence[int | None]) -> dict[int, int]:
        pairs = zip(rows.tolist(), seeds, strict=True)
        seeded = {row: seed for row, seed in pairs if seed is not None}
        wrapped = [seed % 2**64 for seed in seeded.values()]
        self.records["seed"][list(seeded)] = np.array(wrapped, np.uint64)
        self.records["episode"][list(seeded)] = 0
        return seeded

    def _stack(self, rows: np.ndarray, decks: Sequence[Sequence[int] | None]) -> np.ndarray:
        for row, deck in zip(rows, decks, strict=True):
            if deck is not None:
                self.records["state"]["deck"][row] = deck
        return np.array([deck is not None for deck in decks])

    def check_ready(self) -> None:
        if not self.ready:
            raise ResetNeeded("no game is in progress; call reset() first")

    def check(self, actions: np.ndarray) -> None:
        """Raise for any action that must, before any table has changed."""
        self.check_ready()
        row = self.engine.first_refused(self.records, actions)
        if row < 0:
            return
        action, game = actions[row], f"game {row}: " if len(actions) > 1 else ""
        if not 0 <= action < self.game.actions:
            last = self.game.actions - 1
            raise ValueError(f"{game}action {action} is outside the space, which is 0 to {last}")
        raise ValueError(game + illegal_action_text(action, self.show(np.array([row]))[1][0]))

    def advance(self, actions: np.ndarray, autoreset: bool = False) -> None:
        """Play checked actions, and then the opponents."""
        self.engine.advance(self.records, actions, autoreset, self.logs)
        if self.has_agents:
            self.ready = False  # until the agents have answered without an error
            self._let_agents_play({})
            self.ready = True

    def _let_agents_play(self, seeds: dict[int, int]) -> None:
        records, waiting = self.records, np.empty_like(self._all_rows)
        while True:
            for row in np.flatnonzero(records["fresh"]).tolist():
                for player in self._lineups[records["lineup"][row]].agents.values():
                    player.start_table(row, seeds.get(row))
            records["fresh"] = False
            rows = waiting[: self.engine.find_agents_to_act(records, waiting)]
            if not len(rows):
                return
            places = (records["state"]["seat"][rows] - records["learner"][rows]) % self.game.seats
            groups = records["lineup"][rows] * self.game.seats + places
            for group in np.unique(groups).tolist():
                lineup, place = divmod(group, self.game.seats)
                chosen = rows[groups == group]
                actions = self._lineups[lineup].choose(place, chosen, *self.show(chosen))
                self.engine.answer(records, chosen, actions, self.logs)

    def show(self, rows: np.ndarray, seats: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The observations and masks of `seats`, by default the seats to act."""
        seats = self.records["state"]["seat"][rows] if seats is None else seats
        seen = np.empty((len(rows), self.engine.OBSERVATION_SIZE), np.float32)
        masks = np.empty((len(rows), self.engine.ACTIONS), np.int8)
        self.engine.show(self.records, rows, np.array(seats, np.int64), seen, masks)
        return seen, masks

    def blank_report(self) -> Report:
        count, engine = len(self.records), self.engine
        return Report(
            np.empty((count, engine.OBSERVATION_SIZE), np.float32),
            np.empty((count, engine.ACTIONS), np.int8),
            np.empty(count),
            np.empty((count, engine.SEATS), np.float32),
            np.empty(count, np.int64),
            np.empty((FLAGS, count), bool),
        )

    def report(self) -> Report:
        report = self.blank_report()
        self.engine.report(self.records, tuple(report), 0, len(self.records))
        return report

    def state(self, row: int = 0) -> State:
        """The live state of one table."""
        self.check_ready()
        return self.records["state"].view(self.engine.rules.STATE)[row]

    def viewer(self, row: int = 0) -> int:
        return int(self.records["viewer"][row])

    def widen_logs(self, actions: int) -> None:
        """Make room to remember so many more actions of each game. At first there is none."""
        self.logs = np.pad(self.logs, ((0, 0), (0, actions)))

    def make_room_in_logs(self) -> None:
        """For the next step of every table."""
        if self.records["logged"].max() + MOST_ACTIONS_A_STEP > self.logs.shape[1]:
            self.widen_logs(self.logs.shape[1] + 2 * MOST_ACTIONS_A_STEP)

    def history(self, row: int = 0) -> list[tuple[int, str]]:
        moves, actions = [], []
        for entry in self.logs[row, : self.records["logged"][row]].tolist():
            action, seat = divmod(entry, LOG_SEATS)
            actions.append(action)
            if (move := self.game.move_text(actions)) is not None:
                moves.append((seat, move))
                actions = []
        return moves

    def deck(self, row: int = 0) -> str:
        return deck_text(whole_deck(self.state(row)))

    def clone(self) -> "Tables":
        twin = object.__new__(Tables)
        vars(twin).update(vars(self))
        twin.records = self.records.view(np.uint8).copy().view(self.records.dtype)
        twin.logs = self.logs.copy()
        twin._lineups = {number: lineup.clone() for number, lineup in self._lineups.items()}
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # As bytes, since NumPy does not restore every detail of a nested record type.
        return vars(self) | {"engine": None, "records": self.records.view(np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.engine = engine_for(self.game)
        # Ray hands over read-only arrays.
        self.records = np.require(self.records, requirements="W").view(self.engine.TABLE)
        self.logs = np.require(self.logs, requirements="W")
