"""Plays some deals. The outcome depends on the match and those deals alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from card_agents.kit import kit_for
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.engine.players import Calls, Player, are_legal

_MOST_IGNORED = 1000  # steps, where an id has no limit and illegal actions change nothing


class Deals(NamedTuple):
    seeds: range
    decks: list[list[int]] | None
    """Given ones, in place of the seeds' own."""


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
    """Each is deals × sides. `seat` is the first that the agent held."""
    games: list[PlayedGame]


@dataclass(frozen=True)
class Match:
    agent: Any
    setup: Setup
    sides: tuple[tuple[int, ...] | None, ...]
    """The agent's seats in each playing of a deal. None is one seat, drawn."""
    step_limit: int | None
    keeps_games: bool = False
    rival_forfeits: bool = False
    """Whether the opponent's illegal action loses the game too. Otherwise it raises."""

    def seat_players(self, seats: tuple[int, ...] | None, count: int) -> tuple[Player, Batch]:
        """The agent in the first of `seats`, at tables where it holds the others too."""
        game, opponent = self.setup.game, self.setup.opponent
        learner = None if seats is None else seats[0]
        player = Player(self.agent, 0, Calls.IN_BATCHES_IF_OFFERED)
        player.check_fit(game, learner)
        own_places = [(seat - seats[0]) % game.seats for seat in seats] if seats else []
        if seats is not None and len(seats) > 1:
            others = [(seats[0] + place) % game.seats for place in range(1, game.seats)]
            rival = opponent[-1] if isinstance(opponent, list | tuple) else opponent
            opponent = [self.agent if seat in seats else rival for seat in others]
        setup = replace(self.setup, seat=learner, opponent=opponent)
        limit = self.step_limit or (_MOST_IGNORED if setup.on_illegal == "ignore" else None)
        # A second deal for one agent alone would no longer be the same deals for all.
        batch = Batch(setup, count, Calls.IN_BATCHES_IF_OFFERED, limit, redeals=False)
        if setup.on_illegal != "raise":
            batch.forfeiting_places = range(game.seats) if self.rival_forfeits else own_places
        if self.keeps_games or player.reads_history:
            batch.make_room_in_logs()
        return player, batch

    def play(self, deals: Deals, count: Callable[[int], None] = lambda games: None) -> Outcome:
        """`count` is told of games as they end."""
        outcomes = [self._play_side(seats, deals, count) for seats in self.sides]
        values = {
            name: np.stack([outcome.values[name] for outcome in outcomes], axis=1)
            for name in outcomes[0].values
        }
        return Outcome(values, [game for outcome in outcomes for game in outcome.games])

    def _play_side(
        self, seats: tuple[int, ...] | None, deals: Deals, count: Callable[[int], None]
    ) -> Outcome:
        seeds = deals.seeds
        player, batch = self.seat_players(seats, len(seeds))
        batch.reset(seeds=seeds, decks=deals.decks)
        player.start_shared(seeds[0])
        for row, seed in enumerate(seeds):
            player.start_table(row, seed)
        values = _play_out(player, batch, self.setup.on_illegal == "raise", count)
        offenders, learners = batch.offenders(), batch.learners().tolist()
        of_learner = offenders[np.arange(len(seeds)), learners]
        offended = offenders[:, seats].any(axis=1) if seats else of_learner
        values["illegal"] = np.asarray(offended, np.float64)
        if figures := kit_for(batch.game).figures:
            states = batch.states().view(np.recarray)
            for seat in set(learners):
                for name, each in figures(states, seat).items():
                    values[name] = np.where(np.equal(learners, seat), each, values.get(name, 0.0))
        # Only the learner's illegal actions are ever ignored.
        forfeits = offenders.sum(axis=1) > (of_learner & (self.setup.on_illegal == "ignore"))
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


def _play_out(
    player: Player, batch: Batch, strict: bool, count: Callable[[int], None]
) -> dict[str, np.ndarray]:
    states = batch.states()
    own = (np.arange(len(states)), batch.learners())
    reward = states["rewards"][own].astype(np.float64)
    actions, playing = np.zeros(len(states), np.int64), len(states)
    while len(rows := batch.unfinished()):
        count(playing - len(rows))
        playing, (seen, masks) = len(rows), batch.show(rows)
        chosen = actions[rows] = player.choose(rows, seen, masks, batch)
        if strict and len(wrong := np.flatnonzero(~are_legal(chosen, masks))):
            raise ValueError(player.refusal(chosen[wrong[-1]], masks[wrong[-1]]))
        if batch.logs.size:
            batch.make_room_in_logs()
        batch.advance(actions)
        reward += states["rewards"][own]
    count(playing)
    nobody_won = ~states["won"].any(axis=1)
    values = {
        "reward": reward,
        "win": states["won"][own],
        "draw": states["over"] & nobody_won & (reward == 0) & (batch.game.seats > 1),
        "unfinished": ~states["over"],
        "seat": batch.learners(),
        "moves": batch.steps()[own],
    }
    return {name: each.astype(np.float64) for name, each in values.items()}
