"""Ids that a user registered with Gymnasium over ours, with other options or with wrappers."""

from dataclasses import asdict
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from card_envs.core.options import ON_ILLEGAL
from card_envs.engine.wrapping import is_passive, layers_of
from card_envs.env import CardEnv


def parts_of(spec: EnvSpec) -> tuple[Any, int | None, dict[str, Any], Any] | None:
    """Its game, step limit, options and wrapper, or None if it is no card game."""
    if str(spec.entry_point).startswith("gymnasium."):
        return None
    with gymnasium.make(spec) as env:
        if not isinstance(env.unwrapped, CardEnv):
            return None
        batch, layers = env.unwrapped.batch, list(layers_of(env))
    options = asdict(batch.game) | {"on_illegal": ON_ILLEGAL[batch.tables["on_illegal"][0]]}
    if batch.game.seats > 1:
        options |= {"seat": batch.seat, "opponent": batch.opponent}
    limits = [each._max_episode_steps for each in layers if isinstance(each, TimeLimit)]
    wrapper = None if all(map(is_passive, layers)) else partial(_rewrap, spec)
    return type(batch.game), min(limits, default=None), options, wrapper


def _rewrap(spec: EnvSpec, inner: gymnasium.Env) -> gymnasium.Env:
    env = gymnasium.make(spec, disable_env_checker=True)
    *_, innermost = (layer for layer in layers_of(env) if not is_passive(layer))
    innermost.env = inner
    return env
