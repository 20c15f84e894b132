"""Who sits where, and the agents that play whole moves there."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from card_agents.kit import kit_for
from card_agents.kit.bout import FORFEIT, Bout
from card_agents.players.catalog import agent_named, built_in, entrant_named
from card_agents.players.catalog.entrants import Entrant
from card_agents.players.guest import seat_agent
from card_agents.players.wrapped import under_wrappers
from card_agents.storage.record import Players, Record
from card_envs.core.checks import BadInput, Misfit, quoted
from card_envs.core.game import Game, side_of
from card_envs.core.positions import read_position
from card_envs.registry import bare_id, setup_for
from card_envs.seating.opponents import one_for_each_place
from card_envs.seating.player import NO_MOVE, forfeits

_SOLVER = "solver"


class Bot:
    """An agent in one seat. It is shown what that seat may see, and nothing else."""

    def __init__(self, entrant: Entrant, env_id: str, game: Game, seat: int, place: int) -> None:
        self.name, agent = entrant.label.full, under_wrappers(entrant.agent, env_id, game)
        self._player = seat_agent(agent, game, place, may_offend=forfeits(agent))
        self._player.check_fit(game, seat)
        self._expected: tuple[int, list[str]] | None = None

    def choose(self, bout: Bout, seed: int) -> str:
        """Its move, which is not yet played."""
        own_moves = bout.moves_of(bout.seat)
        # An agent's plan holds only in the game that it was made for, and while it is followed.
        if self._expected != (seed, own_moves):
            self._player.reset({0: seed})
        trial = bout.copy()
        while len(trial.moves) == len(bout.moves):
            if (action := int(self._player.act(trial.batch)[0])) == NO_MOVE:
                return FORFEIT
            trial.step(action)
        move = trial.moves[-1][1]
        self._expected = (seed, [*own_moves, move])
        return move

    def win_chance(self, bout: Bout) -> float | None:
        """After `choose`."""
        estimate = getattr(self._player.agent, "win_chance", None)
        return estimate and estimate(bout.observation, bout.mask)


def best_agent(game: Game, seat: int | None, otherwise: str | None = None) -> str:
    """The first of the game's best agents that can play `seat`; None stands for every seat.

    If none can, it is the one named `otherwise`, or else the house player.
    """
    best = filter(built_in(game).__contains__, kit_for(game).best)
    for name in (*best, otherwise or game.compiled_opponents[-1]):
        with contextlib.suppress(Misfit):
            agent_named(name, game).check_fit(game, seat)
            return name
    raise BadInput(f"none of the best agents of {game.variant} can play seat {seat}")


class Seating:
    """The id's `seat` goes to `own`, an agent or None for a person; `opponent` fills the others.

    `own` holds its partners' seats too, and a person's partner is the best agent. A list of
    opponents names the partners as well.

    `settings` are those of `own`, or of a person's opponents. With a `position`, every game starts
    there, and its seat takes the place of one that the id would draw.
    """

    def __init__(
        self,
        env_id: str,
        options: dict[str, Any],
        own: str | None,
        settings: dict[str, Any],
        position: dict[str, Any] | None = None,
    ) -> None:
        self.env_id, self._own, self._settings = bare_id(env_id), own, settings
        setup = setup_for(env_id, options)
        self.game, self._seat = setup.game, setup.seat
        self._position, self._is_endgame, opponent = position, False, setup.opponent
        if position is not None:
            start = read_position(position, self.game)
            self._seat = start.seat if self._seat is None else self._seat
            hides_nothing = self.game.hidden_cards(start.state, start.seat) == []
            self._is_endgame = hides_nothing and bool(kit_for(self.game).endgame_agent)
            opponent = _SOLVER if self._is_endgame and "opponent" not in options else opponent
        self._opponents = one_for_each_place(self.game, opponent)
        if sum(isinstance(name, str) for name in self._opponents) < self.game.seats - 1:
            raise BadInput(f"an opponent is an agent's name, not {quoted(opponent)}")
        if settings and own is None and not self._opponents:
            raise BadInput(f"settings are for opponents, and {self.game.name} has none")
        self._names_partners = isinstance(opponent, list)
        self.bot = cache(self._new_bot)
        for seat in range(self.game.seats) if self._seat is None else [self._seat]:
            self.players(seat)  # refuses an agent now that would not fit a later game

    def own_seat(self, seed: int) -> int:
        drawn = int(np.random.default_rng(seed).integers(self.game.seats))
        return drawn if self._seat is None else self._seat

    def players(self, own_seat: int) -> Players:
        return tuple(
            None if seat == own_seat and self._own is None else self.bot(own_seat, seat).name
            for seat in range(self.game.seats)
        )

    def deal(self, seed: int, deck: str = "") -> Bout:
        players, options = self.players(self.own_seat(seed)), asdict(self.game)
        if deck:
            return Bout(Record(self.env_id, options, players, deck))
        return Bout(Record(self.env_id, options, players, "", position=self._position, seed=seed))

    def agents_moves(self, bout: Bout, seed: int) -> Iterator[None]:
        """To the game's end or the id's step limit, with a stop after each."""
        seat = self.own_seat(seed)
        while not (bout.over or bout.at_step_limit):
            bout.play(self.bot(seat, bout.seat).choose(bout, seed))
            yield

    def _new_bot(self, own_seat: int, seat: int) -> Bot:
        """In a person's own seat, it gives the hints."""
        game, place = self.game, (seat - own_seat) % self.game.seats
        is_own = place == 0 or (seat in side_of(game, own_seat) and not self._names_partners)
        if not is_own:
            name = self._opponents[place - 1]
        elif self._own is not None:
            name = self._own
        elif place:
            name = best_agent(game, seat)
        else:
            name = _SOLVER if self._is_endgame else best_agent(game, seat, "ismcts")
        settings = self._settings if is_own == (self._own is not None) else {}
        return Bot(
            entrant_named(name, game, None, self.env_id, **settings), self.env_id, game, seat, place
        )
