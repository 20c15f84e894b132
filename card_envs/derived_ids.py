"""Ids that a user registered with Gymnasium over ours, with other options or with wrappers."""

from dataclasses import asdict
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from card_envs.core.options import NO_POOL, ON_ILLEGAL
from card_envs.env import CardEnv
from card_envs.wrappers import layers_of, only_watches


def parts_of(spec: EnvSpec) -> tuple[Any, int | None, dict[str, Any], EnvSpec | None] | None:
    """Its game, step limit and options, and the spec if it has wrappers. None is no card game."""
    if str(spec.entry_point).startswith("gymnasium."):
        return None
    with gymnasium.make(spec) as env:
        if not isinstance(env.unwrapped, CardEnv):
            return None
        batch, layers = env.unwrapped.batch, list(layers_of(env))
    options = asdict(batch.game) | {"on_illegal": ON_ILLEGAL[batch.tables["on_illegal"][0]]}
    if batch.game.seats > 1:
        options |= {"seat": batch.seat, "opponent": batch.opponent}
    if batch.tables["num_deals"][0]:
        options |= {name: int(batch.tables[name][0]) for name in NO_POOL}
    limits = [each._max_episode_steps for each in layers if isinstance(each, TimeLimit)]
    wrapped = None if all(map(only_watches, layers)) else spec
    return type(batch.game), min(limits, default=None), options, wrapped
