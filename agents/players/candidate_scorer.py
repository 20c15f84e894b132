"""A policy that scores each legal move: by our actor in NumPy, or by a user's torch module.

Either is a function of `(positions, moves, games)`, where `games` has each move's row in
`positions`. A module with `history = N` also gets `history=`, made of the latest N actions.
"""

import copy
from abc import abstractmethod
from numbers import Number
from typing import Any, ClassVar, Self

import numpy as np

from card_envs.core.checks import BadInput, check_whole
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.engine.logs import LONGEST_HISTORY

from .own_network import MakeNetwork, Replica, check_scores, new_module, try_out
from .policy import Policy, Weights

_WANTED = (
    "is called as module(positions, moves, games), with history= too if it has history = N, "
    "and must return a logit for each row of moves, as one tensor"
)


class CandidateScorer(Policy):
    """The static methods serve training too, and so take arrays or tensors."""

    longest_move: ClassVar[int] = 1
    """The most actions that one move takes."""
    _histories: np.ndarray

    def __init__(
        self,
        game: Game,
        weights: Weights,
        seed: int | None = None,
        deterministic: bool = True,
        network: Any = None,
    ) -> None:
        super().__init__(game, weights, seed, deterministic)
        self.own: Replica | None = None
        if network is not None:  # whose buffers need not be floats
            self.weights, self.own = weights, Replica(network, weights)
        self._length = history_length(network)
        # In the middle of a move, the module is shown the history from before that move.
        self.history = self._length and self._length + self.longest_move - 1

    @staticmethod
    def legal_moves(observations: Any, masks: Any) -> Any:
        """In the form that `features` takes."""
        return masks

    @staticmethod
    @abstractmethod
    def features(observations: Any, moves: Any) -> tuple[Any, ...]:
        """The network's `positions`, `moves` and `games`."""

    @staticmethod
    def history_features(history: Any) -> Any:
        return history

    def actions_begun(self, observations: np.ndarray, histories: np.ndarray) -> np.ndarray:
        """How many of each game's latest actions are of a move that is still being chosen."""
        return np.zeros(len(histories), int)

    def own_scores(self, rows: np.ndarray, observations: np.ndarray, moves: Any) -> np.ndarray:
        """For `logits`: the user's module's scores of the `moves` in these rows of its batch."""
        assert self.own
        if not len(rows):
            return np.zeros(0)
        import torch

        inputs = [*self.features(observations[rows], moves)]
        if self.history:
            histories = self._histories[rows]
            ends = self.history - self.actions_begun(observations[rows], histories)
            window = (ends[:, None] + np.arange(-self._length, 0))[..., None]
            inputs.append(self.history_features(np.take_along_axis(histories, window, 1)))
        with torch.no_grad():
            scores = score_moves(self.own.holding(self.weights), *map(torch.from_numpy, inputs))
        if scores.isnan().any():
            raise BadInput(f"the network of {self.name} gives scores that are NaN")
        return scores.float().nan_to_num().numpy()

    def act(self, observation: Any, action_mask: Any, history: Any = None) -> Any:
        return Policy.act(self._shown(history, observation), observation, action_mask)

    def action_probabilities(
        self, observation: Any, action_mask: Any, history: Any = None
    ) -> np.ndarray:
        shown = self._shown(history, observation)
        return Policy.action_probabilities(shown, observation, action_mask)

    def _shown(self, history: Any, observation: Any) -> Self:
        """A copy that holds the history for one call, so that the agent itself keeps nothing."""
        if not self.history:
            return self
        if np.shape(history) != (*np.shape(observation)[:-1], self.history, 2):
            raise ValueError(
                f"this agent needs history=env.unwrapped.action_history({self.history}) too"
            )
        twin = copy.copy(self)
        twin._histories = np.reshape(history, (-1, self.history, 2))
        return twin

    @classmethod
    def sample_inputs(cls, game: Game, length: int = 0) -> list[Any]:
        """The arguments of `score_moves` at the start of three games."""
        import torch

        batch = Batch(Setup(game, 0, None, "lose"), 3)
        batch.reset(seeds=range(3))
        observations, masks = batch.report()[:2]
        inputs = [*cls.features(observations, cls.legal_moves(observations, masks))]
        inputs += [cls.history_features(np.full((3, length, 2), -1))] if length else []
        return [*map(torch.from_numpy, inputs)]

    @classmethod
    def build_network(cls, make: MakeNetwork, game: Game, is_new: bool = False) -> Any:
        """The module that `make` gives for these features, checked."""
        positions, moves, games = cls.sample_inputs(game)
        module = new_module(make, position_size=positions.shape[1], move_size=moves.shape[1])
        inputs = cls.sample_inputs(game, history_length(module))
        try_out(module, lambda: score_moves(module, *inputs), games, _WANTED, is_new)
        return module


def history_length(module: Any) -> int:
    """An attribute of that name may also be one of the module's layers."""
    length = getattr(module, "history", 0)
    if not isinstance(length, Number | str):
        return 0
    return check_whole("a network's `history`", length, 0, LONGEST_HISTORY // 2)


def score_moves(module: Any, positions: Any, moves: Any, games: Any, history: Any = None) -> Any:
    """The one way in which such a module is called, in training and in play."""
    more = {} if history is None else {"history": history.to(positions.dtype)}
    scores = module(positions, moves, games, **more)
    check_scores(scores, _WANTED, (len(games),), (len(games), 1))
    return scores.flatten()
