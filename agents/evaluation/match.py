"""Plays a span of deals. The outcome depends on the match and the span alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_envs.core.options import Setup
from card_envs.engine.batch import Tables
from card_envs.engine.opponents import Calls
from card_envs.engine.players import Player
from card_envs.engine.table import MOST_ACTIONS_A_STEP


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

    def seat_players(self, seats: tuple[int, ...] | None, count: int) -> tuple[Player, Tables]:
        """The agent in the first of `seats`, at tables where it holds the others too."""
        game, opponent = self.setup.game, self.setup.opponent
        learner = None if seats is None else seats[0]
        player = Player(self.agent, 0, batched=False)
        player.check_fit(game, learner)
        if seats is not None and len(seats) > 1:
            others = [(seats[0] + place) % game.seats for place in range(1, game.seats)]
            rival = opponent[-1] if isinstance(opponent, list | tuple) else opponent
            opponent = [self.agent if seat in seats else rival for seat in others]
        setup = replace(self.setup, seat=learner, opponent=opponent)
        tables = Tables(setup, count, self.step_limit, Calls.BATCHES_IF_OFFERED)
        # A second deal for one agent alone would no longer be the same deals for all.
        tables.records["redeals"] = False
        if self.keeps_games:
            tables.widen_logs((self.step_limit or 0) * game.seats + MOST_ACTIONS_A_STEP)
        return player, tables

    def play(self, seeds: range) -> Outcome:
        outcomes = [self._play_side(seats, seeds) for seats in self.sides]
        values = {
            name: np.stack([outcome.values[name] for outcome in outcomes], axis=1)
            for name in outcomes[0].values
        }
        return Outcome(values, [game for outcome in outcomes for game in outcome.games])

    def _play_side(self, seats: tuple[int, ...] | None, seeds: range) -> Outcome:
        player, tables = self.seat_players(seats, len(seeds))
        tables.reset(seeds=seeds)
        player.start_shared(seeds[0])
        for row, seed in enumerate(seeds):
            player.start_table(row, seed)
        values = _play_out(player, tables)
        learners = tables.records["learner"].tolist()
        if figures := kit_for(tables.game).figures:
            states = tables.records["state"].view(np.recarray)
            for seat in set(learners):
                for name, each in figures(states, seat).items():
                    values[name] = np.where(np.equal(learners, seat), each, values.get(name, 0.0))
        forfeits = (values["illegal"] > 0) & (self.setup.on_illegal == "lose")
        games = [
            PlayedGame(
                seed,
                seats or (learners[row],),
                tables.deck(row),
                tables.history(row),
                bool(forfeits[row]),
            )
            for row, seed in enumerate(seeds if self.keeps_games else ())
        ]
        return Outcome(values, games)


def _play_out(player: Player, tables: Tables) -> dict[str, np.ndarray]:
    records, states = tables.records, tables.records["state"]
    own = (np.arange(len(records)), records["learner"])
    reward, illegal = states["rewards"][own].astype(np.float64), records["illegal"].copy()
    actions = np.zeros(len(records), np.int64)
    while True:
        rows = np.flatnonzero(~states["over"] & (records["steps"][own] < records["step_limit"]))
        if not len(rows):
            break
        actions[rows] = player.choose(rows, *tables.show(rows))
        tables.check(actions)
        tables.advance(actions)
        reward += states["rewards"][own]
        illegal |= records["illegal"]
    nobody_won = ~states["won"].any(axis=1)
    values = {
        "reward": reward,
        "win": states["won"][own],
        "draw": states["over"] & nobody_won & (reward == 0) & (tables.game.seats > 1),
        "unfinished": ~states["over"],
        "illegal": illegal,
        "moves": records["steps"][own],
    }
    return {name: each.astype(np.float64) for name, each in values.items()}
