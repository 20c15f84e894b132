"""PPO for the bids alone. A step is one bid, whose return is a rollout of a frozen card policy."""

import numpy as np
import torch
from torch import Tensor

from card_agents.training.algorithms.rollouts import Candidates, RolloutStep, Samples
from card_agents.training.trainer import weights_of
from card_envs.core.game import Game

from .scorer import Bidder, ScoreBidder, in_bidding
from .selfplay import WholeMoveSelfPlay


class BiddingSelfPlay(WholeMoveSelfPlay):
    prefers_gpu = uses_bfloat16 = plays_on_gpu = False

    def shipped_for(self) -> Game:
        return self.recipe.game

    def candidates(self, free: Tensor) -> Candidates:
        candidates = super().candidates(free & in_bidding(self.observations))
        # A game that began past its bidding is dealt anew after one step.
        candidates.forced[:, 1:] = -1
        return candidates

    def outcome(self, samples: Samples | None, ended: Tensor) -> RolloutStep:
        """A game ends for the learner as soon as it has a landlord."""
        rewards, settled = self.info["rewards"], ~in_bidding(self.observations) & ~ended
        if samples:
            rewards += torch.from_numpy(self._roll_out(samples.envs[settled[samples.envs]]))
        self.observations, self.info = self.envs.reset(options={"reset_mask": settled})
        return RolloutStep(samples, rewards, ended | settled)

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
        game = self.recipe.game
        for_score = self.settings["cards_for"] == "reward" and vars(game)["reward"] == "score"
        return (ScoreBidder if for_score else Bidder)(game, weights_of(self.actor))
