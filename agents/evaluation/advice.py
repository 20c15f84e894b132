"""Advice on a position: the value of each move, for the seat that is to act."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from card_agents.kit import kit_for
from card_agents.kit.advice import Advice, TooLarge, beside_own_move, ranked
from card_agents.players.catalog import agent_named, built_in
from card_agents.players.catalog.entrants import label_of, name_of
from card_agents.players.training_env import check_training_env
from card_agents.players.wrapped import Wrapped, under_wrappers
from card_envs.core.checks import BadInput, Misfit, listed
from card_envs.core.game import Game
from card_envs.core.log import moves_in
from card_envs.core.options import Setup
from card_envs.core.positions import as_read, read_position
from card_envs.engine.batch import Batch
from card_envs.registry import find, setup_for
from card_envs.seating.models import as_agent
from card_envs.seating.opponents import one_for_each_place, with_agents
from card_envs.seating.player import Player, forfeits
from card_envs.seating.playouts import play_out
from card_envs.seating.turns import Turn, actions_by_move, turn_at

_WORLDS = 200  # the determinizations in which an agent plays on after each move


class CannotValue(BadInput):
    """No agent at hand can value the moves on these terms."""


def advise(
    env_id: str, position: Any, *, agent: Any = None, env_options: dict[str, Any] | None = None
) -> Advice:
    """Each move as (move, value), best first. A value is the expected reward from here on.

    `position` is a `Turn`, or a dict in the game's form. `agent` is an agent or its name, which
    estimates the values. Without one they are exact where they can be, which the result's `exact`
    tells, and else the estimates of the game's best agent.
    """
    options = dict(env_options or {})
    if isinstance(position, Turn) and type(position.world.game) is type(setup_for(env_id).game):
        options = asdict(position.world.game) | options
    adviser = Adviser(env_id, options, agent)
    if isinstance(position, Turn):
        read_position(position, adviser.game)  # checks that it fits
        return adviser.advice(position)
    game = adviser.game
    if solved := kit_for(game).advice_without_a_table(game, position, adviser.is_usual):
        return solved
    advice = adviser.advice(_turn_at(env_id, game, position))
    advice.position = as_read(position, game)
    return advice


def _turn_at(env_id: str, game: Game, written: Any) -> Turn:
    position = read_position(written, game)
    if position.state.seat != position.seat:
        latest = [move for _, move in moves_in(position.log, game, None)[-3:]]
        raise BadInput(
            f"position: {f'after {listed(latest)}, ' if latest else ''}"
            f"seat {position.state.seat} is to act, and not seat {position.seat}; "
            "give all moves up to that seat's turn"
        )
    batch = Batch(Setup(game, position.seat, None, "lose"), 1, find(env_id).step_limit)
    batch.keep_logs()
    batch.reset(position=position)
    return turn_at(batch, 0)


class Adviser:
    """For any number of turns of one game. An `opponent` among the options plays the others."""

    def __init__(self, env_id: str, options: dict[str, Any], agent: Any = None) -> None:
        self.game = game = setup_for(env_id, options).game
        self._opponent = with_agents(game, options.get("opponent"))
        if isinstance(agent, str | os.PathLike):
            agent = agent_named(agent, game)
        self._agent = None if agent is None else as_agent(agent)
        self._others = one_for_each_place(game, self._opponent)
        if any(map(forfeits, [self._agent, *self._others])):
            raise BadInput(
                "advice plays hundreds of games for each move, too many for a chat model"
            )
        if agent is not None:
            if isinstance(under_wrappers(self._agent, env_id, game), Wrapped):
                raise BadInput(f"advice cannot use the wrappers of {env_id}; name the id without")
            check_training_env(self._agent, "advice cannot use them")
        self.is_usual = agent is None and self._opponent is None
        self._made: dict[str, Any] = {}

    def _agent_named(self, name: str) -> Any:
        if name not in self._made:
            self._made[name] = agent_named(name, self.game)
        return self._made[name]

    def usual_player(self, seat: int | None) -> str:
        """The best of those that are quick."""
        names = filter(built_in(self.game).__contains__, ["trained", "greedy"])
        fitting = (name for name in names if self._fits(self._agent_named(name), seat))
        return next(fitting, self.game.compiled_opponents[-1])

    def exact(self, turn: Turn) -> Advice | None:
        return kit_for(self.game).exact_advice(turn, self._agent, self._opponent)

    def advice(self, turn: Turn, one_of_many: bool = False) -> Advice:
        """For `one_of_many`, a position that is too large to solve is estimated instead, and no
        opponent is asked that would need minutes for its playouts."""
        for place, player in enumerate([self._agent, *self._others]):
            if player is not None and not isinstance(player, str):
                Player(player).check_fit(self.game, (turn.seat + place) % self.game.seats)
        with contextlib.suppress(*[TooLarge] * one_of_many):
            if exact := self.exact(turn):
                return exact
        if one_of_many and not all(map(_is_quick, self._others)):
            raise CannotValue(f"{name_of(self._opponent)} is too slow for playouts")
        for agent in self._best_agents(turn.seat) if self._agent is None else [self._agent]:
            if (values := self._estimates(agent, turn)) is not None:
                advice = ranked(turn.legal_moves, values, name_of(agent))
                return _own_move_first(advice, agent, turn)
        raise CannotValue(
            f"{name_of(agent)} cannot value this position"
            + (" against a given opponent" if self._opponent else " or these options")
            + "; name another agent, or none"
        )

    def _best_agents(self, seat: int) -> Iterator[Any]:
        known = [*built_in(self.game), "ismcts"]
        general = ["trained", "ismcts"] if self._opponent else ["ismcts", "trained"]
        names = [*kit_for(self.game).best, *general, self.game.compiled_opponents[-1]]
        agents = map(self._agent_named, filter(known.__contains__, names))
        return (each for each in agents if self._fits(each, seat))

    def _fits(self, agent: Any, seat: int | None) -> bool:
        with contextlib.suppress(Misfit):
            Player(agent).check_fit(self.game, seat)
            return True
        return False

    def _estimates(self, agent: Any, turn: Turn) -> np.ndarray | None:
        """A search has its own. Any other agent plays on after each move."""
        if hasattr(agent, "move_values"):
            agent.reset(seed=0)
            fits = all(_expects(agent, other) for other in self._others)
            return agent.move_values(turn) if fits else None
        others = agent if self._fits(agent, None) else self.game.compiled_opponents[-1]
        moves = actions_by_move(turn)
        rewards = play_out(turn.world, 0, _WORLDS, agent, self._opponent or others, moves)
        by_move = rewards[:, turn.seat].reshape(len(moves), _WORLDS).astype(np.float64)
        own = turn.legal_moves.index(_move_of(agent, turn))
        return beside_own_move(by_move, own, np.full(_WORLDS, 1 / _WORLDS), 1 / _WORLDS)


def _expects(search: Any, other: Any) -> bool:
    """Whether the other seats play so in its estimates. With random rollouts, they search too."""
    rollouts = getattr(search, "rollouts", "random")
    return rollouts != "random" and label_of(rollouts).full == label_of(other).full


def _is_quick(player: Any) -> bool:
    return isinstance(player, str) or Player(player).gets_batches


def _own_move_first(advice: Advice, agent: Any, turn: Turn) -> Advice:
    """Among the best moves. A move that loses nothing may still lead nowhere, again and again."""
    if len(advice) > 1 and advice[1].value == advice[0].value:
        own = agent.advised_move(turn) if hasattr(agent, "advised_move") else _move_of(agent, turn)
        advice.sort(key=lambda each: (-each.value, each.move != own))
    return advice


def _move_of(agent: Any, turn: Turn) -> str:
    world, player, moves = turn.sample(0), Player(agent), actions_by_move(turn)
    player.reset({0: 0})
    rows = np.arange(len(moves))
    for actions in moves.T:
        if len(rows) > 1:
            world.step(action := int(player.act(world.batch)[0]))
            rows = rows[actions[rows] == action]
    return turn.legal_moves[rows[0]]
