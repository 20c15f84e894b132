"""A training run's folder, and the agent that it holds."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from card_agents.kit import kit_for
from card_agents.players.own_network import MakeNetwork, OwnNetworkPolicy, build_network
from card_agents.players.policy import Learned, MlpPolicy, Weights
from card_envs.core.checks import BadInput, Misfit, quoted
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.engine.batch import Batch
from card_envs.registry import setup_for, stored_id

from .storage import damaged, newest, read_json, read_tensors, write_tensors

RUN = "run.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
CURVE_CSV = "curve.csv"
CURVE_PICTURE = "curve.png"
EVALUATION = "evaluation.json"
TENSORBOARD = "tensorboard"
SUMMARY = "summary.json"


class RunEnv(msgspec.Struct):
    """All of `run.json` that playing needs."""

    env_id: str
    env_options: dict[str, Any]


class _RunMethod(msgspec.Struct):
    algo: Any = None
    network: str | None = None
    deterministic: bool = True


class RunFile(RunEnv):
    """All that resuming needs."""

    format: int
    algo: str
    seed: int
    settings: dict[str, Any]
    steps: int | None
    minutes: float | None
    commands: list[str]
    steps_done: int
    tensorboard: bool = False
    seconds: float = 0
    exact: bool = True
    network: str | None = None
    deterministic: bool = True
    best_response_to: str | None = None


class Findings(msgspec.Struct):
    """What `evaluation.json` holds beside the evaluation."""

    format: int
    findings: dict[str, float]


def read_run(folder: Path) -> tuple[str, Setup]:
    """The id that a run trained on, and its setup."""
    if not folder.is_dir():
        raise BadInput(f"there is no run folder {folder}")
    if not newest(folder / RUN).exists() and (inside := runs_in(folder)):
        raise BadInput(f"{folder} is a folder of runs; name one of them, such as {inside[0]}")
    run = read_json(folder / RUN, RunEnv)
    try:
        return run.env_id, setup_for(stored_id(run.env_id), run.env_options)
    except BadInput as error:
        raise BadInput(f"{folder / RUN} names no installed env: {error}") from None


def network_of(folder: Path) -> str | None:
    """The name of the user's own network that a run trained, if it did."""
    return read_json(folder / RUN, _RunMethod).network if newest(folder / RUN).exists() else None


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
    if setup.game.variant != game.variant:
        raise Misfit(
            f"the agent in {folder} was trained on {env_id} ({setup.game.variant}), "
            f"so it cannot play {game.variant}"
        )
    if not newest(folder / WEIGHTS).exists() and newest(folder / CHECKPOINT).exists():
        raise damaged(folder / WEIGHTS, "is missing; `card-envs train --resume` writes it again")
    weights, notes = read_tensors(folder / WEIGHTS)
    kinds: tuple[type[Learned], ...] = (MlpPolicy, *kit.policies)
    known: dict[str | None, Any] = {each.kind: each for each in kinds}
    if network:
        known[OwnNetworkPolicy.kind] = partial(OwnNetworkPolicy, build_network(network, game))
    elif notes.kind == OwnNetworkPolicy.kind:
        raise BadInput(f"the run in {folder} has a network of its own, whose code is not given")
    if not (policy_type := known.get(notes.kind)):
        kind = quoted(notes.kind)
        raise damaged(folder / WEIGHTS, f"holds a network, {kind}, not for {setup.game.name}")
    batch = Batch(Setup(setup.game, 0, None, "lose"), 1)
    batch.reset(seeds=[0])
    try:
        policy_type(setup.game, weights).act(*batch.report()[:2])
    except RuntimeError as error:
        raise BadInput(f"the weights in {folder} are not those of this network: {error}") from None
    except (KeyError, ValueError, IndexError) as error:
        raise damaged(folder / WEIGHTS, f"does not fit {setup.game.name} ({error})") from None
    run = read_json(folder / RUN, _RunMethod)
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


def runs_in(folder: Path) -> list[Path]:
    """The runs directly inside a folder that is no run itself, as `--seeds` makes it."""
    found = [] if newest(folder / RUN).exists() else [p.parent for p in folder.glob(f"*/{RUN}")]
    return sorted(found, key=lambda path: (len(path.name), path.name))
