"""OpenSpiel's policies and bots as our agents.

Those in Python say which game and seats they are for. Those in C++ do not, and are asked.
"""

import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.bots.policy import PolicyBot

from card_envs.core.checks import BadInput, Misfit
from card_envs.core.game import Game
from card_envs.engine.step_limit import NO_LIMIT
from card_envs.seating.turns import Turn, move_at, node_of
from card_envs.solving.game_tree import LONGEST_RECALL, Node
from card_envs.solving.sequence_form import NotExact, sequence_form

from .game import CardGame, CardState, game_for, state_like

_TRIAL_GAMES = 2000
_TURNS_TO_MEET_EACH_SEAT, _TURNS_TO_FIND_AN_ENTRY = 200, 5000


class OpenSpielAgent:
    """A policy or a bot, which is shown a state with the hidden cards dealt anew.

    A policy's actions are sampled from its probabilities.
    """

    def __init__(self, player: Any) -> None:
        self.player, self.name, self.rng = player, type(player).__name__, np.random.default_rng()
        self._is_bot = isinstance(player, pyspiel.Bot)
        self.repeats = getattr(player, "repeats", not self._is_bot)  # we cannot seed a bot
        self._is_opaque = type(player).__module__ == "pyspiel" and (
            not self._is_bot or player.provides_policy()
        )
        """Whether only its probabilities tell what it is for."""
        self._game = _game_of(player)
        self._fits: Game | None = None
        """The last game that it passed `check_fit` for."""
        if isinstance(player, pyspiel.ISMCTSBot):
            raise BadInput(
                "OpenSpiel's C++ ISMCTSBot cannot resample a game that is written in Python; use "
                "the one in open_spiel.python.algorithms.ismcts, or the agent ismcts"
            )
        if self._is_bot and type(player).inform_action is not pyspiel.Bot.inform_action:
            raise BadInput(
                f"{self.name} has an inform_action, but the hidden cards are dealt anew for each "
                "of its turns, so there is no one game to inform it of; read the state in step"
            )

    def reset(self, seed: int | None = None) -> None:
        self.rng = self.rng if seed is None else np.random.default_rng(seed)
        if self._is_bot:
            self.player.restart()

    def check_fit(self, game: Game, seat: int | None) -> None:
        own = getattr(self._game, "root", None)
        if self._game is not None and (own is None or own.game != game):
            raise Misfit(
                f"this policy is for {self._game}, not for make_open_spiel's {game.variant}"
            )
        seats = range(game.seats) if seat is None else [seat]
        for each in seats:
            self._check_seat(each)
        if self._is_opaque:
            theirs = game_for(game, NO_LIMIT)
            for each in seats:
                turns = islice(_random_turns(theirs), _TURNS_TO_MEET_EACH_SEAT)
                if first := next((node for node in turns if node.state.seat == each), None):
                    self._probabilities(CardState(theirs, first))
            if game != self._fits:
                self._check_table(theirs)
        self._fits = game

    def _check_seat(self, seat: int) -> None:
        if (own := _seats_of(self.player)) and seat not in own:
            made_for = " and ".join(map(str, own))
            raise Misfit(f"{self.name} was made for seat {made_for}, and cannot play seat {seat}")

    def _check_table(self, game: CardGame) -> None:
        """A table that plays uniformly wherever it has no entry would answer in any game."""
        for node in islice(_random_turns(game), _TURNS_TO_FIND_AN_ENTRY):
            self._answer(state := _Watched(game, node))
            if not state.fell_back:
                return
        raise Misfit(
            f"{self.name} has no entry for any position in random games of make_open_spiel's "
            f"{game.root.game.variant}, so it is for another game, or has hardly been trained"
        )

    def choose_move(self, turn: Turn) -> str:
        return move_at(node_of(turn), self._action)

    def _state(self, node: Node, seed: int) -> CardState:
        self._check_seat(int(node.state.seat))  # which may be a partner's
        game = self._game or game_for(node.game, node.step_limit or NO_LIMIT)
        state = state_like(game, node, seed)
        state.refuses_partial_history = True
        return state

    def _action(self, node: Node) -> int:
        seed = int(self.rng.integers(2**53))
        if not self._is_bot:
            return int(self.rng.choice(node.game.actions, p=self.policy_at_node(node, seed)))
        state = self._state(node, seed)
        if self._is_opaque:  # its `step` crashes where it has no action
            self._probabilities(state)
        # Its `step` crashes in any game that is written in Python.
        is_search = isinstance(self.player, pyspiel.MCTSBot)
        action = self.player.step_with_policy(state)[1] if is_search else self.player.step(state)
        if action == pyspiel.INVALID_ACTION and node.legal_actions == [0]:
            return 0  # which PolicyBot mistakes for no action
        if not 0 <= action < node.game.actions:
            raise self._no_action(node)
        return int(action)

    def policy_at_node(self, node: Node, seed: int) -> np.ndarray:
        if self._is_bot:
            raise NotExact("a bot does not tell the probabilities of its actions")
        return self._probabilities(self._state(node, seed))

    def _probabilities(self, state: CardState) -> np.ndarray:
        if not (answer := self._answer(state)):
            raise self._no_action(state.node)
        weights = np.zeros(state.node.game.actions)
        weights[[*answer]] = [*answer.values()]
        return weights / weights.sum()

    def _answer(self, state: CardState) -> dict[int, float]:
        """The actions that it may take, with their weights."""
        try:
            if self._is_bot:
                self.player.restart_at(state)
            ask = self.player.get_policy if self._is_bot else self.player.action_probabilities
            answer = {action: weight for action, weight in dict(ask(state)).items() if weight}
        except pyspiel.SpielError:
            if not self._is_opaque:
                raise
            return {}
        node = state.node
        allowed = node.legal_actions if self._is_opaque else range(node.game.actions)
        if strange := answer.keys() - allowed:
            raise Misfit(
                f"{self.name} is not for {node.game.variant}, where its action {min(strange)} "
                f"is illegal at the information state {state.information_state_string()!r}"
            )
        return answer

    def _no_action(self, node: Node) -> Misfit:
        return Misfit(
            f"{self.name} has no action for seat {node.state.seat} of make_open_spiel's "
            f"{node.game.variant}, so it was made for another seat or another game"
        )

    def __getstate__(self) -> dict[str, Any]:
        """OpenSpiel cannot pickle a C++ policy, so it travels as a table where it can."""
        if isinstance(self.player, pyspiel.TabularPolicy):
            return vars(self) | {"player": dict(sorted(self.player.policy_table().items()))}
        if self._fits and self._is_opaque and not self._is_bot:
            with suppress(NotExact):
                return vars(self) | {"player": self._table(game_for(self._fits, NO_LIMIT))}
        return vars(self)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        if isinstance(self.player, dict):
            self.player = pyspiel.TabularPolicy(self.player)

    def _table(self, game: CardGame) -> dict[str, list[tuple[int, float]]]:
        return {
            key: sorted(self._answer(CardState(game, node)).items())
            for each in sequence_form(game.root.game, None).sets
            for key, node in zip(each.numbers, each.nodes, strict=True)
        }


