"""PPO for the bids alone. A step is one bid, whose return is a rollout of a frozen card policy."""

import numpy as np
import torch
from torch import Tensor

from card_agents.training.algorithms.rollouts import Candidates
from card_agents.training.trainer import weights_of

from .scorer import Bidder, ScoreBidder, in_bidding
from .selfplay import WholeMoveSelfPlay


class BiddingSelfPlay(WholeMoveSelfPlay):
    prefers_gpu = uses_bfloat16 = plays_on_gpu = False

    def candidates(self, free: Tensor) -> Candidates:
        candidates = super().candidates(free & in_bidding(self.observations))
        # A game that began past its bidding is dealt anew after one step.
        candidates.forced[:, 1:] = -1
        self.bidding_envs = candidates.envs
        return candidates

    def outcome(self, ended: Tensor) -> tuple[Tensor, Tensor]:
        """A game ends for the learner as soon as it has a landlord."""
        rewards, settled = self.info["rewards"], ~in_bidding(self.observations) & ~ended
        rewards += torch.from_numpy(self._roll_out(self.bidding_envs[settled[self.bidding_envs]]))
        self.observations, self.info = self.envs.reset(options={"reset_mask": settled})
        return rewards, ended | settled

    def _roll_out(self, chosen: Tensor) -> np.ndarray:
        """Each seat's reward in a rollout of the chosen games, and zeros for the other games."""
        batch, player = self.envs.batch.clone(), self.policy()
        states, actions = batch.states(), np.zeros(self.envs.num_envs, np.int64)
        states["over"] = ~np.isin(np.arange(len(states)), chosen)
        rewards = np.zeros_like(states["rewards"])
        while len(rows := batch.unfinished()):
            actions[rows] = player.choose(*batch.observe(rows))
            batch.advance(actions)
            rewards += states["rewards"]
        return rewards

    def policy(self) -> Bidder:
        for_score = self.settings["cards_for"] == "reward" and self.game.reward == "score"
        return (ScoreBidder if for_score else Bidder)(self.game, weights_of(self.actor))
