"""Self-play PPO for Dou Dizhu, with an asymmetric actor-critic.

The actor chooses among whole moves from its seat's observation. The critic sees all hands, as in
PerfectDou (Yang and others, 2022), and is used only in training.
"""

import torch
from torch import Tensor, nn

from card_agents.training.algorithms.rollouts import Candidates, rows_where
from card_agents.training.algorithms.scorer_ppo import ScorerPpo
from card_agents.training.algorithms.selfplay import Critic
from card_agents.training.trainer import layers
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.batch import LONGEST_MOVE, all_hands, whole_moves
from card_envs.dou_dizhu.observation import BID, DOUBLINGS, MOST_DOUBLINGS
from card_envs.dou_dizhu.rules import HIGHEST_BID, SEATS

from .critic_features import CRITIC_SIZE, critic_features
from .scorer import RawMoveScorer, WholeMoveScorer, in_bidding


class Actor(nn.Module):
    """The position goes through wide layers once; each move then through narrow ones."""

    def __init__(
        self, position_size: int, move_size: int, position_layers: list[int], move_layers: list[int]
    ) -> None:
        super().__init__()
        self.position = layers(position_size, *position_layers, move_layers[0])
        self.move = nn.Linear(move_size, move_layers[0], bias=False)
        self.head = layers(*move_layers, 1)

    def forward(self, positions: Tensor, moves: Tensor, games: Tensor) -> Tensor:
        hidden = self.position(positions).index_select(0, games)
        return self.head(torch.addmm(hidden, moves, self.move.weight.T).relu_())


class WholeMoveSelfPlay(ScorerPpo):
    scorers = WholeMoveScorer, RawMoveScorer
    longest_move = LONGEST_MOVE
    prefers_gpu = uses_bfloat16 = True

    def default_actor(self, position_size: int, move_size: int) -> nn.Module:
        widths = self.settings["position_layers"], self.settings["move_layers"]
        return Actor(position_size, move_size, *widths)

    def new_critic(self) -> nn.Module:
        return Critic(CRITIC_SIZE, self.settings["critic_layers"], SEATS)

    def shipped_for(self) -> DouDizhu:
        """`bids` starts from a bidder, and `selfplay` from a card player."""
        return DouDizhu(bidding=self.recipe.algo == "bids", reward=self.game.reward)

    def candidates(self, free: Tensor) -> Candidates:
        moves = whole_moves(self.observations)
        envs = rows_where(free & (moves.counts > 1))
        # The extra row keeps the index in range if the last games are finished and have no move.
        forced = torch.cat([moves.actions, self.queued[:1]])[moves.starts[:-1]]
        moves, observations = moves.of(envs), self.observations[envs]
        features = self.scorer.features(observations, moves)
        hands, seats = all_hands(self.envs)[envs], self.info["seat"][envs]
        inputs = self.inputs(envs, features, critic_features(observations, hands, seats))
        bidding = in_bidding(observations)
        return Candidates(
            *(envs, inputs, moves.actions, forced),
            value_scales=self._stakes(observations, bidding),
            entropy_factors=1 + bidding * (self.settings.get("bid_entropy", 1.0) - 1.0),
        )

    def _stakes(self, observations: Tensor, bidding: Tensor) -> Tensor | float:
        """Each game's unit of value, so that a game with many bombs does not dominate the loss."""
        if self.game.reward == "win":
            return 1.0
        bids = HIGHEST_BID * observations[:, BID].masked_fill(bidding, 1)
        return (2 * bids * 2 ** (MOST_DOUBLINGS * observations[:, DOUBLINGS]))[:, None]
