"""Deep Monte Carlo, the method of DouZero (Zha and others, 2021), with a recurrent network.

One network plays all three seats against itself, ε-greedily. It learns the value of each move that
was made by regression on the final reward of that seat. A GRU reads the latest moves. Training and
evaluation share `Network.values`, since the env gives a history as an agent gets one.

    python examples/deep_monte_carlo.py --seconds 60
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

import card_agents
from card_envs.dou_dizhu.batch import WholeMoves, move_history, play_moves, whole_moves

ENV_ID, GAMES, BATCH, EPSILON, LEARNING_RATE = "DouDizhuNoBidding-v0", 256, 512, 0.02, 2e-3
HISTORY, ROUNDS, UNITS = 24, 5, 128  # actions, and the rounds of three moves that the GRU reads
FIELDS = gymnasium.make(ENV_ID).get_wrapper_attr("observation_fields")
TABLE = np.r_[tuple(each for name, each in FIELDS.items() if not name.startswith("latest"))]


def planes(counts: Tensor) -> Tensor:
    """DouZero's encoding of cards: for each rank, whether there are at least 1, 2, 3 and 4."""
    return (counts[..., None] > torch.arange(4)).flatten(-2).float()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.past = nn.GRU(3 * 15, 32, batch_first=True)
        self.position = nn.Linear(len(TABLE) + 32, UNITS)
        self.move = nn.Linear(2 * 60, UNITS)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(UNITS, 64), nn.ReLU(), nn.Linear(64, 1))

    def values(
        self, seen: np.ndarray, history: np.ndarray, cards: np.ndarray, games: np.ndarray
    ) -> Tensor:
        """Q for each move of `cards`, which is made in the row of `seen` that `games` gives."""
        rounds = torch.tensor(move_history(history)[:, -3 * ROUNDS :]).view(len(seen), ROUNDS, -1)
        past = self.past(rounds / 2)[1][0]
        position = self.position(torch.cat([torch.tensor(seen[:, TABLE]), past], dim=1))
        kept = 4 * seen[games, FIELDS["hand"]] - cards
        move = self.move(planes(torch.tensor(np.hstack([cards, kept]))))
        return self.head(position[games] + move)[:, 0]


class Agent:
    batched, history = True, HISTORY

    def __init__(self) -> None:
        self.network = Network()

    @torch.no_grad()
    def scores(self, seen: np.ndarray, history: np.ndarray, moves: WholeMoves) -> np.ndarray:
        return self.network.values(seen, history, moves.cards, moves.games).numpy()

    def act(
        self, observation: np.ndarray, action_mask: np.ndarray, history: np.ndarray
    ) -> np.ndarray:
        seen, history = np.atleast_2d(observation), history.reshape(-1, HISTORY, 2)
        moves = whole_moves(seen)
        actions = moves.actions[moves.best(self.scores(seen, history, moves)), 0]
        return actions.reshape(observation.shape[:-1])


def self_play(agent: Agent, seed: int) -> Iterator[tuple[Any, ...]]:
    """Yields (observation, history, cards, reward) for each choice of each finished game."""
    envs: Any = gymnasium.make_vec(ENV_ID, GAMES, opponent=None, autoreset_mode="same_step")
    (seen, info), rng = envs.reset(seed=seed), np.random.default_rng(seed)
    choices: list[list[Any]] = [[] for _ in range(GAMES)]
    while True:
        history, moves = envs.unwrapped.action_history(HISTORY), whole_moves(seen)
        free, rows = np.flatnonzero(moves.counts > 1), moves.starts[:-1].copy()
        options = moves.of(free)
        best = options.best(agent.scores(seen[free], history[free], options)) - options.starts[:-1]
        rows[free] += np.where(rng.random(len(free)) < EPSILON, rng.integers(options.counts), best)
        for game in free:
            choice = seen[game], history[game], moves.cards[rows[game]]
            choices[game].append((choice, info["seat"][game]))
        seen, _, terminated, truncated, info = play_moves(envs, moves.actions[rows])
        for game in np.flatnonzero(terminated | truncated):
            yield from ((*choice, info["rewards"][game, seat]) for choice, seat in choices[game])
            choices[game] = []


def train(agent: Agent, seconds: float, seed: int) -> None:
    optimizer, examples = torch.optim.Adam(agent.network.parameters()), self_play(agent, seed)
    rng, pool = np.random.default_rng(seed), [next(examples) for _ in range(16 * BATCH)]
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        batch = []
        for place in rng.integers(len(pool), size=BATCH):  # a shuffle buffer mixes the games
            batch.append(pool[place])
            pool[place] = next(examples)
        seen, history, cards, rewards = map(np.array, zip(*batch, strict=True))
        values = agent.network.values(seen, history, cards, np.arange(BATCH))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * left / seconds)
        optimizer.zero_grad()
        nn.functional.mse_loss(values, torch.tensor(rewards)).backward()
        optimizer.step()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    agent = Agent()
    before = card_agents.evaluate(agent, ENV_ID, opponent="random", episodes=200)
    train(agent, options.seconds, seed=10**9 + options.seed * GAMES)
    after = card_agents.evaluate(agent, ENV_ID, opponent="random", episodes=2000)
    low, high = after.win_rate_interval or (0, 1)
    print(f"wins against random: {after.win_rate:.3f} ({low:.3f} to {high:.3f})")
    print(f"mean reward: {before.mean_reward:+.3f} at first, {after.mean_reward:+.3f} trained")
