"""A game's tree as OpenSpiel's `Game` and `State`."""

import contextlib
import math
import re
import sys
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from card_envs.core.checks import BadInput, check_choice, check_known
from card_envs.core.decks import Deck
from card_envs.core.game import Game
from card_envs.core.log import half_move_in
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.engine.binding import deck_may_replay, step_for
from card_envs.engine.step_limit import NO_LIMIT, STEPS_WITHOUT_A_LIMIT, read_step_limit
from card_envs.registry import find_unwrapped, setup_for
from card_envs.solving.game_tree import BYTE_VALUES, LONGEST_RECALL, SEED_BYTES, Node

from .observers import InformationString, InformationTensor, Observation

_TRIAL_GAMES = 256
_UNBOUNDED = 1e9  # OpenSpiel needs finite bounds
_ROUNDING = 1e-5
_LIMIT, _GENERAL_SUM = "max_episode_steps", "general_sum"
_Type = pyspiel.GameType
_CLASSES: dict[type[Game], Any] = {}


def make(env_id: str, options: dict[str, Any]) -> "CardGame":
    # Policies that were pickled with release 0.2.0 name these two modules.
    sys.modules.setdefault("card_envs.open_spiel", sys.modules[__name__])
    sys.modules.setdefault("card_envs.engine.game_tree", sys.modules[Node.__module__])
    check_known("option", options, [*asdict(setup_for(env_id).game), _LIMIT, _GENERAL_SUM])
    options = dict(options)
    limit = options.pop(_LIMIT, find_unwrapped(env_id).step_limit)
    check_choice(_GENERAL_SUM, general_sum := options.pop(_GENERAL_SUM, False), (False, True))
    return game_for(setup_for(env_id, options).game, read_step_limit(limit), bool(general_sum))


def game_for(game: Game, step_limit: int, general_sum: bool = False) -> "CardGame":
    limit = -1 if step_limit == NO_LIMIT else step_limit
    parameters = asdict(game) | {_LIMIT: limit, _GENERAL_SUM: general_sum}
    if type(game) not in _CLASSES:  # OpenSpiel stores a game as its name and parameters
        name = "card_envs_" + re.sub(r"\W", "_", game.name.lower())
        kind = _CLASSES[type(game)] = type(
            name, (CardGame,), {"ours": type(game), "usual": parameters}
        )
        pyspiel.register_game(kind().get_type(), kind)
    return _CLASSES[type(game)](parameters)


@lru_cache(64)
def _trial(game: Game, step_limit: int | None) -> tuple[bool, bool, int]:
    """Whether random games are zero-sum, whether they pay only at the end, and their length."""
    limit = step_limit or STEPS_WITHOUT_A_LIMIT
    batch = Batch(Setup(game, 0, None, "lose"), _TRIAL_GAMES, limit, redeals=False)
    batch.reset(seeds=range(_TRIAL_GAMES))
    rng, states = np.random.default_rng(0), batch.states()
    totals, only_at_end, actions = states["rewards"].astype(float), True, 0
    while len(batch.unfinished()):
        masks = batch.report().masks
        batch.advance((masks * rng.random(masks.shape, np.float32) + masks).argmax(axis=1))
        totals += states["rewards"]
        actions += 1
        only_at_end &= not states["rewards"][~states["over"]].any()
    is_zero_sum = game.seats > 1 and np.allclose(totals.sum(axis=1), 0, atol=_ROUNDING)
    return is_zero_sum, only_at_end, actions


_game_for = game_for  # as those pickles call it


class CardGame(pyspiel.Game):
    """The parameters are the game's options, `max_episode_steps` and `general_sum`."""

    ours: type[Game]
    usual: dict[str, Any]

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = self.usual | (parameters or {})
        options = dict(parameters)
        steps, general_sum = read_step_limit(options.pop(_LIMIT)), options.pop(_GENERAL_SUM)
        game, limit = self.ours(**options), None if steps == NO_LIMIT else steps
        (is_zero_sum, pays_at_end, actions), (low, high) = _trial(game, limit), game.reward_range
        is_zero_sum = is_zero_sum and not general_sum
        # Rounded up to a power of two, since random games may miss the longest.
        rows = 1 << max(actions - 1, 0).bit_length()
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
            provides_information_state_tensor=rows <= LONGEST_RECALL,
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
        self.root, self._rows, self._general_sum = Node.root(game, limit), rows, general_sum

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(self.root.game.cards) + SEED_BYTES

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Any:
        is_usual = not kind or (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if parameters or not is_usual:
            raise BadInput("these games have only a seat's own observation and information state")
        if not (kind and kind.perfect_recall):
            return Observation(self.root.game)
        if self.get_type().provides_information_state_tensor:
            return InformationTensor(self.root.game, self._rows)
        return InformationString()

    def __reduce__(self) -> tuple[Any, ...]:
        return game_for, (self.root.game, self.root.step_limit or NO_LIMIT, self._general_sum)


class CardState(pyspiel.State):
    start: Node | None = None
    """Where its history begins, if not at the root."""
    refuses_partial_history = False
    """An agent that took such a history for the whole would misplay without a word."""

    def __init__(self, game: CardGame, start: Node | None = None) -> None:
        super().__init__(game)
        self.node, self.start = start or game.root, start
        self.returns_before = self.returns() if start else [0.0] * game.num_players()

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle has only the game's name, which a new process does not know."""
        return _state_after, (self.get_game(), super().history(), self.start)

    def __deepcopy__(self, memo: Any) -> "CardState":
        return self.clone()

    def current_player(self) -> int:
        if self.node.is_chance:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.node.is_terminal else int(self.node.state.seat)

    def is_terminal(self) -> bool:
        return self.node.is_terminal

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chance_outcomes()

    def returns(self) -> list[float]:
        returns = self.node.state.rewards.tolist()
        is_uneven = self.node.is_terminal and abs(sum(returns)) > _ROUNDING * max(1, *returns)
        if is_uneven and self.get_game().utility_sum() is not None:
            raise BadInput(
                f"{self.node.game.name} was zero-sum in {_TRIAL_GAMES} random games, but this one "
                f"pays {returns}; give make_open_spiel {_GENERAL_SUM}=True"
            )
        return returns

    def rewards(self) -> list[float]:
        return np.subtract(self.returns(), self.returns_before).tolist()

    def information_state(self, seat: int) -> str:
        return self.node.information_state(seat)

    def history(self) -> list[int]:
        return self._with_history().history()

    def full_history(self) -> list[Any]:
        return self._with_history().full_history()

    def history_str(self) -> str:
        return self._with_history().history_str()

    def move_number(self) -> int:
        return self._with_history().move_number()

    def _with_history(self) -> Any:
        if self.start and self.refuses_partial_history:
            raise BadInput(
                f"this state of {self.node.game.name} has no history, since no deck leads to it "
                "with the hidden cards dealt anew; information_state_string has the actions"
            )
        return super()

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
    world = node.resampled(seed)
    seats, seat = range(node.game.seats), int(node.state.seat)
    if deck_may_replay(node.game, np.array(world.log, int)):
        with contextlib.suppress(ValueError):  # the deck does not allow the game's actions
            end, choices = game.root.replayed(Deck(world.state.deck.tolist()), world.log)
            looks_alike = all((end.observation(n) == world.observation(n)).all() for n in seats)
            if looks_alike and end.recalled[seat] == node.recalled[seat]:
                return _state_after(game, choices)
    return CardState(game, world)


def _state_after(game: CardGame, choices: list[int], start: Node | None = None) -> CardState:
    state = CardState(game, start)
    for choice in choices:
        state.apply_action(choice)
    return state
