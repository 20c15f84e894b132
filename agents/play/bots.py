"""Agents as players of whole moves."""

import contextlib

from card_agents.kit import kit_for
from card_agents.kit.bout import FORFEIT, Bout
from card_agents.players.catalog import agent_named, built_in
from card_agents.players.catalog.entrants import Entrant
from card_agents.players.guest import seat_agent
from card_agents.players.wrapped import under_wrappers
from card_envs.core.checks import BadInput, Misfit
from card_envs.core.game import Game
from card_envs.seating.player import NO_MOVE, forfeits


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
