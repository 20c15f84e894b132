"""A Stable-Baselines3 `model.zip` as an agent, with what its training env did to observations."""

import pickle
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, Trusted, check_whole
from card_envs.seating.sb3 import ModelAgent, Normalization, shapes_of, was_normalized

from .siblings import modules_beside, search_too

_NORMALIZER = "vecnormalize.pkl"
_ZOOS_FRAME_STACK = re.compile(r"frame_stack\s*[-:]\s*(\d+)")


def load_zip(
    name: str, /, frame_stack: int | None = None, vecnormalize: str | None = None
) -> ModelAgent:
    """`vecnormalize` is the file of its `VecNormalize`, and `frame_stack` its `VecFrameStack`'s."""
    path = Path(name)
    if not isinstance(name, Trusted):
        raise BadInput(
            f"{path} holds pickles, which run any code that their maker chose when they load; "
            "if you trust it, give --trust, or trust=True"
        )
    data, policy = _read_model(path)
    space = policy.observation_space
    normalizer = _unpickled(Path(str(vecnormalize))) if vecnormalize else _normalizer_of(path, data)
    scaled = normalizer.observation_space if Normalization.of(normalizer) else None
    frames = _frames(path, space, scaled) if frame_stack is None else frame_stack
    check_whole("frame_stack", frames, 1)
    if scaled and shapes_of(space) not in (shapes_of(scaled), shapes_of(scaled, frames)):
        raise BadInput(f"the VecNormalize for {path} has observations of another shape")
    return ModelAgent(
        *(policy, str(name), data, Normalization.of(normalizer), frames),
        stacks_first=bool(scaled) and shapes_of(scaled) == shapes_of(space),
    )


def _read_model(path: Path) -> tuple[dict[str, Any], Any]:
    if not zipfile.is_zipfile(path):
        raise BadInput(f"{path} is not a whole zip file")
    from sb3_contrib.ars.policies import ARSPolicy
    from stable_baselines3.common.save_util import load_from_zip_file

    search_too(Path.cwd())
    try:
        with modules_beside(path.resolve()), warnings.catch_warnings(record=True) as skipped:
            warnings.simplefilter("always")
            data, weights, _ = load_from_zip_file(path, device="cpu")
    except ImportError as error:
        raise BadInput(f"{path} needs the module {error.name}; put it beside the zip") from None
    if not data or "policy" not in weights:
        raise BadInput(f"{path} holds no Stable-Baselines3 model")
    try:
        kind, spaces = data["policy_class"], (data["observation_space"], data["action_space"])
        # The policies of ARS have no optimizer, and so take no learning rate.
        takes_rate = not issubclass(kind, ARSPolicy)
        policy = kind(*spaces, *[lambda progress: 0.0] * takes_rate, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
    except (KeyError, RuntimeError, TypeError) as error:
        cause = skipped[0].message if isinstance(error, KeyError) and skipped else error
        raise BadInput(f"cannot build the policy in {path} again: {cause}") from None
    return data, policy


def _zoo_folder(path: Path) -> Path:
    """It is named after the id, also for `best_model.zip`."""
    return path.parent / path.resolve().parent.name.rpartition("_")[0]


def _frames(path: Path, space: Any, scaled: Any) -> int:
    """The Zoo writes its frame stack down. One around a `VecNormalize` shows in the shapes."""
    for config in (path.with_suffix("") / "config.yml", _zoo_folder(path) / "config.yml"):
        if config.is_file() and (found := _ZOOS_FRAME_STACK.search(config.read_text("utf-8"))):
            return int(found[1])
    return next((n for n in range(2, 65) if scaled and shapes_of(scaled, n) == shapes_of(space)), 1)


def _normalizer_of(path: Path, data: dict[str, Any]) -> Any:
    """From where `CheckpointCallback` or the Zoo puts it, or else from beside the zip."""
    last = data.get("_last_obs")
    if was_normalized(data) is False:
        return None  # it was trained without one, so any file here is another model's
    of_checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", path.stem)
    places = [path.with_name(f"{of_checkpoint}.pkl")] if of_checkpoint != path.stem else []
    beside = [path.with_name(_NORMALIZER), path.with_name("vec_normalize.pkl")]
    places += [path.with_suffix("") / _NORMALIZER, *beside, _zoo_folder(path) / _NORMALIZER]
    if not (found := next(filter(Path.is_file, places), None)):
        return None
    normalizer = _unpickled(found)
    is_named = found not in beside or path.stem == "best_model"
    if is_named or last is None or not normalizer.norm_obs:
        return normalizer
    moments, latest = normalizer.obs_rms, normalizer.old_obs
    if isinstance(moments, dict):
        moments, last, latest = (each[max(moments)] for each in (moments, last, latest))
    if not _has_scaled(moments, normalizer.epsilon, last, latest):
        raise BadInput(
            f"{found} is not the VecNormalize that {path} was saved with; "
            "name the right one, or this one to insist, with the setting vecnormalize=FILE"
        )
    return normalizer


def _has_scaled(moments: Any, epsilon: float, scaled: np.ndarray, latest: np.ndarray) -> bool:
    """Whether these statistics gave the model its last observations.

    Undoing the scaling then gives the env's `latest` ones, or at least the zeros of the game's
    observation. A model that a callback saved is one update behind, so that is undone too.
    """
    scaled, count = scaled[..., -moments.mean.shape[-1] :], moments.count
    if np.shape(latest) != scaled.shape:
        return True
    latest, before = latest.astype(np.float64), max(count - len(latest), 1)
    mean_before = (moments.mean * count - latest.sum(axis=0)) / before
    square = ((moments.var + moments.mean**2) * count - (latest**2).sum(axis=0)) / before
    for mean, variance in [(moments.mean, moments.var), (mean_before, square - mean_before**2)]:
        raw, below_mean = (
            scaled * np.sqrt(abs(variance) + epsilon) + mean,
            (scaled < 0) & (mean > 1e-3),
        )
        has_zeros = below_mean.any() and np.median(abs(raw[below_mean])) < 1e-5
        if has_zeros or np.isclose(raw, latest, atol=1e-5).mean() > 0.9:
            return True
    return False


def _unpickled(path: Path) -> Any:
    try:
        normalizer = pickle.loads(path.read_bytes())
    except (pickle.UnpicklingError, EOFError) as error:
        raise BadInput(f"{path} is damaged: {error}") from None
    if not hasattr(normalizer, "norm_obs"):
        raise BadInput(f"{path} holds no VecNormalize")
    return normalizer