class _Watched(CardState):
    """A C++ table looks a state up, and asks for its legal actions only if it finds no entry."""

    was_looked_up = fell_back = False

    def information_state(self, seat: int) -> str:
        self.was_looked_up = True
        return super().information_state(seat)

    def information_state_string(self, player: int | None = None) -> str:
        """Only Python calls this, and may ask for both in any case."""
        return super().information_state(self.current_player() if player is None else player)

    def _legal_actions(self, player: int) -> list[int]:
        self.fell_back = self.was_looked_up
        return super()._legal_actions(player)


def _game_of(player: Any) -> Any:
    holder = player._policy if isinstance(player, PolicyBot) else player
    games = (getattr(holder, name, None) for name in ("game", "_game"))
    return next((game for game in games if isinstance(game, pyspiel.Game)), None)


def _seats_of(player: Any) -> list[int]:
    """Empty if it does not say."""
    seat = getattr(player, "player_id", getattr(player, "_player_id", None))
    seat = seat() if callable(seat) else seat
    if isinstance(seat, int | np.integer):
        return [int(seat)]
    seats = getattr(player, "player_ids", None)
    return [] if seats is None else list(seats)


def _random_turns(game: CardGame) -> Iterator[Node]:
    rng = random.Random(0)
    for _ in range(_TRIAL_GAMES):
        node = game.root
        while not node.is_terminal and len(node.log) < LONGEST_RECALL:
            if not node.is_chance:
                yield node
            node = node.child(rng.choice(node.choices))
