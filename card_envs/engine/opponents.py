"""Who sits in the other seats."""

import copy
import os
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .models import as_agent
from .players import Calls, Player, are_legal
from .table import AGENT, CALLER, HOUSE, NO_MOVE, RANDOM
from .wrapping import Wrapped

if TYPE_CHECKING:
    from .batch import Batch


class Lineup:
    """`opponent=` after `with_agents`, checked. A place counts the seats after the learner's."""

    def __init__(self, game: Game, opponent: Any, learner: int | None, calls: Calls) -> None:
        self.players = [CALLER] * game.seats
        self.agents: dict[int, Player] = {}
        if opponent is None:
            return
        others = game.seats - 1
        entries = opponent if isinstance(opponent, list | tuple) else [opponent] * others
        if len(entries) != others:
            raise BadInput(
                f"a list of opponents for {game.name} needs {others}, one for each other seat, "
                f"not {len(entries)}"
            )
        for place, entry in enumerate(entries, start=1):
            if isinstance(entry, str):
                self.players[place] = (RANDOM, HOUSE)[game.compiled_opponents.index(entry)]
            else:
                self.players[place] = AGENT
                self.agents[place] = player = Player(entry, place, calls)
                player.check_fit(game, None if learner is None else (learner + place) % game.seats)

    def choose(self, place: int, batch: "Batch", rows: np.ndarray) -> np.ndarray:
        player, (seen, masks) = self.agents[place], batch.show(rows)
        actions = player.choose(rows, seen, masks, batch)
        legal = are_legal(actions, masks)
        if not legal.all() and place not in batch.forfeiting_places:
            last = np.flatnonzero(~legal)[-1]
            raise ValueError(f"an opponent's {player.refusal(actions[last], masks[last])}")
        return np.where(legal, actions, NO_MOVE)

    def clone(self) -> "Lineup":
        if not self.agents:
            return self
        twin = copy.copy(self)
        twin.agents = {place: player.clone() for place, player in self.agents.items()}
        return twin


def with_agents(game: Game, opponent: Any) -> Any:
    """`opponent=` with an agent for all but the names that the engine plays itself."""
    if isinstance(opponent, list | tuple):
        return [with_agents(game, each) for each in opponent]
    if opponent is None or (isinstance(opponent, str) and opponent in game.compiled_opponents):
        return opponent
    if isinstance(opponent, str | os.PathLike):
        try:
            # The agents' package is loaded only for a name that is theirs to know.
            return resolve_name("card_agents.catalog:agent_named")(opponent, game)
        except BadInput as error:
            raise type(error)(f"opponent: {error}") from None
    return opponent if isinstance(opponent, Wrapped) else as_agent(opponent)


class SpecWithoutModels:
    """An env's `spec` keeps its arguments, and is copied with it. A model might not copy."""

    _spec: Any = None

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: Any) -> None:
        if spec is not None and "opponent" in spec.kwargs:
            spec.kwargs = spec.kwargs | {"opponent": _without_models(spec.kwargs["opponent"])}
        self._spec = spec


def _without_models(opponent: Any) -> Any:
    if isinstance(opponent, list | tuple):
        return type(opponent)(map(_without_models, opponent))
    return as_agent(opponent) if hasattr(opponent, "predict") else opponent
