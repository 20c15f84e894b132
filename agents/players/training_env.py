"""Refuses a Stable-Baselines3 model whose own env shows it something that ours would not."""

import copy
import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from card_envs.core.checks import Misfit, notice
from card_envs.env import CardEnv
from card_envs.seating.player import ONLY_ROW
from card_envs.seating.sb3 import is_sb3s_own
from card_envs.wrappers import MaskInObservation, layers_of, only_watches

from .wrapped import trial_game

_KNOWN_LAYERS = (
    *("VecNormalize", "VecFrameStack", "VecExtractDictObs"),
    *("VecMonitor", "VecCheckNan", "VecVideoRecorder"),
)
_TRIAL_GAMES = 20


def check_training_env(agent: Any, remedy: str) -> None:
    """For an agent that is to play without wrappers."""
    layers = getattr(agent, "env_layers", ())
    if getattr(agent, "takes_masks", False) and not layers:
        notice(f"the model gets the game's own masks; if it was trained under others, {remedy}")
    for layer in layers:
        if is_sb3s_own(layer, *_KNOWN_LAYERS):
            continue
        try:
            differs = _differs(layer)
        except Exception as error:  # a wrapper may hold what cannot be copied, or run in a process
            raise Misfit(
                f"{agent.name} was trained under wrappers that cannot be tried "
                f"inside its {type(layer).__name__}, and that may change its observations, masks "
                f"or actions; {remedy}"
            ) from error
        if differs:
            raise Misfit(
                f"{agent.name} was trained under {differs}, which changes its "
                f"observations, masks or actions; {remedy}"
            )


def _differs(layer: Any) -> str | None:
    """The names of the wrappers, if a trial on a copy shows that they change anything."""
    if is_sb3s_own(layer, "SubprocVecEnv") and not layer.closed:
        masker = getattr(sys.modules.get("sb3_contrib.common.wrappers"), "ActionMasker", None)
        kinds = filter(None, (gymnasium.ObservationWrapper, gymnasium.ActionWrapper, masker))
        if any(layer.env_is_wrapped(kind, [0])[0] for kind in kinds):
            raise NotImplementedError("they run in other processes")
    elif is_sb3s_own(layer, "VecEnvWrapper"):
        twin = copy.deepcopy(layer)
        given = twin.venv.reset()
        twin.venv.reset = lambda: copy.deepcopy(given)
        return None if data_equivalence(twin.reset(), given) else type(layer).__name__
    elif is_sb3s_own(layer, "DummyVecEnv") and isinstance(layer.envs[0].unwrapped, CardEnv):
        wrappers = list(layers_of(layer.envs[0]))
        own = [w for w in wrappers if not only_watches(w) and type(w) is not MaskInObservation]
        without_logs = {id(getattr(each, "results_writer", None)): None for each in wrappers}
        if own and not _passes_all_on(copy.deepcopy(layer.envs[0], without_logs)):
            return " and ".join(type(each).__name__ for each in own)
    return None


def _passes_all_on(env: Any) -> bool:
    core = env.unwrapped
    if env.action_space != core.action_space:
        return False
    for seed in range(_TRIAL_GAMES):
        for observation in trial_game(env, seed):
            (own,), (mask,) = core.batch.observe(ONLY_ROW, core.batch.tables["viewer"])
            given = (
                observation.get("observation", ()) if isinstance(observation, dict) else observation
            )
            masks = env.get_wrapper_attr("action_masks")
            same_mask = core.batch.state().over or np.array_equal(masks(), mask)
            if not (same_mask and np.array_equal(given, own)):
                return False
    return not any(isinstance(each, gymnasium.ActionWrapper) for each in layers_of(env))
