"""What is to be played, who sits where, and what is kept of a finished game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_agents.players.chat import ChatAgent
from card_agents.players.guest import seat_agent
from card_agents.players.wrapped import without_wrappers
from card_envs.core.decks import Deck
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.players.opponents import one_for_each_place
from card_envs.players.player import Player, forfeits
from card_envs.players.turns import concurrency_of

_MOST_IGNORED = 1000  # steps, where an id has no limit and illegal actions change nothing

TRAIL, TRAIL_LENGTH = "trail", 64  # a game's actions as one value, and the most that it holds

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
    games: list[PlayedGame]


Keep = Callable[[Outcome], None]


@dataclass(frozen=True)
class Match:
    agent: Any
    setup: Setup
    sides: tuple[Seats, ...]
    """The agent's seats in each playing of a deal."""
    step_limit: int | None
    seed: int
    keeps_games: bool = False
    has_rival: bool = False
    """Whether the opponent is judged as the agent is. Otherwise its illegal action raises."""
    seconds_between_reports: float = 0.2

    @property
    def entrants(self) -> list[Any]:
        """The agent and its opponents, without those that the engine plays itself."""
        everyone = [self.agent, *one_for_each_place(self.setup.game, self.setup.opponent)]
        return [each for each in everyone if not isinstance(each, str)]

    @property
    def agents(self) -> list[Any]:
        """The same without their wrappers."""
        return [without_wrappers(each) for each in self.entrants]

    @property
    def concurrency(self) -> int:
        return max(map(concurrency_of, self.agents))

    @property
    def chat_agents(self) -> dict[str, ChatAgent]:
        """By the prefix of their counts' names. Several opponents are counted together."""
        found = [("opponent_", each) for each in self.agents[1:]] + [("", self.agent)]
        return {prefix: each for prefix, each in found if isinstance(each, ChatAgent)}

    @property
    def limit(self) -> int | None:
        return self.step_limit or (_MOST_IGNORED if self.setup.on_illegal == "ignore" else None)

    def seating(self, side: int) -> tuple[Player, Setup]:
        """The agent in the side's first seat, and a setup in which it holds the others too."""
        game, seats, lenient = self.setup.game, self.sides[side], self.setup.on_illegal != "raise"
        opponents = one_for_each_place(game, self.setup.opponent)
        others: list[Player | str] = []
        for place, each in enumerate(opponents, start=1):
            if (seats[0] + place) % game.seats in seats:
                others.append(seat_agent(self.agent, game, place, may_offend=lenient))
                continue
            each = opponents[-1] if len(seats) > 1 else each
            may_offend = lenient and (self.has_rival or forfeits(each))
            judged = {"role": "an opponent", "may_offend": may_offend}
            others.append(
                each if isinstance(each, str) else seat_agent(each, game, place, **judged)
            )
        setup = replace(self.setup, seat=seats[0], opponent=others or None)
        return Player(without_wrappers(self.agent), may_offend=lenient), setup

    def values_of(self, side: int, ended: Batch, rewards: np.ndarray) -> dict[str, np.ndarray]:
        """`ended` has the games' last tables, and `rewards` their sums by game and seat."""
        states, learners = ended.states(), ended.learners()
        own = np.arange(len(states)), learners
        held = np.isin(np.arange(ended.game.seats), self.sides[side])
        reward = rewards[:, held].mean(axis=1)
        offenders, nobody_won = ended.offenders(), ~states["won"].any(axis=1)
        values = {
            "reward": reward,
            "win": states["won"][own],
            "draw": states["over"] & nobody_won & (reward == 0) & (ended.game.seats > 1),
            "unfinished": ~states["over"],
            "seat": learners,
            "moves": ended.steps()[own],
            "illegal": (offenders & held).any(axis=1),
        }
        if self.has_rival:
            values["rival_reward"] = rewards[:, ~held].mean(axis=1)
            values["rival_illegal"] = (offenders & ~held).any(axis=1)
        if trails := kit_for(ended.game).trails:
            values[TRAIL] = trails(ended)
        if figures := kit_for(ended.game).figures:
            values |= figures(states.view(np.recarray), self.sides[side][0])
        return {name: each.astype(np.float64) for name, each in values.items()}

    def game_at(self, side: int, number: int, batch: Batch, row: int) -> PlayedGame:
        learner, offenders = int(batch.tables["learner"][row]), int(batch.tables["offenders"][row])
        if self.setup.on_illegal == "ignore":  # only the learner's illegal actions ever are
            offenders &= ~(1 << learner)
        moves = [move for _, move in batch.history(row)]
        seed, seats = self.seed + number, self.sides[side]
        return PlayedGame(seed, seats, batch.deck(row), moves, bool(offenders))
