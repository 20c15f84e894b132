"""Proximal policy optimization (PPO; Schulman and others, 2017) over candidate moves.

It has the clipped objective, an entropy bonus and GAE. It differs from the usual PPO in these ways:
- The actor scores each candidate move, and the policy is a softmax over a game's candidates. Their
  number varies, and a move may take several env steps. A subclass lists them and their features.
- The critic is a separate network that may see hidden cards, and gives a value for every seat.
- An update may train on only the decisions with the largest absolute advantages, which is
  advantage filtering (Sokota and others, 2026).
- Advantages are divided by their standard deviation over the rollout, but are not centred.
- Neither values nor gradients are clipped.

The learning rate and the entropy coefficient are annealed linearly. On a GPU, the games and their
features are computed there too.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from card_agents.evaluation.cores import core_count
from card_agents.kit import kit_for
from card_agents.players.catalog import load_network
from card_agents.players.trained import load_policy
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, gpu_memory_errors
from card_envs.core.checks import BadInput, listed, quoted
from card_envs.core.game import Game
from card_envs.jit import arrays
from card_envs.registry import make_vector
from card_envs.tensors import GpuFailure

from .muon import Muon
from .opponents import Opponents
from .rollouts import (
    Candidates,
    Experience,
    Inputs,
    RolloutStep,
    Samples,
    argmax_by_game,
    compute_gae,
    joined,
    log_softmax_by_game,
    minibatches,
    rows_above_quantile,
)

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
        """Set `actor` and `critic`, and return both as one module, in that order."""

    @abstractmethod
    def candidates(self, free: Tensor) -> Candidates:
        """`free` marks the envs that are neither finished nor in the middle of a move."""

    def logits(self, inputs: Inputs) -> Tensor:
        return self.actor(inputs.moves)

    def penalty(self, inputs: Inputs, log_probabilities: Tensor) -> Tensor | float:
        """A further term of the loss, summed over the decisions."""
        return 0.0

    def env_options(self) -> dict[str, Any]:
        all_seats = {"opponent": None, "seat": None} if self.game.seats > 1 else {}
        return {**all_seats, "on_illegal": "raise"}

    def outcome(self, ended: Tensor) -> tuple[Tensor, Tensor]:
        """The latest step's rewards, and the games that it ends. `finished` is not updated yet."""
        return self.info["rewards"], ended

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        settings, count = self.settings, self.settings["envs"]
        self.bfloat16 = self.uses_bfloat16 and _has_bfloat16(self.device)
        self.network = self.build().to(self.device)
        if settings["start_from"] and self.is_new:
            self._load_actor(settings["start_from"])
        parameters = [{"params": each.parameters()} for each in (self.actor, self.critic)]
        decay = settings["weight_decay"]
        if settings["optimizer"] == "muon":
            self.optimizer = Muon(parameters, decay, self.bfloat16)
        else:
            self.optimizer = torch.optim.AdamW(
                parameters, betas=(self.adam_momentum, 0.999), weight_decay=decay, fused=True
            )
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
        options = recipe.env_options | self.env_options() | {"threads": core_count()}
        self.envs = make_vector(recipe.env_id, count, device=device, **options)
        self.opponents = Opponents(recipe, self.envs, self.policy, self.rng)
        self.observations, self.info = self.envs.reset(seed=self.env_seed)

    def face(self, opponent: Any, sides: tuple[tuple[int, ...], ...]) -> None:
        """Start again, with the tables shared among the sides and this agent in all other seats."""
        self.envs.set_opponent(opponent)
        self.envs.batch.share_among(sides)
        self.observations, self.info = self.envs.reset(seed=self.env_seed)

    def shipped_for(self) -> Game:
        """The game whose agent `start_from=trained` takes."""
        return self.game

    def _load_actor(self, name: str) -> None:
        game, own = self.shipped_for(), self.recipe.network
        shipped = kit_for(game).trained.get(game.variant, ())
        folders = {f"trained-v{number}": folder for number, folder in enumerate(shipped)}
        folders |= {"trained": shipped[kit_for(game).usual_trained(game)]} if shipped else {}
        start = load_policy(
            folders.get(name, Path(name)), network=load_network(own) if own else None
        )
        try:
            self.actor.load_state_dict({k: torch.tensor(v) for k, v in start.weights.items()})
        except RuntimeError:
            shapes = [each for each in self.settings if "layers" in each and "critic" not in each]
            shapes = (["network"] if own else shapes) + ["features"] * ("features" in self.settings)
            others = [each for each in folders if each != name and name in folders]
            raise BadInput(
                f"start_from needs a {self.recipe.algo} run of this game with the same "
                f"{' and '.join(shapes)}, which {quoted(name)} is not"
                + (f"; the other shipped networks are {listed(others)}" if others else "")
            ) from None

    def advance(self, progress: float) -> int:
        self.opponents.renew(progress)
        with _no_denormals(), gpu_memory_errors():
            rollout = self.rollout(self.settings["n_steps"])
            if buffer := compute_gae(rollout, self.settings["gamma"], self.settings["gae_lambda"]):
                self.network.train()
                self._update(joined(buffer), progress)
        return self.settings["n_steps"] * self.envs.num_envs

    def rollout(self, steps: int) -> list[RolloutStep]:
        """With one step more, which only supplies values to bootstrap from and starts the next."""
        self.network.eval()  # for a user's dropout or batch normalization
        rollout = [self.last_step or self._step()]
        rollout += [self._step() for _ in range(steps)]
        self.last_step = rollout[-1]
        return rollout

    def _step(self) -> RolloutStep:
        """Play one action in every env."""
        free = (self.queued[:, 0] < 0) & ~self.finished
        candidates, samples = self.candidates(free), None
        if len(candidates.envs):
            samples, chosen = self._sample(candidates)
            candidates.forced[candidates.envs] = candidates.actions[chosen]
        queued = torch.where(free[:, None], candidates.forced, self.queued)
        actions = queued[:, 0].clamp(min=0)  # a finished game ignores its action
        self.observations, _, terminated, truncated, self.info = self.envs.step(actions)
        ended = terminated | truncated
        step = RolloutStep(samples, *self.outcome(ended))
        later = nn.functional.pad(queued[:, 1:], (0, 1), value=-1)
        self.finished, self.queued = ended, later.masked_fill(ended[:, None], -1)
        return step

    @torch.no_grad()
    def _sample(self, candidates: Candidates) -> tuple[Samples, Tensor]:
        inputs, count = candidates.inputs.map(self._for_networks), len(candidates.envs)
        log_probabilities, values = self._evaluate(inputs)
        noisy = self._with_gumbel_noise(log_probabilities.to(self.envs.device))
        rows = argmax_by_game(noisy, candidates.inputs.games, count)
        chosen, factors = rows.to(self.device), candidates.entropy_factors
        samples = Samples(
            envs=candidates.envs,
            seats=self.info["seat"][candidates.envs],
            value_scales=candidates.value_scales,
            values=values.to(self.envs.device) * candidates.value_scales,
            inputs=inputs,
            chosen=chosen,
            log_probabilities=log_probabilities[chosen],
            entropy_factors=(noisy.new_ones(count) * factors).to(values),
        )
        return samples, rows

    def _with_gumbel_noise(self, scores: Tensor) -> Tensor:
        """The Gumbel-max trick: the argmax of the result is a sample from the policy."""
        if arrays.is_gpu(scores.device):
            return scores - torch.empty_like(scores).exponential_().log()
        return scores + torch.from_numpy(self.rng.gumbel(size=len(scores)))

    def _evaluate(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Each candidate's log-probability, by a softmax within its game, and the games' values."""
        games, given = inputs.games, inputs.map(padded) if self.bfloat16 else inputs
        if self.recipe.network and not self.bfloat16:  # it may change its arguments in place
            given = inputs.map(torch.clone)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            scores, values = self.logits(given), self.critic(*given.critic)
        scores, values = scores.flatten()[: len(games)].float(), values[: len(inputs.positions)]
        return log_softmax_by_game(scores, games, len(values)), values.float()

    def _anneal(self, progress: float) -> float:
        """Set the learning rates, and return the entropy coefficient."""
        settings = self.settings
        self.set_learning_rate(settings["learning_rate"] * (1 - progress))
        actor, _ = self.optimizer.param_groups
        actor["lr"] *= settings["actor_lr_factor"] * (progress >= settings["critic_warmup"])
        return (1 - progress) * settings["ent_coef"] + progress * settings["final_ent_coef"]

    def _update(self, batch: Experience, progress: float) -> None:
        settings, totals = self.settings, torch.zeros(len(_MEASURES), device=self.device)
        ent_coef, advantages = self._anneal(progress), batch.advantages
        rows = rows_above_quantile(advantages, settings["advantage_quantile"])
        advantages /= advantages[rows].std(correction=0) + 1e-8
        wanted = round(settings["envs"] * settings["n_steps"] / settings["batch_size"])
        count = min(max(wanted, 1), len(rows))
        for _ in range(settings["n_epochs"]):
            order = torch.randperm(len(rows), device=self.device)
            for minibatch in minibatches(batch, rows[order], count):
                self.optimizer.zero_grad()
                loss, measures = self._loss(minibatch, ent_coef)
                loss.backward()
                self.optimizer.step()
                totals += measures
        means = totals / (settings["n_epochs"] * len(rows))
        self.measures = dict(zip(_MEASURES, means.tolist(), strict=True))

    def _loss(self, batch: Experience, ent_coef: float) -> tuple[Tensor, Tensor]:
        log_probabilities, values = self._evaluate(batch.inputs)
        log_ratios = log_probabilities[batch.chosen] - batch.log_probabilities
        ratios, advantages = log_ratios.exp(), batch.advantages
        clipped = ratios.clamp(1 - self.settings["clip_range"], 1 + self.settings["clip_range"])
        policy_loss = -torch.min(ratios * advantages, clipped * advantages).sum()
        value_loss = ((values - batch.targets).square().mean(dim=1) * batch.has_target).sum()
        entropies = -log_probabilities.exp() * log_probabilities
        bonus = ent_coef * (batch.entropy_factors[batch.inputs.games] * entropies).sum()
        bonus = bonus - self.penalty(batch.inputs, log_probabilities)
        with torch.no_grad():
            parts = policy_loss, value_loss, entropies, ratios - 1 - log_ratios, ratios != clipped
            measures = torch.stack([each.sum(dtype=torch.float32) for each in parts])
        return (policy_loss + value_loss - bonus) / len(ratios), measures

    def _for_networks(self, tensor: Tensor) -> Tensor:
        """In bfloat16, a rollout of inputs takes half the memory."""
        halved = self.bfloat16 and tensor.is_floating_point()
        return tensor.to(self.device, torch.bfloat16 if halved else None)

    def close(self) -> None:
        self.envs.close()


def padded(tensor: Tensor) -> Tensor:
    """With rows of zeros added, so that only eight lengths occur in each doubling.

    Torch compiles a product of bfloat16 matrices for each new shape, which takes ten times as long
    as the product.
    """
    unit = 1 << max(len(tensor).bit_length() - 4, 4)
    return torch.cat([tensor, tensor.new_zeros((-len(tensor) % unit, *tensor.shape[1:]))])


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
