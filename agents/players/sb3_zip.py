"""A Stable-Baselines3 `model.zip` as an agent."""

import pickle
import re
import zipfile
from pathlib import Path
from typing import Any

from card_envs.core.checks import BadInput, Trusted
from card_envs.engine.models import ModelAgent


def load_zip(name: str) -> ModelAgent:
    path = Path(name)
    if not isinstance(name, Trusted):
        raise BadInput(
            f"{path} holds pickles, which run any code that their maker chose when they load; "
            "if you trust it, give --trust, or trust=True"
        )
    if not zipfile.is_zipfile(path):
        raise BadInput(f"{path} is not a whole zip file")
    from stable_baselines3.common.save_util import load_from_zip_file

    data, weights, _ = load_from_zip_file(path, device="cpu")
    if not data or "policy_class" not in data or "policy" not in weights:
        raise BadInput(f"{path} holds no Stable-Baselines3 model")
    spaces = data["observation_space"], data["action_space"]
    policy = data["policy_class"](*spaces, lambda progress: 0.0, **data["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    return ModelAgent(policy, str(name), _normalizer_beside(path), data.get("_last_obs"))


def _normalizer_beside(path: Path) -> Any:
    """Where `CheckpointCallback` or the Zoo puts it, the most specific place first."""
    of_checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", path.stem)
    places = [path.with_name(f"{of_checkpoint}.pkl")] if of_checkpoint != path.stem else []
    places += [path.with_suffix("") / "vecnormalize.pkl", path.with_name("vecnormalize.pkl")]
    # The Zoo's folder is named after the id, also for `best_model.zip`.
    places.append(path.parent / path.resolve().parent.name.rpartition("_")[0] / "vecnormalize.pkl")
    found = next(filter(Path.is_file, places), None)
    try:
        return found and pickle.loads(found.read_bytes())
    except (pickle.UnpicklingError, EOFError) as error:
        raise BadInput(f"{found} is damaged: {error}") from None
