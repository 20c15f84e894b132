"""The loop of the methods that fit a network to targets: collect, store, fit by minibatches."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, entropy_and_kl

Examples = tuple[np.ndarray, ...]
"""Arrays of inputs and targets, each with one row for each example."""

_LOGGED_EXAMPLES = 512  # on which the log's entropy and KL divergence are measured


class SupervisedTrainer(Trainer):
    """Each round plays games, stores their examples, and fits the network to `training_set`.

    A checkpoint leaves the replay buffer out, so a resumed run fills it anew.
    """

    buffer_rounds = 1

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.replay_buffer: deque[Examples] = deque(maxlen=self.buffer_rounds)
        self.round_steps = self.settings["envs"] * self.settings.get("n_steps", 1)
        self.rounds = steps // self.round_steps

    @abstractmethod
    def collect(self, seeds: range) -> Examples:
        """Play one round. A method that deals new games in each round deals those of `seeds`."""

    @abstractmethod
    def losses(self, batch: Examples) -> Iterator[Tensor]:
        """The batch's mean loss, whole or in parts whose gradients are accumulated."""

    @abstractmethod
    def probabilities(self, examples: Examples) -> Tensor:
        """The network's predictions, as one distribution in each row."""

    def schedule(self, progress: float) -> float:
        """The factor on the learning rate."""
        return 1 - progress

    def training_set(self) -> Examples:
        return self.replay_buffer[-1]

    def advance(self, progress: float) -> int:
        first = self.env_seed + self.rounds * self.round_steps
        self.replay_buffer.append(self.collect(range(first, first + self.round_steps)))
        self.set_learning_rate(self.settings["learning_rate"] * self.schedule(progress))
        self._fit(self.training_set())
        self.rounds += 1
        return self.round_steps

    def _fit(self, examples: Examples) -> None:
        count, predict = len(examples[0]), torch.no_grad()(self.probabilities)
        logged = tuple(each[:_LOGGED_EXAMPLES] for each in examples)
        epochs = self.settings.get("n_epochs", 1)
        batches = max(count // self.settings["batch_size"], 1)
        before, losses = predict(logged), []
        for _ in range(epochs):
            for rows in np.array_split(torch.randperm(count).numpy(), batches):
                self.optimizer.zero_grad()
                for loss in self.losses(tuple(each.take(rows, axis=0) for each in examples)):
                    loss.backward()
                    losses.append(loss.detach())
                self.optimizer.step()
        self.measures = entropy_and_kl(before, predict(logged))
        self.measures["loss"] = torch.stack(losses).sum().item() / (epochs * batches)


def concatenated(parts: Iterable[Examples]) -> Examples:
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
