"""Plays a span of deals. The outcome depends on the match and the span alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.engine.players import Calls, Player


class PlayedGame(NamedTuple):
    seed: int
    seats: tuple[int, ...]
    """The seats that the agent held."""
    deck: str
    moves: list[tuple[int, str]]
    forfeit: bool
    """Whether an illegal action, which is not among the moves, ended the game."""


class Outcome(NamedTuple):
    values: dict[str, np.ndarray]
    """Each is deals × sides."""
    games: list[PlayedGame]


@dataclass(frozen=True)
class Match:
    agent: Any
    setup: Setup
    sides: tuple[tuple[int, ...] | None, ...]
    """The agent's seats in each playing of a deal. None is one seat, drawn."""
    step_limit: int | None
    keeps_games: bool = False

    def seat_players(self, seats: tuple[int, ...] | None, count: int) -> tuple[Player, Batch]:
        """The agent in the first of `seats`, at tables where it holds the others too."""
        game, opponent = self.setup.game, self.setup.opponent
        learner = None if seats is None else seats[0]
        player = Player(self.agent, 0, Calls.IN_BATCHES_IF_OFFERED)
        player.check_fit(game, learner)
        if seats is not None and len(seats) > 1:
            others = [(seats[0] + place) % game.seats for place in range(1, game.seats)]
            rival = opponent[-1] if isinstance(opponent, list | tuple) else opponent
            opponent = [self.agent if seat in seats else rival for seat in others]
        setup = replace(self.setup, seat=learner, opponent=opponent)
        # A second deal for one agent alone would no longer be the same deals for all.
        batch = Batch(setup, count, Calls.IN_BATCHES_IF_OFFERED, self.step_limit, redeals=False)
        if self.keeps_games:
            batch.make_room_in_logs()
        return player, batch

    def play(self, seeds: range) -> Outcome:
        outcomes = [self._play_side(seats, seeds) for seats in self.sides]
        values = {
            name: np.stack([outcome.values[name] for outcome in outcomes], axis=1)
            for name in outcomes[0].values
        }
        return Outcome(values, [game for outcome in outcomes for game in outcome.games])

    def _play_side(self, seats: tuple[int, ...] | None, seeds: range) -> Outcome:
        player, batch = self.seat_players(seats, len(seeds))
        batch.reset(seeds=seeds)
        player.start_shared(seeds[0])
        for row, seed in enumerate(seeds):
            player.start_table(row, seed)
        values = _play_out(player, batch)
        learners = batch.tables["learner"].tolist()
        if figures := kit_for(batch.game).figures:
            states = batch.states().view(np.recarray)
            for seat in set(learners):
                for name, each in figures(states, seat).items():
                    values[name] = np.where(np.equal(learners, seat), each, values.get(name, 0.0))
        forfeits = (values["illegal"] > 0) & (self.setup.on_illegal == "lose")
        games = [
            PlayedGame(
                seed,
                seats or (learners[row],),
                batch.deck(row),
                batch.history(row),
                bool(forfeits[row]),
            )
            for row, seed in enumerate(seeds if self.keeps_games else ())
        ]
        return Outcome(values, games)


def _play_out(player: Player, batch: Batch) -> dict[str, np.ndarray]:
    tables, states = batch.tables, batch.states()
    own = (np.arange(len(tables)), tables["learner"])
    reward, illegal = states["rewards"][own].astype(np.float64), tables["illegal"].copy()
    actions = np.zeros(len(tables), np.int64)
    while len(rows := batch.unfinished()):
        actions[rows] = player.choose(rows, *batch.show(rows))
        batch.check(actions)
        if batch.logs.size:
            batch.make_room_in_logs()
        batch.advance(actions)
        reward += states["rewards"][own]
        illegal |= tables["illegal"]
    nobody_won = ~states["won"].any(axis=1)
    values = {
        "reward": reward,
        "win": states["won"][own],
        "draw": states["over"] & nobody_won & (reward == 0) & (batch.game.seats > 1),
        "unfinished": ~states["over"],
        "illegal": illegal,
        "moves": tables["steps"][own],
    }
    return {name: each.astype(np.float64) for name, each in values.items()}
