"""Trains a network for Spider that shares its weights among the ten columns.

python examples/spider_network.py
python examples/spider_network.py --suits 2
"""

import argparse

import torch
from torch import Tensor, nn

import card_agents

COLUMNS, RANKS, SUITS = 10, 13, 4
DEPTH = 3  # the runs of each column that are matched with the tails
WIDTH = 64
MOVES = ~torch.eye(COLUMNS, dtype=torch.bool)  # source by target, in the order of the actions


def matches(blocks: Tensor) -> Tensor:
    """For each column's last runs: the tails that they fit and that fit them, and those in suit."""
    runs = blocks[..., : DEPTH * (RANKS + SUITS)].reshape(len(blocks), -1, RANKS + SUITS)
    ranks, suits = runs.split([RANKS, SUITS], dim=2)
    edges = ranks.diff(dim=2, prepend=torch.zeros_like(ranks[..., :1]))
    takes, goes_on = edges.relu(), edges.neg().relu()  # its lowest rank, and that above its highest
    counts = []
    for own, others in ((takes, goes_on), (goes_on, takes)):
        by_suit = own @ (others[:, ::DEPTH].mT @ suits[:, ::DEPTH])
        counts += [by_suit.sum(dim=2), (by_suit * suits).sum(dim=2)]
    return torch.stack(counts, dim=2).clamp(max=2).reshape(len(blocks), COLUMNS, -1)


class ColumnNetwork(nn.Module):
    """A move's score is the dot product of what its source offers and what its target asks."""

    def __init__(self, observation_size: int, actions: int) -> None:
        super().__init__()
        self.cards = nn.Linear(observation_size // COLUMNS, WIDTH)
        self.matches = nn.Linear(4 * DEPTH, WIDTH)
        self.column, self.table = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.roles, self.deal = nn.Linear(WIDTH, 32), nn.Linear(WIDTH, 1)

    def forward(self, observations: Tensor) -> Tensor:
        blocks = observations.unflatten(1, (COLUMNS, -1))
        units = (self.cards(blocks) + self.matches(matches(blocks))).relu()
        units = (self.column(units) + self.table(units.mean(dim=1, keepdim=True))).relu()
        sources, targets = self.roles(units).chunk(2, dim=2)
        return torch.hstack([(sources @ targets.mT)[:, MOVES], self.deal(units.mean(dim=1))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suits", type=int, choices=[1, 2], default=1)
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    run = card_agents.train(
        f"SpiderColumns{arguments.suits}Suit-v0",
        algo="selfplay",
        network=ColumnNetwork,
        steps=arguments.steps,
        seed=arguments.seed,
        callback=lambda point: print(f"{point['steps']:>9,} steps: wins {point['win_rate']:.0%}"),
    )
    result = run.evaluation
    low, high = result.win_rate_interval or (0, 1)
    print(f"{run.folder} wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of new deals")


if __name__ == "__main__":
    main()
