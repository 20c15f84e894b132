"""A match: who sits where, on which deals, and what is kept of a finished game."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_agents.players.catalog.names import Label
from card_agents.players.chat import ChatAgent
from card_agents.players.guest import seat_agent
from card_agents.players.wrapped import Wrapped, without_wrappers
from card_agents.storage.record import Record
from card_envs.core.decks import Deck
from card_envs.core.options import Setup
from card_envs.engine.batch import DRAW, UNFINISHED, WIN, Batch
from card_envs.seating.opponents import one_for_each_place
from card_envs.seating.player import Player, forfeits
from card_envs.seating.turns import concurrency_of

from .answers import KeptAnswers

# Fixed, so that a result does not depend on how the batches are shared out.
_DEALS_AT_ONCE, FEW_DEALS_AT_ONCE = 2048, 4
_SECONDS_BETWEEN_REPORTS = 0.2

Seats = tuple[int, ...]


class Deals(NamedTuple):
    """A piece of work: some deals, each to be played from one side."""

    side: int
    numbers: np.ndarray
    decks: list[Deck] | None
    """Given ones, in place of the seeds' own."""


class PlayedGame(NamedTuple):
    seed: int
    seats: Seats
    """The seats that the agent held."""
    deck: str
    moves: list[str]
    forfeit: bool
    """Whether an illegal action, which is not among the moves, ended the game."""
    chats: Sequence[dict[str, Any]] = ()
    """The choices of the language models at the table."""


class Outcome(NamedTuple):
    """Some finished games of one side."""

    side: int
    numbers: np.ndarray
    values: dict[str, np.ndarray]
    """A value for each game. `seat` is the first that the agent held."""
    actions: np.ndarray
    """A row for each game, filled up with -1. The rows are empty unless the match keeps them."""
    games: list[PlayedGame]


Keep = Callable[[Outcome], None]


