"""The agent that a run's folder holds."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from card_agents.kit import kit_for
from card_agents.storage.run_files import (
    Weights,
    damaged,
    newest,
    read_json,
    read_tensors,
    write_tensors,
)
from card_agents.storage.run_folder import CHECKPOINT, RUN, WEIGHTS, RunMethod, read_run
from card_envs.core.checks import BadInput, Misfit, quoted
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.seating.player import ONLY_ROW, Player

from .candidate_scorer import CandidateScorer
from .own_network import MakeNetwork, OwnNetworkPolicy
from .policy import Learned, MlpPolicy


def save_policy(folder: Path, policy: Learned) -> None:
    write_tensors(folder / WEIGHTS, policy.weights, {"kind": policy.kind})


def load_policy(
    folder: Path,
    seed: int | None = None,
    deterministic: bool | None = None,
    game: Game | None = None,
    network: MakeNetwork | None = None,
) -> Learned:
    """By default for the game that it was trained on, and playing in the way that the run says."""
    env_id, setup = read_run(folder)
    game, kit = game or setup.game, kit_for(setup.game)
    if not newest(folder / WEIGHTS).exists() and newest(folder / CHECKPOINT).exists():
        raise damaged(folder / WEIGHTS, "is missing; `card-envs train --resume` writes it again")
    weights, notes = read_tensors(folder / WEIGHTS)
    kinds: tuple[type[Learned], ...] = (MlpPolicy, *kit.policies)
    known: dict[str | None, Any] = {each.kind: each for each in kinds}
    variant_of = known.get(notes.kind, Learned).variant_of
    if variant_of(setup.game) != variant_of(game):
        raise Misfit(
            f"the agent in {folder} was trained on {env_id} ({setup.game.variant}), "
            f"so it cannot play {game.variant}"
        )
    if (run := read_json(folder / RUN, RunMethod)).network:
        if network is None:
            raise BadInput(f"the run in {folder} has a network of its own, whose code is not given")
        known = {kind: each for kind, each in known.items() if issubclass(each, CandidateScorer)}
        known[OwnNetworkPolicy.kind] = OwnNetworkPolicy
    if not (policy_type := known.get(notes.kind)):
        kind = quoted(notes.kind)
        raise damaged(folder / WEIGHTS, f"holds a network, {kind}, not for {setup.game.name}")
    if run.network:
        policy_type = partial(policy_type, network=policy_type.build_network(network, game))
    batch = Batch(Setup(setup.game, 0, None, "lose"), 1)
    batch.reset(seeds=[0])
    try:
        Player(policy_type(setup.game, weights)).ask(*batch.report()[:2], ONLY_ROW, batch)
    except RuntimeError as error:
        raise BadInput(f"the weights in {folder} are not those of this network: {error}") from None
    except (KeyError, ValueError, IndexError) as error:
        raise damaged(folder / WEIGHTS, f"does not fit {setup.game.name} ({error})") from None
    deterministic = run.deterministic if deterministic is None else deterministic
    policy = policy_type(game, weights, seed, deterministic)
    policy.winning_actions = kit.winning_actions(game)
    if kit.seats_differ and run.algo != "selfplay":
        policy.trained_seat = setup.seat
    return policy


def weights_in(run: str | os.PathLike[str], kind: str, algo: str) -> Weights:
    """Of a network that serves a search, and that the method `algo` trains."""
    if not isinstance(run, str | os.PathLike):
        raise BadInput(f"a {algo} network is named by its run's folder, not by {quoted(run)}")
    agent = load_policy(Path(run))
    if agent.kind != kind:
        raise BadInput(f"{run} holds no {algo} network; `train --algo {algo}` makes one")
    return agent.weights
