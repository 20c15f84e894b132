"""A small transformer over the latest moves learns Dou Dizhu by self-play, from raw observations.

Our trainer supplies the games, the critic and PPO. The network only scores each legal move.
"""

import argparse

import torch
from torch import Tensor, nn

import card_agents

ENV_ID, RANKS, WIDTH, UNITS = "DouDizhuNoBidding-v0", 15, 32, 128


def planes(counts: Tensor) -> Tensor:
    """For each rank, whether there are at least 1, 2, 3 and 4 cards."""
    return (counts[..., None] > torch.arange(4, device=counts.device)).flatten(-2).float()


class Transformer(nn.Module):
    history = 8

    def __init__(self, position_size: int, move_size: int) -> None:
        super().__init__()
        self.table = nn.Sequential(nn.Linear(position_size + 4 * RANKS, UNITS), nn.ReLU())
        self.query, self.token = nn.Linear(UNITS, WIDTH), nn.Linear(4 * RANKS, WIDTH)
        self.places = nn.Parameter(torch.randn(1 + self.history, WIDTH) / 10)
        self.encoder = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0.0, batch_first=True)
        self.position = nn.Linear(UNITS + WIDTH, UNITS)
        self.move = nn.Linear(2 * 4 * move_size, UNITS)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(UNITS, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, positions: Tensor, moves: Tensor, games: Tensor, history: Tensor) -> Tensor:
        hands = 4 * positions[:, :RANKS]  # an observation begins with the hand, in quarters
        table = self.table(torch.hstack([positions, planes(hands)]))
        tokens = torch.cat([self.query(table)[:, None], self.token(planes(history))], dim=1)
        past = self.encoder(tokens + self.places)[:, 0]
        position = self.position(torch.hstack([table, past])).index_select(0, games)
        played_and_kept = planes(torch.hstack([moves, hands[games] - moves]))
        return self.head(position + self.move(played_and_kept))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=2_500_000)
    parser.add_argument("--seed", type=int, default=0)
    options, settings = vars(parser.parse_args()), {"features": "raw", "minibatches": 12}
    curve: list[dict[str, float]] = []
    result = card_agents.train(
        ENV_ID, network=Transformer, settings=settings, callback=curve.append, **options
    ).evaluation
    low, high = result.win_rate_interval or (0, 1)
    print(f"wins against rule: {result.win_rate:.3f} ({low:.3f} to {high:.3f})")
    before, after = curve[0]["mean_reward"], result.mean_reward
    print(f"mean reward: {before:+.3f} at first, {after:+.3f} trained")
