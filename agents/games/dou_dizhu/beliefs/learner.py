"""The network of `network.py` in torch, which sees all ranks of a true hand at once."""

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.training.trainer import layers
from card_envs.dou_dizhu.counts import RANKS

from .clues import CLUES, RANK_CLUES, clues_of
from .network import COUNTS, HAND_SIZES, by_rank, fair_odds, split_code

_WIDTH, _HEAD_WIDTH = 96, 48


class Learner(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.reader = layers(CLUES.size, *widths, RANKS * COUNTS + _WIDTH)
        self.rank_clues = nn.Linear(RANK_CLUES, _WIDTH, bias=False)
        self.offered = nn.Embedding(RANKS * COUNTS, _WIDTH)
        self.wanted = nn.Embedding(HAND_SIZES, _WIDTH)
        self.dealt = nn.Embedding(RANKS * COUNTS**2, _WIDTH)
        self.head = layers(_WIDTH, _HEAD_WIDTH, COUNTS)
        for table in (self.offered, self.wanted, self.dealt):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, observations: np.ndarray, hands: np.ndarray) -> Tensor:
        """For each rank the log chances of its counts, given the hand's higher ranks."""
        clues, pools = clues_of(observations)
        ranks, wanted = np.arange(RANKS), hands.cumsum(axis=1)
        fair = fair_odds(pools, pools.cumsum(axis=1) - pools, wanted)
        inputs = clues, by_rank(clues), ranks * COUNTS + pools, split_code(pools, hands, ranks)
        device = self.rank_clues.weight.device
        whole, of_rank, offered, dealt, still_wanted, fair_logits = (
            torch.from_numpy(each).to(device) for each in (*inputs, wanted, fair)
        )
        leanings, setting = self.reader(whole).split([RANKS * COUNTS, _WIDTH], dim=1)
        higher = torch.ones(RANKS, RANKS, device=device).triu(1) @ self.dealt(dealt)
        hidden = setting[:, None] + higher + self.rank_clues(of_rank)
        hidden = hidden + self.offered(offered) + self.wanted(still_wanted)
        logits = self.head(hidden.relu()) + leanings.unflatten(1, (RANKS, COUNTS)) + fair_logits
        return logits.log_softmax(dim=2)
