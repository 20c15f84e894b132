"""Tunes the network that values positions for Spider's `search`, by TD(λ) on its own games.

    python benchmarks/spider_tuning.py runs/four.safetensors --suits 4 4 4 2 --minutes 20

Without `--start` it begins from the features' rough `tidiness`. To play with the result, copy it
over a file in agents/spider/values/. Its deals are none of those that evaluations play.
"""

import argparse
import copy
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import nn

from card_agents.policy import Weights
from card_agents.seeds import TUNING
from card_agents.spider import selfplay
from card_agents.spider.features import FEATURES, tidiness
from card_agents.spider.value import FINISH, FLOORS, HEADS, LINEAR_UNITS, UNITS, net_of
from card_envs.checks import check_whole
from card_envs.spider import Spider, rules

GAMES_A_ROUND = 200
ROUNDS_KEPT, ROUNDS_REPLAYED = 300, 5
ROUNDS_BEFORE_USE = 8  # a new network is only noise at first
BATCH = 768
LAMBDA = 0.5
WEIGHT_DECAY = 0.1
AVERAGING = 0.06  # the network that plays moves this share toward the learner each round
DEALS_A_SEED = 10**7


def first_weights() -> Weights:
    rng = np.random.default_rng(0)
    features = rng.normal(0, 0.01, (FEATURES.size, UNITS))
    features[:, :LINEAR_UNITS] = 0
    features[:, 0] = tidiness()
    outputs = np.zeros((HEADS, rules.DEALS + 1, UNITS))
    outputs[:FINISH] = rng.normal(0, 0.05, UNITS)
    outputs[:FINISH, :, 1] = 0.5
    outputs[:, :, 0] = 1
    biases = np.zeros((HEADS, rules.DEALS + 1))
    biases[:FINISH] = np.linspace(5, 17, rules.DEALS + 1)  # about what the tidiness is below zero
    return {"features": features, "outputs": outputs, "biases": biases}


