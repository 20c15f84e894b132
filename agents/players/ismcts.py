"""The agent `ismcts`: information-set Monte Carlo tree search (Cowling and others, 2012).

It needs only the contract, so it plays every game. `card_envs/solving/ismcts.py` has the tree. At
the root, sequential halving (Karnin and others, 2013) shares out the simulations: each round tries
all remaining moves in the same determinizations, and drops the worse half.
"""

import math

import numpy as np

from card_envs.core.checks import check_choice, check_whole
from card_envs.core.game import Game
from card_envs.seating.turns import Turn, actions_by_move
from card_envs.solving.search_tree import SearchTree

from .agent import ForOneGame, MoveAgent

_MOST_SIMULATIONS = 10**6
_ADVICE_FACTOR = 10  # advice values every move, and is worth more simulations than a choice
# How many standard errors of the difference a move must gain to pass the house player's.
_HOUSE_MARGIN = 1.0
_ENOUGH_WORLDS = 1000


def _settled(rewards: np.ndarray) -> np.ndarray:
    """A young tree plays badly, so where determinizations are plenty, the first are left out."""
    return rewards[-max(_ENOUGH_WORLDS, len(rewards) // 4) :]


class IsmctsAgent(ForOneGame, MoveAgent):
    """`rollouts` is "random", or by default the house player's name.

    With the house player, it expects the other seats to play as that player does.
    """

    slow = True

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        simulations: int = 1000,
        rollouts: str | None = None,
    ) -> None:
        super().__init__(game, seed)
        self.name = "ismcts"
        self.simulations = check_whole("simulations", simulations, 1, _MOST_SIMULATIONS)
        self.rollouts = game.compiled_opponents[-1] if rollouts is None else rollouts
        check_choice("rollouts", self.rollouts, game.compiled_opponents)

    def choose_move(self, turn: Turn) -> str:
        if len(turn.legal_moves) == 1:
            return turn.legal_moves[0]
        moves = actions_by_move(turn)
        rows, rewards = np.arange(len(moves)), np.zeros((0, len(moves)))
        tree = self._tree(turn, self.simulations + len(moves))
        house, left = self._house_row(turn, moves), self.simulations
        for rounds_left in range(math.ceil(math.log2(len(moves))), 0, -1):
            worlds = max(left // (rounds_left * len(rows)), 0 if len(rewards) else 1)
            rewards = np.concatenate([rewards, tree.simulate(moves[rows], worlds)])
            left -= worlds * len(rows)
            scores = _settled(rewards).mean(axis=0)
            if house is not None:
                differences = rewards - rewards[:, rows == house]
                scores -= _HOUSE_MARGIN * differences.std(axis=0) / math.sqrt(len(rewards))
                if rounds_left > 1:
                    scores[rows == house] = math.inf
            kept = np.lexsort((rows != house, -scores))[: math.ceil(len(rows) / 2)]
            rows, rewards = rows[kept], rewards[:, kept]
        return turn.legal_moves[rows[0]]

    def move_values(self, turn: Turn) -> np.ndarray:
        moves = actions_by_move(turn)
        worlds = math.ceil(_ADVICE_FACTOR * self.simulations / len(moves))
        return _settled(self._tree(turn, worlds * len(moves)).simulate(moves, worlds)).mean(axis=0)

    def _tree(self, turn: Turn, simulations: int) -> SearchTree:
        return SearchTree(turn.world, simulations, self.rollouts, int(self.rng.integers(2**63)))

    def _house_row(self, turn: Turn, moves: np.ndarray) -> int | None:
        """The first move that begins as the house player's does."""
        if self.rollouts == "random":
            return None
        assert self.game.house_player
        mask = turn.world.observe(np.zeros(1, np.int64))[1][0]
        action = self.game.house_player.choose_seen(turn.observation, mask)
        return int((moves[:, 0] == action).argmax())