@dataclass(frozen=True, kw_only=True)
class Match:
    env_id: str
    agent: Any
    setup: Setup
    labels: tuple[Label, ...]
    """The agent's, and then that of its one opponent, or of each in order of play."""
    sides: tuple[Seats, ...]
    """The agent's seats in each playing of a deal."""
    step_limit: int | None
    seed: int
    episodes: int
    decks: list[Deck] | None
    keeps_games: bool
    is_checkpointed: bool
    has_rival: bool
    """Whether the opponent is judged as the agent is. Otherwise its illegal action raises."""
    answers: KeptAnswers | None = None

    @property
    def name(self) -> str:
        return self.labels[0].shown

    @property
    def opponent_name(self) -> str | None:
        return ", ".join(each.shown for each in self.labels[1:]) or None

    @property
    def lineup(self) -> list[Any]:
        """Those whom `labels` name."""
        others = one_for_each_place(self.setup.game, self.setup.opponent)
        return [self.agent, *others][: len(self.labels)]

    def holder(self, seats: Seats, seat: int) -> int:
        """Who of the lineup holds `seat` while the agent holds `seats`."""
        if seat in seats:
            return 0
        place, last = (seat - seats[0]) % self.setup.game.seats, len(self.labels) - 1
        return last if len(seats) > 1 else min(place, last)

    def record(self, played: PlayedGame) -> Record:
        game, moves = self.setup.game, tuple(played.moves)
        names = tuple(self.labels[self.holder(played.seats, n)].full for n in range(game.seats))
        return Record(self.env_id, asdict(game), names, played.deck, moves, played.forfeit)

    @property
    def agents(self) -> list[Any]:
        """The lineup without wrappers, and without those that the engine plays itself."""
        return [without_wrappers(each) for each in self.lineup if not isinstance(each, str)]

    @property
    def chat_agents(self) -> dict[str, ChatAgent]:
        """By the prefix of their counts' names. Several opponents are counted together."""
        found = [("opponent_", each) for each in self.agents[1:]] + [("", self.agent)]
        return {prefix: each for prefix, each in found if isinstance(each, ChatAgent)}

    @property
    def concurrency(self) -> int:
        return max(map(concurrency_of, self.agents))

    @property
    def is_slow(self) -> bool:
        return any(getattr(each, "slow", False) for each in self.agents)

    @property
    def deals_at_once(self) -> int:
        return FEW_DEALS_AT_ONCE if self.is_slow else _DEALS_AT_ONCE

    @property
    def keeps_actions(self) -> bool:
        return self.is_checkpointed or kit_for(self.setup.game).regrets is not None

    @cached_property
    def in_lockstep(self) -> bool:
        """Whether some player gains from batches, and none could mix the games up."""
        if any(isinstance(each, Wrapped) for each in self.lineup):
            return False
        players = [*map(Player, self.agents)]
        return any(each.gets_batches for each in players) and all(
            each.gets_batches
            or not (each.remembers or each.reads_table or hasattr(each.agent, "reset"))
            for each in players
        )

    @property
    def shares_random_numbers(self) -> bool:
        """Whether a game depends on which others are played beside it."""
        return self.in_lockstep and any(
            hasattr(each, "reset") and getattr(each, "plays_by_chance", True)
            for each in self.agents
        )

    @cached_property
    def carries_state(self) -> bool:
        """Whether a game depends on those before it, so that all must be played in one go."""
        return any(each.carries_state() for each in self.lineup if isinstance(each, Wrapped))

    def deals(self, side: int, numbers: np.ndarray) -> Deals:
        return Deals(side, numbers, self.decks and [self.decks[number] for number in numbers])

    def seating(self, side: int) -> tuple[Player, Setup]:
        """The agent in the side's first seat, and a setup in which it holds the others too."""
        game, seats, lenient = self.setup.game, self.sides[side], self.setup.on_illegal != "raise"
        others: list[Player | str] = []
        for place in range(1, game.seats):
            holder = self.holder(seats, (seats[0] + place) % game.seats)
            each, role = self.lineup[holder], "an opponent" if holder else "an agent"
            may_offend = lenient and (not holder or self.has_rival or forfeits(each))
            judged = {"role": role, "may_offend": may_offend}
            others.append(
                each if isinstance(each, str) else seat_agent(each, game, place, **judged)
            )
        setup = replace(self.setup, seat=seats[0], opponent=others or None)
        return Player(without_wrappers(self.agent), may_offend=lenient), setup

    @contextmanager
    def reporting(self, report: Callable[[], None]) -> Iterator[Callable[[], None]]:
        """Gives a `report` that acts only when it is due, and reports last however play ends."""
        due = 0.0

        def report_if_due() -> None:
            nonlocal due
            if time.monotonic() >= due:
                report()
                due = time.monotonic() + (0 if self.is_checkpointed else _SECONDS_BETWEEN_REPORTS)

        try:
            yield report_if_due
        finally:
            report()

    def values_of(self, side: int, ended: Batch, rewards: np.ndarray) -> dict[str, np.ndarray]:
        """`ended` has the games' last tables, and `rewards` their sums by game and seat."""
        seat, results, offenders = self.sides[side][0], ended.results(), ended.offenders()
        held = np.isin(np.arange(ended.game.seats), self.sides[side])
        values = {
            "reward": rewards[:, held].mean(axis=1),
            "win": results[:, seat] == WIN,
            "draw": results[:, seat] == DRAW,
            "unfinished": results[:, seat] == UNFINISHED,
            "seat": np.full(len(rewards), seat),
            "moves": ended.steps()[:, seat],
            "illegal": offenders[:, held].any(axis=1),
        }
        if self.has_rival:
            values["rival_reward"] = rewards[:, ~held].mean(axis=1)
            values["rival_win"] = (results[:, ~held] == WIN).any(axis=1)
            values["rival_illegal"] = offenders[:, ~held].any(axis=1)
        if figures := kit_for(ended.game).figures:
            values |= figures(ended.states().view(np.recarray), seat)
        return {name: each.astype(np.float64) for name, each in values.items()}

    def game_at(self, side: int, number: int, batch: Batch, row: int) -> PlayedGame:
        moves, forfeit = [move for _, move in batch.history(row)], batch.tables["offenders"][row]
        return PlayedGame(
            self.seed + number, self.sides[side], batch.deck(row), moves, bool(forfeit)
        )


def as_option(opponents: list[Any]) -> Any:
    """As `opponent=` takes them: None, one for all other seats, or a list."""
    return opponents if len(opponents) > 1 else next(iter(opponents), None)
