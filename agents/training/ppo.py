"""Our own PPO. A network scores each of a game's choices, however many it has.

A subclass says what the choices are, and what the networks are told about them. On a GPU, the games
and those descriptions are there too.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.kit import kit_for
from card_agents.runs.folder import load_policy
from card_envs.core.checks import BadInput, notice, quoted
from card_envs.core.game import Game
from card_envs.jit import arrays
from card_envs.registry import make_vector

from .muon import Muon
from .opponents import Opponents
from .recipe import Recipe
from .rollouts import Decisions, Offer, Step, best_rows, judge
from .trainer import Trainer

_MEASURES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class OwnPpo(Trainer):
    actor: nn.Module
    """Gives a score for each choice."""
    critic: nn.Module
    """Gives what each seat of each game can expect."""
    longest_move = 1
    uses_bfloat16 = False
    plays_on_gpu = True
    adam_momentum = 0.9

    @abstractmethod
    def build(self) -> nn.Module:
        """Set `actor` and `critic`, and return both as one module."""

    @abstractmethod
    def offer(self, free: Tensor) -> Offer:
        """`free` marks the envs that are neither finished nor in the middle of a move."""

    def env_options(self) -> dict[str, Any]:
        return {"opponent": None, "seat": None, "on_illegal": "raise"}

    def outcome(self, decisions: Decisions | None, ended: Tensor) -> Step:
        """What the last step teaches each seat. `finished` still marks the games before it."""
        return Step(decisions, self.info["rewards"], ended)

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        settings, count = self.settings, self.settings["envs"]
        self.bfloat16 = self.uses_bfloat16 and _has_bfloat16(self.device)
        self.is_new = not steps
        self.network = self.build().to(self.device)
        if settings["start_from"] and self.is_new:
            self._adopt(settings["start_from"])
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
        self.last_step: Step | None = None

    def _start_games(self) -> None:
        if self.plays_on_gpu and arrays.is_gpu(self.device):
            try:
                return self._start_games_on(self.device)
            except BadInput as error:
                notice(f"the games stay on the CPU, and only the learning takes the GPU: {error}")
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

    def _adopt(self, name: str) -> None:
        """`trained` is the newest shipped network that has these layers."""
        game = self.shipped_for()
        shipped = kit_for(game).trained.get(game.variant, ()) if name == "trained" else ()
        for folder in shipped[::-1] or [Path(name)]:
            weights = {key: torch.tensor(each) for key, each in load_policy(folder).weights.items()}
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
        with _no_denormals():
            # The last step only lends its values, and is judged in the next rollout.
            rollout = [self.last_step or self._step()]
            rollout += [self._step() for _ in range(self.settings["n_steps"])]
            self.last_step = rollout[-1]
            if judged := judge(rollout, self.settings["gamma"], self.settings["gae_lambda"]):
                self._learn(judged, progress)
        return self.settings["n_steps"] * self.envs.num_envs

    def _step(self) -> Step:
        """One action in every game."""
        free = (self.queued[:, 0] < 0) & ~self.finished
        offer, decisions = self.offer(free), None
        if len(offer.envs):
            decisions, chosen = self._decide(offer)
            offer.forced[offer.envs] = offer.moves[chosen]
        queued = torch.where(free[:, None], offer.forced, self.queued)
        actions = queued[:, 0].clamp(min=0)  # a finished game ignores its action
        self.observations, _, terminated, truncated, self.info = self.envs.step(actions)
        ended = terminated | truncated
        step = self.outcome(decisions, ended)
        later = nn.functional.pad(queued[:, 1:], (0, 1), value=-1)
        self.finished, self.queued = ended, later.masked_fill(ended[:, None], -1)
        return step

    @torch.no_grad()
    def _decide(self, offer: Offer) -> tuple[Decisions, Tensor]:
        inputs = self._for_networks(*offer.actor_input), self._for_networks(*offer.critic_input)
        games, factors = offer.games.to(self.device), offer.entropy_factors
        log_probabilities, values = self._think(*inputs, games)
        drawn = self._with_noise(log_probabilities.to(self.envs.device))
        rows = best_rows(drawn, offer.games, len(offer.envs))
        chosen = rows.to(self.device)
        decisions = Decisions(
            envs=offer.envs,
            seats=self.info["seat"][offer.envs],
            stakes=offer.stakes,
            values=values.to(self.envs.device) * offer.stakes,
            games=games,
            entropy_factors=1.0 if factors is None else factors.to(self.device)[games],
            actor_input=inputs[0],
            critic_input=inputs[1],
            chosen=chosen,
            log_probabilities=log_probabilities[chosen],
        )
        return decisions, rows

    def _with_noise(self, scores: Tensor) -> Tensor:
        """Gumbel's, so that the highest is a draw from the policy."""
        if arrays.is_gpu(scores.device):
            return scores - torch.empty_like(scores).exponential_().log()
        return scores + torch.from_numpy(self.rng.gumbel(size=len(scores)))

    def _think(
        self, actor_input: tuple[Tensor, ...], critic_input: tuple[Tensor, ...], games: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log-probability of each choice among those of its game, and the games' values."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            scores, values = self.actor(*actor_input), self.critic(*critic_input)
        scores = scores.flatten().float()
        zeros = scores.new_zeros(len(values))
        highest = zeros.scatter_reduce(0, games, scores.detach(), "amax", include_self=False)
        scores = scores - highest[games]
        totals = zeros.index_add(0, games, scores.exp())
        return scores - totals.log().index_select(0, games), values.float()

    def _learn(self, judged: list[Decisions], progress: float) -> None:
        """A minibatch is made of whole steps, each of all the games."""
        settings, totals = self.settings, torch.zeros(len(_MEASURES), device=self.device)
        self.set_learning_rate(settings["learning_rate"] * (1 - progress))
        bonus = np.interp(progress, (0, 1), (settings["ent_coef"], settings["final_ent_coef"]))
        spread = torch.cat([made.advantages for made in judged]).std(correction=0) + 1e-8
        wanted = round(settings["envs"] * settings["n_steps"] / settings["batch_size"])
        minibatches = min(max(wanted, 1), len(judged))
        for _ in range(settings["n_epochs"]):
            for minibatch in np.array_split(self.rng.permutation(len(judged)), minibatches):
                self.optimizer.zero_grad()
                for index in minibatch:
                    loss, measures = self._loss(judged[index], spread, float(bonus))
                    loss.backward()
                    totals += measures
                self.optimizer.step()
        count = settings["n_epochs"] * sum(len(made.envs) for made in judged)
        self.measures = dict(zip(_MEASURES, (totals / count).tolist(), strict=True))

    def _loss(self, made: Decisions, spread: Tensor, bonus: float) -> tuple[Tensor, Tensor]:
        log_probabilities, values = self._think(made.actor_input, made.critic_input, made.games)
        changes = log_probabilities[made.chosen] - made.log_probabilities
        ratios, advantages = changes.exp(), made.advantages / spread
        clipped = ratios.clamp(1 - self.settings["clip_range"], 1 + self.settings["clip_range"])
        policy_loss = -torch.min(ratios * advantages, clipped * advantages).sum()
        value_loss = ((values - made.targets).square().mean(dim=1) * made.counted).sum()
        entropies = -log_probabilities.exp() * log_probabilities
        loss = policy_loss + value_loss - bonus * (made.entropy_factors * entropies).sum()
        with torch.no_grad():
            parts = policy_loss, value_loss, entropies, ratios - 1 - changes, ratios != clipped
            measures = torch.stack([each.sum(dtype=torch.float32) for each in parts])
        return loss / self.envs.num_envs, measures

    def _for_networks(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """A rollout keeps them, and in bfloat16 they take half the memory."""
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
