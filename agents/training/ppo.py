"""Proximal policy optimization (PPO; Schulman and others, 2017) over candidate moves.

It has the clipped objective, an entropy bonus and GAE. It differs from the usual PPO in these ways:
- The actor scores each candidate move, and the policy is a softmax over a game's candidates. Their
  number varies, and a move may take several env steps. A subclass lists them and their features.
- The critic is a separate network that may see hidden cards, and gives a value for every seat.
- A minibatch consists of whole rollout steps, each with the samples of all envs.
- Advantages are divided by their standard deviation over the rollout, but are not centred.
- Neither values nor gradients are clipped.

The learning rate and the entropy coefficient are annealed linearly. On a GPU, the games and their
features are computed there too.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.catalog import load_network
from card_agents.kit import kit_for
from card_agents.runs.folder import load_policy
from card_envs.core.checks import BadInput, quoted
from card_envs.core.game import Game
from card_envs.jit import arrays
from card_envs.registry import make_vector
from card_envs.tensors import GpuFailure

from .muon import Muon
from .opponents import Opponents
from .recipe import Recipe
from .rollouts import Candidates, RolloutStep, Samples, argmax_by_game, compute_gae
from .trainer import Trainer, gpu_memory_errors

_MEASURES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class CandidatePpo(Trainer):
    actor: nn.Module
    """Gives a logit for each candidate move."""
    critic: nn.Module
    """Gives a value for each game and seat."""
    longest_move = 1
    """The most actions that one move takes."""
    uses_bfloat16 = False
    plays_on_gpu = True
    adam_momentum = 0.9

    @abstractmethod
    def build(self) -> nn.Module:
        """Set `actor` and `critic`, and return both as one module."""

    @abstractmethod
    def candidates(self, free: Tensor) -> Candidates:
        """`free` marks the envs that are neither finished nor in the middle of a move."""

    def env_options(self) -> dict[str, Any]:
        all_seats = {"opponent": None, "seat": None} if self.recipe.game.seats > 1 else {}
        return {**all_seats, "on_illegal": "raise"}

    def outcome(self, samples: Samples | None, ended: Tensor) -> RolloutStep:
        """The latest step's rewards, which a subclass may shape. `finished` is not updated yet."""
        return RolloutStep(samples, self.info["rewards"], ended)

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        settings, count = self.settings, self.settings["envs"]
        self.bfloat16 = self.uses_bfloat16 and _has_bfloat16(self.device)
        self.is_new = not steps
        self.network = self.build().to(self.device)
        if settings["start_from"] and self.is_new:
            self._load_actor(settings["start_from"])
        parameters, decay = self.network.parameters(), settings["weight_decay"]
        if settings["optimizer"] == "muon":
            self.optimizer = Muon(parameters, decay)
        else:
            self.optimizer = torch.optim.AdamW(
                parameters, betas=(self.adam_momentum, 0.999), weight_decay=decay, fused=True
            )
        self.rng = np.random.default_rng(self.env_seed)
        self._start_games()
        self.finished = torch.zeros(count, dtype=torch.bool, device=self.envs.device)
        self.queued = torch.full((count, self.longest_move), -1, device=self.envs.device)
        """The remaining actions of each env's move, padded with -1."""
        self.last_step: RolloutStep | None = None

    def _start_games(self) -> None:
        if self.plays_on_gpu and arrays.is_gpu(self.device):
            try:
                return self._start_games_on(self.device)
            except GpuFailure:
                raise
            except BadInput as error:
                reason = str(error).splitlines()[0].rstrip(":")
                self.caveat = f"the games stay on the CPU, while the GPU learns, since {reason}"
        return self._start_games_on("cpu")

    def _start_games_on(self, device: torch.device | str) -> None:
        recipe, count = self.recipe, self.settings["envs"]
        options = recipe.env_options | self.env_options() | {"threads": recipe.threads}
        self.envs = make_vector(recipe.env_id, count, device=device, **options)
        self.opponents = Opponents(recipe, self.envs, self.policy, self.rng)
        self.observations, self.info = self.envs.reset(seed=self.env_seed)

    def shipped_for(self) -> Game:
        """The game whose agent `start_from=trained` takes."""
        return self.recipe.game

    def _load_actor(self, name: str) -> None:
        """`trained` is the newest shipped network that has these layers."""
        game = self.shipped_for()
        shipped = kit_for(game).trained.get(game.variant, ()) if name == "trained" else ()
        own = load_network(self.recipe.network) if self.recipe.network else None
        for folder in shipped[::-1] or [Path(name)]:
            weights = {
                key: torch.tensor(each)
                for key, each in load_policy(folder, network=own).weights.items()
            }
            with suppress(RuntimeError):
                self.actor.load_state_dict(weights)
                return
        shapes = [each for each in self.settings if "layers" in each and each != "critic_layers"]
        raise BadInput(
            f"start_from needs a {self.recipe.algo} run of this game with the same "
            f"{' and '.join(shapes)}, which {quoted(name)} is not"
        )

    def advance(self, progress: float) -> int:
        self.opponents.renew(progress)
        with _no_denormals(), gpu_memory_errors():
            # The last step only supplies values to bootstrap from, so it starts the next rollout.
            self.network.eval()  # for a user's dropout or batch normalization
            rollout = [self.last_step or self._step()]
            rollout += [self._step() for _ in range(self.settings["n_steps"])]
            self.last_step = rollout[-1]
            if buffer := compute_gae(rollout, self.settings["gamma"], self.settings["gae_lambda"]):
                self.network.train()
                self._update(buffer, progress)
        return self.settings["n_steps"] * self.envs.num_envs

    def _step(self) -> RolloutStep:
        """Play one action in every env."""
        free = (self.queued[:, 0] < 0) & ~self.finished
        candidates, samples = self.candidates(free), None
        if len(candidates.envs):
            samples, chosen = self._sample(candidates)
            candidates.forced[candidates.envs] = candidates.moves[chosen]
        queued = torch.where(free[:, None], candidates.forced, self.queued)
        actions = queued[:, 0].clamp(min=0)  # a finished game ignores its action
        self.observations, _, terminated, truncated, self.info = self.envs.step(actions)
        ended = terminated | truncated
        step = self.outcome(samples, ended)
        later = nn.functional.pad(queued[:, 1:], (0, 1), value=-1)
        self.finished, self.queued = ended, later.masked_fill(ended[:, None], -1)
        return step

    @torch.no_grad()
    def _sample(self, candidates: Candidates) -> tuple[Samples, Tensor]:
        inputs = (
            self._for_networks(*candidates.actor_input),
            self._for_networks(*candidates.critic_input),
        )
        games, factors = candidates.games.to(self.device), candidates.entropy_factors
        log_probabilities, values = self._evaluate(*inputs, games)
        noisy = self._with_gumbel_noise(log_probabilities.to(self.envs.device))
        rows = argmax_by_game(noisy, candidates.games, len(candidates.envs))
        chosen = rows.to(self.device)
        samples = Samples(
            envs=candidates.envs,
            seats=self.info["seat"][candidates.envs],
            value_scales=candidates.value_scales,
            values=values.to(self.envs.device) * candidates.value_scales,
            games=games,
            entropy_factors=1.0 if factors is None else factors.to(self.device)[games],
            actor_input=inputs[0],
            critic_input=inputs[1],
            chosen=chosen,
            log_probabilities=log_probabilities[chosen],
        )
        return samples, rows

    def _with_gumbel_noise(self, scores: Tensor) -> Tensor:
        """The Gumbel-max trick: the argmax of the result is a sample from the policy."""
        if arrays.is_gpu(scores.device):
            return scores - torch.empty_like(scores).exponential_().log()
        return scores + torch.from_numpy(self.rng.gumbel(size=len(scores)))

    def _evaluate(
        self, actor_input: tuple[Tensor, ...], critic_input: tuple[Tensor, ...], games: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each candidate's log-probability, by a softmax within its game, and the games' values."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            scores, values = self.actor(*actor_input), self.critic(*critic_input)
        scores = scores.flatten().float()
        zeros = scores.new_zeros(len(values))
        highest = zeros.scatter_reduce(0, games, scores.detach(), "amax", include_self=False)
        scores = scores - highest[games]
        totals = zeros.index_add(0, games, scores.exp())
        return scores - totals.log().index_select(0, games), values.float()

    def _update(self, buffer: list[Samples], progress: float) -> None:
        settings, totals = self.settings, torch.zeros(len(_MEASURES), device=self.device)
        self.set_learning_rate(settings["learning_rate"] * (1 - progress))
        ent_coef = np.interp(progress, (0, 1), (settings["ent_coef"], settings["final_ent_coef"]))
        advantage_std = torch.cat([each.advantages for each in buffer]).std(correction=0) + 1e-8
        wanted = round(settings["envs"] * settings["n_steps"] / settings["batch_size"])
        minibatches = min(max(wanted, 1), len(buffer))
        for _ in range(settings["n_epochs"]):
            for minibatch in np.array_split(self.rng.permutation(len(buffer)), minibatches):
                self.optimizer.zero_grad()
                for index in minibatch:
                    loss, measures = self._loss(buffer[index], advantage_std, float(ent_coef))
                    loss.backward()
                    totals += measures
                self.optimizer.step()
        count = settings["n_epochs"] * sum(len(samples.envs) for samples in buffer)
        self.measures = dict(zip(_MEASURES, (totals / count).tolist(), strict=True))

    def _loss(
        self, samples: Samples, advantage_std: Tensor, ent_coef: float
    ) -> tuple[Tensor, Tensor]:
        log_probabilities, values = self._evaluate(
            samples.actor_input, samples.critic_input, samples.games
        )
        log_ratios = log_probabilities[samples.chosen] - samples.log_probabilities
        ratios, advantages = log_ratios.exp(), samples.advantages / advantage_std
        clipped = ratios.clamp(1 - self.settings["clip_range"], 1 + self.settings["clip_range"])
        policy_loss = -torch.min(ratios * advantages, clipped * advantages).sum()
        value_loss = ((values - samples.targets).square().mean(dim=1) * samples.has_target).sum()
        entropies = -log_probabilities.exp() * log_probabilities
        loss = policy_loss + value_loss - ent_coef * (samples.entropy_factors * entropies).sum()
        with torch.no_grad():
            parts = policy_loss, value_loss, entropies, ratios - 1 - log_ratios, ratios != clipped
            measures = torch.stack([each.sum(dtype=torch.float32) for each in parts])
        return loss / self.envs.num_envs, measures

    def _for_networks(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """Move inputs to the networks. In bfloat16, a rollout of them takes half the memory."""
        return tuple(
            each.to(
                self.device, torch.bfloat16 if self.bfloat16 and each.is_floating_point() else None
            )
            for each in tensors
        )

    def close(self) -> None:
        self.envs.close()


@contextmanager
def _no_denormals() -> Iterator[None]:
    """The momentum of an unused weight decays into denormal floats, which are slow on a CPU."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
