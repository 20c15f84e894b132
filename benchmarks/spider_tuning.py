"""Tunes the network that values positions for Spider's `search`, by TD(λ) on its own games.

    python benchmarks/spider_tuning.py runs/four.safetensors --suits 4 4 4 2 --minutes 20

Without `--start` it begins from the features' rough `tidiness`. To play with the result, copy it
over a file in agents/games/spider/value_net/weights/. No evaluation plays its deals.
"""

import argparse
import copy
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import nn

from card_agents.games.spider.search import tuning_games as selfplay
from card_agents.games.spider.value_net.learner import Learner, first_weights
from card_agents.games.spider.value_net.network import net_of
from card_agents.players.policy import Weights
from card_agents.runs.storage import write_tensors
from card_agents.seeds import TUNING
from card_envs.core.checks import check_whole
from card_envs.spider import Spider, rules

GAMES_A_ROUND = 128
ROUNDS_KEPT, ROUNDS_REPLAYED = 300, 3
ROUNDS_BEFORE_USE = 8  # a new network is only noise at first
BATCH = 768
LAMBDA = 0.5
AVERAGING = 0.02  # the network that plays moves this share toward the learner each round
DEALS_A_SEED = 10**7


class Round(NamedTuple):
    goals: np.ndarray
    outcomes: np.ndarray
    """At the last goal of each game its worth, and NaN elsewhere."""
    wins: int


def play_round(game: Spider, weights: Weights, first_seed: int, nodes: int) -> Round:
    seeds = range(first_seed, first_seed + GAMES_A_ROUND)
    net = net_of(weights)
    first_goals, deals = selfplay.play_games(game, net, selfplay.new_deals(game, seeds), nodes)
    # A game that is all but settled teaches little, and with one suit most are.
    more_goals, tries = selfplay.play_games(game, net, selfplay.second_tries(deals, seeds), nodes)
    goals, games = np.concatenate([first_goals, more_goals]), np.concatenate([deals, tries])
    # A little credit for a near miss gives hopeless positions a direction.
    turned = 1 - games["face_down"] / rules.FIRST_FACE_DOWN
    near_miss = 0.075 * (turned**2 + games["runs"] / rules.RUNS_TO_WIN)
    win = 1 - 0.03 * games["steps"] / selfplay.STEP_LIMIT
    outcomes = np.full(len(goals), np.nan)
    outcomes[games["goals"].cumsum() - 1] = np.where(games["won"], win, near_miss)
    return Round(goals, outcomes, int(deals["won"].sum()))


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
        # Fewer at first, or the earliest rounds would be learned by heart.
        replays = min(ROUNDS_REPLAYED, len(kept) // 20)
        replayed = [kept[index] for index in rng.integers(len(kept), size=replays)]
        learn(learner, optimizer, [kept[-1], *replayed])
        with torch.no_grad():
            for slow, fast in zip(player.parameters(), learner.parameters(), strict=True):
                slow.lerp_(fast, AVERAGING)
        rounds, progress = rounds + 1, (time.process_time() - started) / (60 * arguments.minutes)
        if arguments.start or rounds >= ROUNDS_BEFORE_USE:
            weights = player.weights()
        write_tensors(arguments.out, player.weights(), {})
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
