"""The networks that self-play trains. `scorer.py` runs the actor without torch."""

from pathlib import Path

import torch
from torch import Tensor, nn

from card_agents.runs.folder import load_policy
from card_agents.training.trainer import layers
from card_envs.core.checks import BadInput, quoted
from card_envs.dou_dizhu.rules import SEATS

from .critic_features import TABLE_SIZE
from .features import MOVE_SIZE, POSITION_SIZE


class Actor(nn.Module):
    """The position goes through wide layers once; each move then through narrow ones."""

    def __init__(self, position_layers: list[int], move_layers: list[int]) -> None:
        super().__init__()
        self.position = layers(POSITION_SIZE, *position_layers, move_layers[0])
        self.move = nn.Linear(MOVE_SIZE, move_layers[0], bias=False)
        self.head = layers(*move_layers, 1)

    def adopt(self, name: str) -> None:
        """Take the weights in a run's folder, or with "trained", those shipped for no bidding."""
        shipped = Path(__file__).parent / "weights" / "DouDizhuNoBidding-v0"
        weights = load_policy(shipped if name == "trained" else Path(name)).weights
        try:
            self.load_state_dict({key: torch.tensor(array) for key, array in weights.items()})
        except RuntimeError:
            raise BadInput(
                f"start_from needs a selfplay run with the same position_layers and move_layers, "
                f"which {quoted(name)} is not"
            ) from None

    def forward(self, positions: Tensor, moves: Tensor, games: Tensor) -> Tensor:
        """The log-probability of each move among those of its game."""
        hidden = self.position(positions).index_select(0, games)
        hidden = torch.addmm(hidden, moves, self.move.weight.T).relu_()
        scores = self.head(hidden).squeeze(1).float()
        zeros = scores.new_zeros(len(positions))
        highest = zeros.scatter_reduce(0, games, scores.detach(), "amax", include_self=False)
        scores = scores - highest[games]
        return scores - zeros.index_add(0, games, scores.exp()).log().index_select(0, games)


class Critic(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.table = layers(TABLE_SIZE, *sizes, SEATS)

    def forward(self, tables: Tensor, firsts: Tensor) -> Tensor:
        """What each seat can expect, by seat number, in units of the stake."""
        places = (torch.arange(SEATS, device=firsts.device) - firsts[:, None]) % SEATS
        return self.table(tables).float().gather(1, places)
