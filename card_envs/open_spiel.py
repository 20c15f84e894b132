"""Any of our games as an OpenSpiel game, and OpenSpiel's policies and bots as our agents."""

import contextlib
import math
import re
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from card_envs.core.checks import BadInput, Misfit, check_known
from card_envs.core.decks import Deck
from card_envs.core.game import Game
from card_envs.core.log import half_move_in
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.engine.binding import deck_may_replay, step_for
from card_envs.engine.game_tree import BYTE_VALUES, SEED_BYTES, Node
from card_envs.engine.playouts import STEPS_WITHOUT_A_LIMIT
from card_envs.engine.sequence_form import NotExact
from card_envs.engine.step_limit import NO_LIMIT, read_step_limit
from card_envs.players.turns import Turn, move_at, node_of
from card_envs.registry import find_unwrapped, setup_for

_TRIAL_GAMES = 256
_UNBOUNDED = 1e9  # OpenSpiel needs finite bounds
_LIMIT = "max_episode_steps"
_Type = pyspiel.GameType
_CLASSES: dict[type[Game], Any] = {}


def make(env_id: str, options: dict[str, Any]) -> "CardGame":
    check_known("option", options, [*asdict(setup_for(env_id).game), _LIMIT])
    options = dict(options)
    limit = options.pop(_LIMIT, find_unwrapped(env_id).step_limit)
    return _game_for(setup_for(env_id, options).game, read_step_limit(limit))


def _game_for(game: Game, step_limit: int) -> "CardGame":
    parameters = asdict(game) | {_LIMIT: -1 if step_limit == NO_LIMIT else step_limit}
    if type(game) not in _CLASSES:  # OpenSpiel stores a game as its name and parameters
        name = "card_envs_" + re.sub(r"\W", "_", game.name.lower())
        kind = _CLASSES[type(game)] = type(
            name, (CardGame,), {"ours": type(game), "usual": parameters}
        )
        pyspiel.register_game(kind().get_type(), kind)
    return _CLASSES[type(game)](parameters)


@lru_cache(64)
def _pays(game: Game, step_limit: int | None) -> tuple[bool, bool]:
    """Whether its rewards have a sum of zero, and whether all come at the end, in random games."""
    limit = step_limit or STEPS_WITHOUT_A_LIMIT
    batch = Batch(Setup(game, 0, None, "lose"), _TRIAL_GAMES, limit, redeals=False)
    batch.reset(seeds=range(_TRIAL_GAMES))
    rng, states = np.random.default_rng(0), batch.states()
    totals, only_at_end = states["rewards"].astype(float), True
    while len(batch.unfinished()):
        masks = batch.report().masks
        batch.advance((masks * rng.random(masks.shape, np.float32) + masks).argmax(axis=1))
        totals += states["rewards"]
        only_at_end &= not states["rewards"][~states["over"]].any()
    return game.seats > 1 and np.allclose(totals.sum(axis=1), 0, atol=1e-5), only_at_end


