"""Users' networks for the `selfplay` of Dou Dizhu and Jack Fishing."""

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self, position_size, move_size):
        super().__init__()
        self.position, self.move = nn.Linear(position_size, 8), nn.Linear(move_size, 8)
        self.head = nn.Linear(8, 1)

    def forward(self, positions, moves, games):
        return self.head((self.position(positions)[games] + self.move(moves)).tanh())


class Reader(Plain):
    """It reads the history, and has every kind of weight and buffer."""

    history = 4

    def __init__(self, position_size, move_size):
        super().__init__(position_size, move_size)
        self.places, self.unused = nn.Embedding(self.history, 8), nn.Linear(8, 8)
        self.past = nn.LazyConv1d(8, 1)
        self.noise = nn.Sequential(nn.BatchNorm1d(8), nn.Dropout(0.2))
        self.scale = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("order", torch.randperm(8) + 2**40)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(self.history))

    def forward(self, positions, moves, games, history):
        past = self.past(history.mT).mT + self.places.weight
        past = (self.mask.softmax(1) @ past.sin()).sum(1)[:, self.order % 8]
        hidden = self.noise((self.position(positions) + past)[games] + self.move(moves.div_(2)))
        return self.scale * self.head(hidden.sin())[:, 0]