class Learner(nn.Module):
    """The network in floats. Its output weights are a shared part and small differences from it.

    Each part is stored divided by its pace, which under Adam sets how fast it learns.
    """

    FEATURE_PACE, HEAD_PACE, STAGE_PACE, BIAS_PACE = 0.5, 0.5, 0.3, 5.0

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.first = {name: torch.tensor(each).float() for name, each in weights.items()}
        outputs = self.first["outputs"][:FINISH]
        shared, by_head = outputs.mean((0, 1)), outputs.mean(1, keepdim=True)
        self.features = nn.Parameter(self.first["features"][:, 1:] / self.FEATURE_PACE)
        self.shared = nn.Parameter(shared)
        self.by_head = nn.Parameter((by_head - shared) / self.HEAD_PACE)
        self.by_stage = nn.Parameter((outputs - by_head) / self.STAGE_PACE)
        self.biases = nn.Parameter(self.first["biases"][:FINISH] / self.BIAS_PACE)
        self.floors = torch.tensor(FLOORS).float()

    def parts(self) -> dict[str, torch.Tensor]:
        """The unit of tidiness, and the head that reads nothing else, stay as they were."""
        first = self.first
        outputs = self.shared + self.by_head * self.HEAD_PACE + self.by_stage * self.STAGE_PACE
        features = first["features"][:, :1], self.features * self.FEATURE_PACE
        return {
            "features": torch.cat(features, dim=1),
            "outputs": torch.cat([outputs, first["outputs"][FINISH:]]),
            "biases": torch.cat([self.biases * self.BIAS_PACE, first["biases"][FINISH:]]),
        }

    def forward(self, goals: np.ndarray) -> torch.Tensor:
        parts = self.parts()
        head, stage = (torch.from_numpy(goals[name].astype(int)) for name in ("head", "deals_left"))
        units = torch.from_numpy(goals["counts"]).float() @ parts["features"]
        logits = (torch.maximum(units, self.floors) * parts["outputs"][head, stage]).sum(dim=1)
        return logits + parts["biases"][head, stage]

    def weights(self) -> Weights:
        return {name: each.detach().numpy() for name, each in self.parts().items()}

    def optimizer(self) -> torch.optim.Optimizer:
        groups = [
            {"params": [self.features, self.by_head, self.by_stage], "weight_decay": WEIGHT_DECAY},
            {"params": [self.shared, self.biases], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, fused=True)


class Round(NamedTuple):
    goals: np.ndarray
    outcomes: np.ndarray
    """At the last goal of each game its worth, and NaN elsewhere."""
    wins: int


def play_round(game: Spider, weights: Weights, first_seed: int, nodes: int) -> Round:
    seeds = range(first_seed, first_seed + GAMES_A_ROUND)
    goals, games = selfplay.play_games(game, net_of(weights), seeds, nodes)
    # A little credit for a near miss gives hopeless positions a direction.
    turned = 1 - games["face_down"] / rules.FIRST_FACE_DOWN
    near_miss = 0.075 * (turned**2 + games["runs"] / rules.RUNS_TO_WIN)
    win = 1 - 0.03 * games["steps"] / selfplay.STEP_LIMIT
    outcomes = np.full(len(goals), np.nan)
    outcomes[games["goals"].cumsum() - 1] = np.where(games["won"], win, near_miss)
    return Round(goals, outcomes, int(games["won"].sum()))


def lambda_returns(outcomes: np.ndarray, chances: list[float]) -> torch.Tensor:
    returns = outcomes.tolist()
    for goal in np.flatnonzero(np.isnan(outcomes))[::-1].tolist():
        returns[goal] = LAMBDA * returns[goal + 1] + (1 - LAMBDA) * chances[goal + 1]
    return torch.tensor(returns)


def learn(learner: Learner, optimizer: torch.optim.Optimizer, rounds: list[Round]) -> None:
    goals = np.concatenate([each.goals for each in rounds])
    batches = max(len(goals) // BATCH, 1)
    with torch.no_grad():
        chances = torch.cat([learner(part) for part in np.array_split(goals, batches)]).sigmoid()
    returns = lambda_returns(np.concatenate([each.outcomes for each in rounds]), chances.tolist())
    for batch in torch.randperm(len(goals)).tensor_split(batches):
        logits = learner(goals.take(batch.numpy()))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, returns[batch]).backward()
        optimizer.step()


def tune(arguments: argparse.Namespace) -> None:
    games = [Spider(suits, arguments.build, deal_on_empty=True) for suits in arguments.suits]
    weights = load_file(arguments.start) if arguments.start else first_weights()
    learner = Learner(weights)
    player, optimizer = copy.deepcopy(learner), learner.optimizer()
    rng = np.random.default_rng(arguments.seed)
    kept: deque[Round] = deque(maxlen=ROUNDS_KEPT)
    wins: dict[int, deque[int]] = {suits: deque(maxlen=30) for suits in arguments.suits}
    rounds, progress, started = 0, 0.0, time.process_time()
    while progress < 1:
        game = games[rounds % len(games)]
        first_seed = TUNING + (arguments.seed + 1) * DEALS_A_SEED + rounds * GAMES_A_ROUND
        kept.append(play_round(game, weights, first_seed, arguments.nodes))
        wins[game.suits].append(kept[-1].wins)
        for group in optimizer.param_groups:
            group["lr"] = arguments.rate * max(1 - progress, 0.1)
        replayed = [kept[index] for index in rng.integers(len(kept), size=ROUNDS_REPLAYED)]
        learn(learner, optimizer, [kept[-1], *replayed])
        with torch.no_grad():
            for slow, fast in zip(player.parameters(), learner.parameters(), strict=True):
                slow.lerp_(fast, AVERAGING)
        rounds, progress = rounds + 1, (time.process_time() - started) / (60 * arguments.minutes)
        if arguments.start or rounds >= ROUNDS_BEFORE_USE:
            weights = player.weights()
        save_file(player.weights(), arguments.out)
        if rounds % 50 == 0:
            rates = (f"{n} suits {np.mean(won) / GAMES_A_ROUND:.1%}" for n, won in wins.items())
            print(f"{rounds * GAMES_A_ROUND:,} games; lately won:", *rates, sep="  ", flush=True)
    print(f"wrote {arguments.out} after {rounds * GAMES_A_ROUND:,} games")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the safetensors file to write")
    parser.add_argument("--start", type=Path, help="a file to go on from")
    parser.add_argument("--suits", type=int, nargs="+", default=[4], help="played in turn")
    parser.add_argument("--build", default="any_suit")
    parser.add_argument("--minutes", type=float, default=10, help="of one core")
    parser.add_argument("--nodes", type=int, default=500, help="of each search")
    parser.add_argument("--rate", type=float, default=1e-3, help="the first learning rate")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not arguments.minutes > 0:
        parser.error("--minutes must be above 0")
    torch.set_num_threads(1)
    try:
        check_whole("--nodes", arguments.nodes, 1)
        torch.manual_seed(check_whole("--seed", arguments.seed, 0, 10**5))
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        tune(arguments)
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
