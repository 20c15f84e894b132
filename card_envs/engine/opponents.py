"""Who sits in the other seats."""

import copy
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, listed, quoted
from card_envs.core.game import Game

from .players import Calls, Player, illegal_action_text
from .table import AGENT, CALLER, HOUSE, RANDOM


class Lineup:
    """The value of `opponent=`, checked. A place counts the seats after the learner's."""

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
                self.players[place] = _compiled_player(game, entry)
            else:
                self.players[place] = AGENT
                self.agents[place] = player = Player(entry, place, calls)
                player.check_fit(game, None if learner is None else (learner + place) % game.seats)

    def choose(
        self, place: int, rows: np.ndarray, seen: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        actions = self.agents[place].choose(rows, seen, masks)
        legal = masks[np.arange(len(rows)), actions]
        if not legal.all():
            first = legal.argmin()
            raise ValueError(f"an opponent's {illegal_action_text(actions[first], masks[first])}")
        return actions

    def clone(self) -> "Lineup":
        if not self.agents:
            return self
        twin = copy.copy(self)
        twin.agents = {place: player.clone() for place, player in self.agents.items()}
        return twin


def _compiled_player(game: Game, name: str) -> int:
    players = dict(zip(game.compiled_opponents, (RANDOM, HOUSE), strict=False))
    if name not in players:
        raise BadInput(
            f"unknown opponent {quoted(name)}; the choices are {listed(players)}, None for "
            "self-play, or an agent, such as one from card_agents.make(name, env_id)"
        )
    return players[name]