class CardGame(pyspiel.Game):
    """The parameters are the game's options, and `max_episode_steps`, at which a game ends."""

    ours: type[Game]
    usual: dict[str, Any]

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = self.usual | (parameters or {})
        options = dict(parameters)
        steps = read_step_limit(options.pop(_LIMIT))
        game, limit = self.ours(**options), None if steps == NO_LIMIT else steps
        (is_zero_sum, pays_at_end), (low, high) = _pays(game, limit), game.reward_range
        game_type = _Type(
            short_name=type(self).__name__,
            long_name=game.name,
            dynamics=_Type.Dynamics.SEQUENTIAL,
            chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
            information=_Type.Information.IMPERFECT_INFORMATION,
            utility=_Type.Utility.ZERO_SUM if is_zero_sum else _Type.Utility.GENERAL_SUM,
            reward_model=_Type.RewardModel.TERMINAL if pays_at_end else _Type.RewardModel.REWARDS,
            max_num_players=game.seats,
            min_num_players=game.seats,
            provides_information_state_string=True,
            provides_information_state_tensor=False,
            provides_observation_string=True,
            provides_observation_tensor=True,
            parameter_specification=self.usual,
        )
        info = pyspiel.GameInfo(
            num_distinct_actions=game.actions,
            max_chance_outcomes=BYTE_VALUES
            if step_for(game).game.USES_CHANCE
            else max(game.cards) + 1,
            num_players=game.seats,
            min_utility=low if math.isfinite(low) else -_UNBOUNDED,
            max_utility=high if math.isfinite(high) else _UNBOUNDED,
            utility_sum=0.0 if is_zero_sum else None,
            max_game_length=min(game.seats * (limit or STEPS_WITHOUT_A_LIMIT), 2**30),
        )
        super().__init__(game_type, info, parameters)
        self.root = Node.root(game, limit)

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(self.root.game.cards) + SEED_BYTES

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        is_usual = not kind or (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if parameters or not is_usual:
            raise BadInput("these games have only a seat's own observation and information state")
        return _Observer(self.root.game, bool(kind and kind.perfect_recall))

    def __reduce__(self) -> tuple[Any, ...]:
        return _game_for, (self.root.game, self.root.step_limit or NO_LIMIT)


class CardState(pyspiel.State):
    def __init__(self, game: CardGame) -> None:
        super().__init__(game)
        self.node, self.returns_before = game.root, [0.0] * game.num_players()

    def current_player(self) -> int:
        if self.node.is_chance:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.node.is_terminal else int(self.node.state.seat)

    def is_terminal(self) -> bool:
        return self.node.is_terminal

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chance_outcomes()

    def returns(self) -> list[float]:
        return self.node.state.rewards.tolist()

    def rewards(self) -> list[float]:
        return np.subtract(self.returns(), self.returns_before).tolist()

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions

    def _apply_action(self, action: int) -> None:
        before = self.returns_before if self.node.is_chance else self.returns()
        self.node, self.returns_before = self.node.child(int(action)), before

    def _action_to_string(self, player: int, action: int) -> str:
        node = self.node
        if player == pyspiel.PlayerId.CHANCE:
            is_card = len(node.chosen) < len(node.game.cards)
            return node.game.card_names[action] if is_card else f"seed byte {action}"
        begun = half_move_in(node.log, node.game)
        return node.game.move_text([*begun, action]) or f"action {action}"

    def __str__(self) -> str:
        node = self.node
        table = node.game.text(node.state, None, "en") if node.has_begun else ""
        return f"{table}\nchosen by chance: {list(node.chosen)}" if node.is_chance else table

    def resample_from_infostate(self, player: int, sampler: Any) -> "CardState":
        if player != self.current_player():
            raise BadInput("only the seat to act can have the hidden cards dealt anew")
        return state_like(self.get_game(), self.node, int(sampler() * 2**53))


def state_like(game: CardGame, node: Node, seed: int) -> CardState:
    """A state with the same information for the seat to act, and the hidden cards dealt anew.

    It has a whole history if the cards, as they then lie in the deck, lead to it.
    """
    state, world = CardState(game), node.resampled(seed)
    seats, seat = range(node.game.seats), int(node.state.seat)
    if deck_may_replay(node.game, np.array(world.log, int)):
        with contextlib.suppress(ValueError):  # the deck does not allow the game's actions
            end, choices = game.root.replayed(Deck(world.state.deck.tolist()), world.log)
            looks_alike = all((end.observation(n) == world.observation(n)).all() for n in seats)
            if looks_alike and end.recalled[seat] == node.recalled[seat]:
                for choice in choices:
                    state.apply_action(choice)
                return state
    state.node = world
    state.returns_before = state.returns()
    return state


class _Observer:
    def __init__(self, game: Game, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = None if perfect_recall else np.zeros(game.layout.size, np.float32)
        self.dict = {} if self.tensor is None else {"observation": self.tensor}

    def set_from(self, state: CardState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.node.observation(player)

    def string_from(self, state: CardState, player: int) -> str:
        node = state.node
        if self._perfect_recall:
            return node.information_state(player)
        return node.game.text(node.state, player, "en") if node.has_begun else ""


class OpenSpielAgent:
    """A policy or a bot, which is shown a state with the hidden cards dealt anew.

    A policy's actions are sampled from its probabilities.
    """

    def __init__(self, player: Any) -> None:
        self.player, self.name, self.rng = player, type(player).__name__, np.random.default_rng()
        self._game = getattr(player, "game", None)

    def reset(self, seed: int | None = None) -> None:
        self.rng = self.rng if seed is None else np.random.default_rng(seed)

    def check_fit(self, game: Game, seat: int | None) -> None:
        own = getattr(self._game, "root", None)
        if self._game is not None and (own is None or own.game != game):
            raise Misfit(
                f"this policy is for {self._game}, not for make_open_spiel's {game.variant}"
            )

    def choose_move(self, turn: Turn) -> str:
        return move_at(node_of(turn), self._action)

    def _state(self, node: Node, seed: int) -> CardState:
        game = self._game or _game_for(node.game, node.step_limit or NO_LIMIT)
        return state_like(game, node, seed)

    def _action(self, node: Node) -> int:
        seed = int(self.rng.integers(2**53))
        # Their `step` crashes in any game that is written in Python.
        if isinstance(self.player, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
            return int(self.player.step_with_policy(self._state(node, seed))[1])
        if isinstance(self.player, pyspiel.Bot):
            return int(self.player.step(self._state(node, seed)))
        return int(self.rng.choice(node.game.actions, p=self.policy_at_node(node, seed)))

    def policy_at_node(self, node: Node, seed: int) -> np.ndarray:
        if isinstance(self.player, pyspiel.Bot):
            raise NotExact("a bot does not tell the probabilities of its actions")
        weights = np.zeros(node.game.actions)
        for action, chance in self.player.action_probabilities(self._state(node, seed)).items():
            weights[action] = chance
        return weights / weights.sum()
