"""A training run's folder, and the agent that it holds."""

from pathlib import Path
from typing import Any

from card_envs.checks import quoted
from card_envs.options import Setup, setup_for
from card_envs.tables import Tables

from .kit import kit_for
from .policy import MlpPolicy, Policy
from .storage import damaged, read_json, read_tensors, write_tensors

RUN = "run.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
CURVE_TABLE = "curve.csv"
CURVE_PICTURE = "curve.png"
EVALUATION = "evaluation.json"


def read_run(folder: Path) -> tuple[dict[str, Any], Setup]:
    """A run's description, and the env that it trained on."""
    if not folder.is_dir():
        raise ValueError(f"there is no run folder {folder}")
    run = read_json(folder / RUN)
    if not isinstance(run.get("env_options"), dict):
        raise damaged(folder / RUN, "has no 'env_options'")
    try:
        return run, setup_for(run.get("env_id", ""), run["env_options"])
    except ValueError as error:
        raise damaged(folder / RUN, f"names no env of ours: {error}") from None


def save_policy(folder: Path, policy: Policy) -> None:
    write_tensors(folder / WEIGHTS, policy.weights, {"kind": policy.kind})


def load_policy(folder: Path, seed: int | None = None, deterministic: bool = True) -> Policy:
    _, setup = read_run(folder)
    kit = kit_for(setup.game)
    weights, notes = read_tensors(folder / WEIGHTS)
    known: tuple[type[Policy], ...] = (MlpPolicy, *kit.policies)
    for policy_type in known:
        if policy_type.kind == notes.get("kind"):
            break
    else:
        kind = quoted(notes.get("kind"))
        raise damaged(folder / WEIGHTS, f"holds a network, {kind}, not for {setup.game.name}")
    tables = Tables(Setup(setup.game, 0, None, "lose"), 1)
    tables.reset(seeds=[0])
    try:
        policy_type(setup.game, weights).act(*tables.report()[:2])
    except (KeyError, ValueError, IndexError) as error:
        raise damaged(folder / WEIGHTS, f"does not fit {setup.game.name} ({error})") from None
    policy = policy_type(setup.game, weights, seed, deterministic)
    if kit.seats_differ:
        policy.trained_seat = setup.seat
    return policy
