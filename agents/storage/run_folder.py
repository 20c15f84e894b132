"""A training run's folder."""

from pathlib import Path
from typing import Any

import msgspec

from card_envs.core.checks import BadInput
from card_envs.core.options import Setup
from card_envs.registry import setup_for, stored_id

from .run_files import newest, read_json

RUN = "run.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
CURVE_CSV = "curve.csv"
CURVE_PICTURE = "curve.png"
CHART = "chart.png"
EVALUATION = "evaluation.json"
TENSORBOARD = "tensorboard"
SUMMARY = "summary.json"


class RunEnv(msgspec.Struct):
    """All of `run.json` that playing needs."""

    env_id: str
    env_options: dict[str, Any]


class RunMethod(msgspec.Struct):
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
    return read_json(folder / RUN, RunMethod).network if newest(folder / RUN).exists() else None


def runs_in(folder: Path) -> list[Path]:
    """The runs directly inside a folder that is no run itself, as `--seeds` makes it."""
    found = [] if newest(folder / RUN).exists() else [p.parent for p in folder.glob(f"*/{RUN}")]
    return sorted(found, key=lambda path: (len(path.name), path.name))
