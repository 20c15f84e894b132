"""All that a run needs to go on, in one file that is replaced whole."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from card_agents.players.policy import Weights
from card_agents.storage.run_files import (
    Stage,
    damaged,
    newest,
    read_json,
    read_tensors,
    write_tensors,
)
from card_agents.storage.run_folder import CHECKPOINT, CURVE_CSV, EVALUATION, RUN, WEIGHTS, RunFile

from .migration import figures_of
from .trainer import Trainer, weights_of


def save_checkpoint(path: Path, trainer: Trainer, position: Stage) -> None:
    tensors = {f"network/{name}": array for name, array in weights_of(trainer.network).items()}
    for index, moments in trainer.optimizer.state_dict()["state"].items():
        for name, value in moments.items():
            tensors[f"optimizer/{index}/{name}"] = torch.as_tensor(value).cpu().numpy()
    write_tensors(path, tensors, {"position": asdict(position)})


def last_checkpoint(folder: Path | None) -> tuple[Weights | None, Stage]:
    """Only a new run, or one that was killed before its first checkpoint, starts from nothing."""
    if folder is None:
        return None, Stage(0, 0.0, 0.0, [])
    path, run = folder / CHECKPOINT, read_json(folder / RUN, RunFile)
    later_files = (CHECKPOINT, WEIGHTS, CURVE_CSV, EVALUATION)
    if not run.steps_done and not any(newest(folder / name).exists() for name in later_files):
        return last_checkpoint(None)
    tensors, notes = read_tensors(path)
    if (position := notes.position) is None:
        raise damaged(path, "does not say how far the run came")
    # A run writes its checkpoint first, so this is a copy of two different moments.
    if position.steps < run.steps_done:
        raise damaged(
            path,
            f"has {position.steps:,} steps, and {RUN} says {run.steps_done:,}; copy it again, "
            f"or set steps_done to {position.steps} to give up the later ones",
        )
    position.curve = [figures_of(point, notes.format, run.algo) for point in position.curve]
    return tensors, position


def restore(path: Path, tensors: Weights, trainer: Trainer) -> None:
    network: dict[str, torch.Tensor] = {}
    moments: dict[int, dict[str, Any]] = {}
    try:
        for key, array in tensors.items():
            part, _, name = key.partition("/")
            if part == "network":
                network[name] = torch.tensor(array)
            else:
                index, name = name.split("/")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        trainer.network.load_state_dict(network)
        trainer.optimizer.load_state_dict(trainer.optimizer.state_dict() | {"state": moments})
    except (RuntimeError, ValueError, KeyError):
        raise damaged(path, "does not fit the run's settings") from None
