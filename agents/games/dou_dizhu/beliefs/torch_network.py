"""The belief model in torch. By teacher forcing it scores all ranks of a true hand at once."""

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.training.trainer import layers
from card_envs.dou_dizhu.counts import RANKS

from .features import FEATURES, RANK_FEATURES, features_of
from .network import COUNTS, HAND_SIZES, by_rank, split_code, uniform_logits

_WIDTH, _HEAD_WIDTH = 96, 48


class TorchBeliefs(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        # Run folders store the tensors under these names.
        self.reader = layers(FEATURES.size, *widths, RANKS * COUNTS + _WIDTH)  # the encoder
        self.rank_clues = nn.Linear(RANK_FEATURES, _WIDTH, bias=False)
        self.offered = nn.Embedding(RANKS * COUNTS, _WIDTH)  # a rank's cards in the pool
        self.wanted = nn.Embedding(HAND_SIZES, _WIDTH)  # the cards that the hand still lacks
        self.dealt = nn.Embedding(RANKS * COUNTS**2, _WIDTH)  # what a higher rank gave it
        self.head = layers(_WIDTH, _HEAD_WIDTH, COUNTS)
        for table in (self.offered, self.wanted, self.dealt):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, observations: np.ndarray, hands: np.ndarray) -> Tensor:
        """For each rank, the log probabilities of its counts, given the hand's higher ranks."""
        features, pools = features_of(observations)
        ranks, wanted = np.arange(RANKS), hands.cumsum(axis=1)
        uniform = uniform_logits(pools, pools.cumsum(axis=1) - pools, wanted)
        codes = ranks * COUNTS + pools, split_code(pools, hands, ranks)
        inputs = features, by_rank(features), *codes, wanted, uniform
        device = self.rank_clues.weight.device
        whole, of_rank, offered, dealt, still_wanted, prior = (
            torch.from_numpy(each).to(device) for each in inputs
        )
        biases, context = self.reader(whole).split([RANKS * COUNTS, _WIDTH], dim=1)
        higher = torch.ones(RANKS, RANKS, device=device).triu(1) @ self.dealt(dealt)
        hidden = context[:, None] + higher + self.rank_clues(of_rank)
        hidden = hidden + self.offered(offered) + self.wanted(still_wanted)
        logits = self.head(hidden.relu()) + biases.unflatten(1, (RANKS, COUNTS)) + prior
        return logits.log_softmax(dim=2)
