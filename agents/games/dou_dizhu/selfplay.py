"""Self-play for Dou Dizhu: PPO over whole moves, with one actor for all seats.

The actor sees its seat's observation. The critic sees all hands, and is only used in training.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, weights_of
from card_envs.dou_dizhu.batch import LONGEST_MOVE, WholeMoves, all_hands, whole_moves
from card_envs.dou_dizhu.observation import BID, DOUBLINGS, LANDLORD, MOST_DOUBLINGS
from card_envs.dou_dizhu.rules import HIGHEST_BID, SEATS
from card_envs.registry import make_vector

from .critic_features import describe_tables
from .features import describe
from .muon import Muon
from .networks import Actor, Critic
from .scorer import WholeMoveScorer


@dataclass
class Decisions:
    """The games that had a choice at one step, and what came of it."""

    envs: np.ndarray
    seats: np.ndarray
    stakes: np.ndarray
    bidding: Tensor
    actor_input: tuple[Tensor, ...]
    critic_input: tuple[Tensor, ...]
    chosen: Tensor
    log_probabilities: Tensor
    values: np.ndarray
    targets: Tensor = field(init=False)
    advantages: Tensor = field(init=False)
    counted: Tensor = field(init=False)


@dataclass
class Step:
    decisions: Decisions | None
    rewards: np.ndarray
    ended: np.ndarray


class SelfPlay(Trainer):
    def __init__(self, recipe: Recipe, steps: int) -> None:
        super().__init__(recipe, steps)
        settings = self.settings
        self.device = torch.device(recipe.device)
        self.bfloat16 = _has_bfloat16(self.device)
        self.actor = Actor(settings["position_layers"], settings["move_layers"])
        if settings["start_from"] and not steps:
            self.actor.adopt(settings["start_from"])
        self.critic = Critic(settings["critic_layers"])
        self.network = nn.ModuleDict({"actor": self.actor, "critic": self.critic}).to(self.device)
        self.optimizer = Muon(self.network.parameters(), settings["weight_decay"])
        self.rng = np.random.default_rng(self.env_seed)
        options: dict[str, Any] = recipe.env_options | {"opponent": None, "on_illegal": "raise"}
        self.envs = make_vector(recipe.env_id, settings["envs"], threads=recipe.threads, **options)
        self.observations, self.info = self.envs.reset(seed=self.env_seed)
        self.queued = np.full((settings["envs"], LONGEST_MOVE), -1)

    def advance(self, progress: float) -> int:
        with _no_denormals():
            rollout = [self._step() for _ in range(self.settings["horizon"])]
            if judged := self._judge(rollout):
                self._learn(judged, progress)
        return len(rollout) * self.envs.num_envs

    def _step(self) -> Step:
        """One action in every game. Kickers and forced moves need no network."""
        moves = whole_moves(self.observations)
        to_move = (self.queued[:, 0] < 0) & (moves.counts > 0)
        rows = moves.starts[:-1].copy()
        decisions = None
        if len(envs := np.flatnonzero(to_move & (moves.counts > 1))):
            decisions, offsets = self._decide(envs, moves.of(envs))
            rows[envs] += offsets
        self.queued[to_move] = moves.actions[rows[to_move]]
        actions = np.maximum(self.queued[:, 0], 0)  # a finished game ignores its action
        self.queued[:, :-1], self.queued[:, -1] = self.queued[:, 1:], -1
        self.observations, _, ended, _, self.info = self.envs.step(actions)
        return Step(decisions, self.info["rewards"], ended)

    @torch.no_grad()
    def _decide(self, envs: np.ndarray, moves: WholeMoves) -> tuple[Decisions, np.ndarray]:
        """Draw a move for each of these games, and return its place among the game's moves."""
        observations, seats = self.observations[envs], self.info["seat"][envs]
        actor_input = self._tensors(*describe(observations, moves))
        critic_input = self._tensors(
            *describe_tables(observations, all_hands(self.envs)[envs], seats)
        )
        with self._precision():
            log_probabilities, values = self.actor(*actor_input), self.critic(*critic_input)
        noise = self.rng.gumbel(size=len(log_probabilities))
        rows = moves.best(log_probabilities.cpu().numpy() + noise)
        in_bidding = ~observations[:, LANDLORD : LANDLORD + SEATS].any(axis=1)
        stakes = self._stakes(observations, in_bidding)
        chosen, bidding = self._tensors(rows, in_bidding)
        decisions = Decisions(
            *(envs, seats, stakes, bidding, actor_input, critic_input, chosen),
            log_probabilities=log_probabilities[chosen],
            values=values.cpu().numpy() * stakes,
        )
        return decisions, rows - moves.starts[:-1]

    def _stakes(self, observations: np.ndarray, in_bidding: np.ndarray) -> np.ndarray:
        """The unit of values, so that a game of many bombs does not drown the rest."""
        if vars(self.recipe.game)["reward"] == "win":
            return np.ones((len(observations), 1), np.float32)
        bids = HIGHEST_BID * np.where(in_bidding, 1, observations[:, BID])
        return (2 * bids * 2 ** (MOST_DOUBLINGS * observations[:, DOUBLINGS]))[:, None]

    def _judge(self, rollout: list[Step]) -> list[Decisions]:
        """Work back through each game's decisions, of all seats, to their λ-returns."""
        decay = self.settings["gae_lambda"]
        returns = np.zeros((self.envs.num_envs, SEATS), np.float32)
        # A game's last decision in the rollout has no sequel, and only lends its value.
        has_sequel = np.zeros(self.envs.num_envs, bool)
        judged = []
        for step in reversed(rollout):
            returns[step.ended], has_sequel[step.ended] = step.rewards[step.ended], True
            if (made := step.decisions) is None:
                continue
            counted = has_sequel[made.envs]
            targets = np.where(counted[:, None], returns[made.envs], made.values)
            gains = (targets - made.values) / made.stakes
            made.targets, made.advantages, made.counted = self._tensors(
                targets / made.stakes, gains[np.arange(len(gains)), made.seats], counted
            )
            returns[made.envs] = decay * targets + (1 - decay) * made.values
            has_sequel[made.envs] = True
            judged.append(made)
        return judged

    def _learn(self, judged: list[Decisions], progress: float) -> None:
        settings = self.settings
        self.set_learning_rate(settings["learning_rate"] * (1 - progress))
        entropy = np.interp(progress, (0, 1), (settings["entropy"], settings["final_entropy"]))
        spread = torch.cat([made.advantages for made in judged]).std(correction=0) + 1e-8
        minibatches = min(settings["minibatches"], len(judged))
        for _ in range(settings["epochs"]):
            for minibatch in np.array_split(self.rng.permutation(len(judged)), minibatches):
                self.optimizer.zero_grad()
                for index in minibatch:
                    self._loss(judged[index], spread, float(entropy)).backward()
                self.optimizer.step()

    def _loss(self, made: Decisions, spread: Tensor, entropy_bonus: float) -> Tensor:
        with self._precision():
            log_probabilities, values = (
                self.actor(*made.actor_input),
                self.critic(*made.critic_input),
            )
        ratios = (log_probabilities[made.chosen] - made.log_probabilities).exp()
        advantages, clip = made.advantages / spread, self.settings["clip"]
        gain = torch.min(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).sum()
        bonus = torch.where(made.bidding, self.settings["bid_entropy"], 1.0) * entropy_bonus
        games = made.actor_input[-1]
        entropy = -(bonus[games] * log_probabilities.exp() * log_probabilities).sum()
        value_error = ((values - made.targets).square().mean(dim=1) * made.counted).sum()
        return (value_error - gain - entropy) / self.envs.num_envs

    def _tensors(self, *arrays: np.ndarray) -> tuple[Tensor, ...]:
        return tuple(torch.from_numpy(array).to(self.device) for array in arrays)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def policy(self) -> WholeMoveScorer:
        return WholeMoveScorer(self.recipe.game, weights_of(self.actor))

    def close(self) -> None:
        self.envs.close()


@contextmanager
def _no_denormals() -> Iterator[None]:
    """The momentum of an unused input decays into numbers that processors are very slow at."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
