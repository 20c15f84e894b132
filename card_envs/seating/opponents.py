"""Who sits in the other seats, and the batch that lets them play."""

import copy
import os
import pickle
from pkgutil import resolve_name
from typing import Any, Self

import cloudpickle
import numpy as np

from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch, Report, compiled_player
from card_envs.engine.table import AGENT, CALLER, MOST_ACTIONS_IN_A_ROW, NEVER_YOUR_TURN, NO_MOVE
from card_envs.engine.threads import Threads

from .models import as_agent
from .player import Calls, Player, forfeits

_MOST_REDEALS = 20


class Lineup:
    """A value of `opponent=`, checked. A place counts the seats after the learner's."""

    def __init__(self, game: Game, opponent: Any, learner: int | None, calls: Calls) -> None:
        self.opponent = with_agents(game, opponent)
        self.kinds = [CALLER] * game.seats
        self.players: dict[int, Player] = {}
        self.is_the_house = is_the_house(game, self.opponent)
        for place, entry in enumerate(one_for_each_place(game, self.opponent), start=1):
            if isinstance(entry, str):
                self.kinds[place] = compiled_player(game, entry)
                continue
            if not isinstance(entry, Player):
                entry = Player(entry, place, calls, "an opponent", forfeits(entry))
            entry.check_fit(game, None if learner is None else (learner + place) % game.seats)
            self.kinds[place], self.players[place] = AGENT, entry

    def clone(self) -> "Lineup":
        if not self.players:
            return self
        players = {place: player.clone() for place, player in self.players.items()}
        return _lineup_of(vars(self) | {"players": players})

    def __deepcopy__(self, memo: dict[int, Any]) -> "Lineup":
        return _lineup_of(copy.deepcopy(vars(self), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain pickle cannot find a class again that came from a user's file."""
        return _lineup_of, (cloudpickle.dumps(vars(self)),)


def _lineup_of(fields: dict[str, Any] | bytes) -> Lineup:
    lineup = object.__new__(Lineup)
    vars(lineup).update(pickle.loads(fields) if isinstance(fields, bytes) else fields)
    return lineup


class SeatedBatch(Batch):
    """A batch with opponents. The compiled step plays `"random"` and the house player, and stops
    at an agent's turn. Each agent is then asked about all of its waiting games at once."""

    def __init__(
        self,
        setup: Setup,
        count: int,
        calls: Calls = Calls.IN_BATCHES_IF_OFFERED,
        step_limit: int | None = None,
        redeals: bool = True,
    ) -> None:
        super().__init__(setup, count, step_limit, redeals)
        self._calls = calls
        self._lineups: dict[int, Lineup] = {}
        self.set_opponent(setup.opponent)

    @property
    def opponent(self) -> Any:
        """The latest that was set."""
        return self._lineups[max(self._lineups)].opponent

    def set_opponent(self, opponent: Any, rows: Any = slice(None), as_side: bool = False) -> None:
        """With `as_side` it meets the learner's whole side, which the caller then plays."""
        if self.game.seats == 1 and opponent is not None:
            raise BadInput(f"{self.game.name} has one seat, and so no opponent")
        lineup = Lineup(self.game, opponent, self.seat, self._calls)
        for player in lineup.players.values():
            player.ask_for_logs(self)
        number = max(self._lineups, default=-1) + 1
        self._lineups[number] = lineup
        self.tables["next_lineup"][rows] = number
        self.tables["next_players"][rows] = lineup.kinds
        self.tables["learner_holds_side"][rows] = as_side
        in_use = {*self.tables["lineup"].tolist(), *self.tables["next_lineup"].tolist()}
        self._lineups = {n: kept for n, kept in self._lineups.items() if n in in_use}
        self.has_agents = any(each.players for each in self._lineups.values())

    def share_among(self, sides: tuple[tuple[int, ...], ...]) -> None:
        """From the next games on, the caller plays each side's seats at a share of the tables."""
        for number, side in enumerate(sides):
            tables = self.tables[number :: len(sides)]
            tables["seat_option"] = side[0]
            tables["next_players"][:, (np.array(side) - side[0]) % self.game.seats] = CALLER

    def own_seat(self, row: int) -> int | None:
        """The caller's only seat at a table, or None if it plays them all."""
        has_opponents = (self.tables["players"][row] != CALLER).any()
        return int(self.tables["learner"][row]) if has_opponents else None

    def faces_the_house(self, row: int) -> bool:
        """Whether the house player holds all seats but the one to act."""
        table = self.tables[row]
        lineup = self._lineups.get(int(table["lineup"]))
        return bool(lineup and lineup.is_the_house and table["state"]["seat"] == table["learner"])

    def advance(self, actions: np.ndarray, autoreset: bool = False) -> None:
        super().advance(actions, autoreset)
        if self.has_agents:
            self._let_agents_play(None)

    def step(
        self, actions: np.ndarray, autoreset: bool, threads: Threads, finals: Report | None = None
    ) -> Report:
        """It takes `finals` only if it has no agents, who would have to play after the deal."""
        if not self.has_agents:
            return super().step(actions, autoreset, threads, finals)
        self.advance(actions, autoreset)
        return self.report()

    def _after_deal(self, rows: np.ndarray, seeds: dict[int, int]) -> None:
        if self.has_agents:
            self._let_agents_play(seeds)

    def _let_agents_play(self, seeds: dict[int, int] | None) -> None:
        """`seeds` are those of a reset, and None after a step."""
        tables, seats, waiting = self.tables, self.game.seats, np.empty_like(self._all_rows)
        try:
            self._reset_players(seeds or {}, autoreset=seeds is None)
            for _ in range(MOST_ACTIONS_IN_A_ROW):
                if not (count := self.compiled.find_agents_to_act(tables, waiting)):
                    return
                rows = waiting[:count]
                places = (tables["state"]["seat"][rows] - tables["learner"][rows]) % seats
                groups = tables["lineup"][rows] * seats + places
                for group in sorted(set(groups.tolist())):
                    lineup, place = divmod(group, seats)
                    chosen = rows[groups == group]
                    actions = self._lineups[lineup].players[place].act(self, chosen)
                    self.answer(chosen, actions)
                    if NO_MOVE in actions and tables["attempt"][chosen].max() > _MOST_REDEALS:
                        raise BadInput("an opponent keeps forfeiting before the learner's turn")
                self._reset_players(seeds or {}, autoreset=True)
            raise RuntimeError(NEVER_YOUR_TURN)
        except BaseException:
            self.ready = False  # some games wait for an opponent, and only a reset moves them on
            raise

    def _reset_players(self, seeds: dict[int, int], autoreset: bool) -> None:
        """At the tables that were dealt since the last call."""
        if not len(rows := self.tables["fresh"].nonzero()[0]):
            return
        self.tables["fresh"], lineups = False, self.tables["lineup"][rows]
        for number in sorted(set(lineups.tolist())):
            dealt = {row: seeds.get(row) for row in rows[lineups == number].tolist()}
            for player in self._lineups[number].players.values():
                player.reset(dealt, autoreset)

    def clone(self) -> Self:
        twin = super().clone()
        twin._lineups = {number: lineup.clone() for number, lineup in self._lineups.items()}
        return twin


def one_for_each_place(game: Game, opponent: Any) -> list[Any]:
    others = game.seats - 1
    if not isinstance(opponent, list | tuple):
        return [] if opponent is None else [opponent] * others
    if len(opponent) != others:
        raise BadInput(
            f"a list of opponents for {game.name} needs {others}, one for each other seat, "
            f"not {len(opponent)}"
        )
    return list(opponent)


def is_the_house(game: Game, opponent: Any) -> bool:
    """Whether `opponent=` is the house player in every place, by its name or as an agent.

    A tournament's rival, who may offend, does not count, since only one of a pair is the opponent.
    """
    if isinstance(opponent, list | tuple):
        return all(is_the_house(game, each) for each in opponent)
    if isinstance(opponent, Player):
        return not opponent.may_offend and is_the_house(game, opponent.agent)
    if isinstance(opponent, str):
        return opponent in game.compiled_opponents[1:]
    return getattr(opponent, "is_the_house", False) is True


def with_agents(game: Game, opponent: Any) -> Any:
    """`opponent=` with an agent for all but the names that the engine plays itself."""
    if isinstance(opponent, list | tuple):
        return [with_agents(game, each) for each in opponent]
    if opponent is None or (isinstance(opponent, str) and opponent in game.compiled_opponents):
        return opponent
    return with_agent(game, opponent, "opponent")


def with_agent(game: Game, player: Any, argument: str) -> Any:
    """The agent that an argument of this name gives."""
    if isinstance(player, str | os.PathLike):
        try:
            # The agents' package is loaded only for a name that is theirs to know.
            return resolve_name("card_agents.players.catalog:agent_named")(player, game)
        except BadInput as error:
            raise type(error)(f"{argument}: {error}") from None
    return as_agent(player)


class SpecWithoutModels:
    """An env's `spec` is copied with it. A model might not copy, so it has the model's agent."""

    batch: SeatedBatch
    _spec: Any = None

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: Any) -> None:
        if spec is not None and "opponent" in spec.kwargs:
            opponent = _names_or_agents(spec.kwargs["opponent"], self.batch.opponent)
            spec.kwargs = spec.kwargs | {"opponent": opponent}
        self._spec = spec


def _names_or_agents(given: Any, seated: Any) -> Any:
    if isinstance(given, list | tuple):
        return type(given)(map(_names_or_agents, given, seated))
    return given if isinstance(given, str | os.PathLike) else seated
