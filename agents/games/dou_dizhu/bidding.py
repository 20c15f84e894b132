"""PPO for the bids alone. A step is one bid, whose return is a rollout of a frozen card policy."""

import numpy as np
import torch
from torch import Tensor

from card_agents.training.rollouts import Decisions, Offer, Step
from card_agents.training.trainer import weights_of
from card_envs.core.game import Game

from .scorer import Bidder, in_bidding
from .selfplay import WholeMoveSelfPlay


class BiddingSelfPlay(WholeMoveSelfPlay):
    prefers_gpu = uses_bfloat16 = plays_on_gpu = False

    def shipped_for(self) -> Game:
        return self.recipe.game

    def offer(self, free: Tensor) -> Offer:
        offer = super().offer(free & in_bidding(self.observations))
        offer.forced[:, 1:] = -1  # a game that began past its bidding is dealt anew after one step
        return offer

    def outcome(self, decisions: Decisions | None, ended: Tensor) -> Step:
        """A game ends for the learner as soon as it has a landlord."""
        rewards, settled = self.info["rewards"], ~in_bidding(self.observations) & ~ended
        if decisions:
            rewards += torch.from_numpy(self._roll_out(decisions.envs[settled[decisions.envs]]))
        self.observations, self.info = self.envs.reset(options={"reset_mask": settled})
        return Step(decisions, rewards, ended | settled)

    def _roll_out(self, chosen: Tensor) -> np.ndarray:
        """Each seat's reward in a rollout of the chosen games, and zeros for the other games."""
        batch, player = self.envs.batch.clone(), self.policy()
        states, actions = batch.states(), np.zeros(self.envs.num_envs, np.int64)
        states["over"] = ~np.isin(np.arange(len(states)), chosen)
        rewards = np.zeros_like(states["rewards"])
        while len(rows := batch.unfinished()):
            actions[rows] = player.choose(*batch.show(rows))
            batch.advance(actions)
            rewards += states["rewards"]
        return rewards

    def policy(self) -> Bidder:
        return Bidder(self.recipe.game, weights_of(self.actor))
