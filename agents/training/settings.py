"""The training methods that all games share, and what each setting may be."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, TypedDict, get_type_hints

import msgspec
from msgspec import Meta

from card_agents.seeds import MOST_EPISODES
from card_envs.core.checks import quoted
from card_envs.core.game import Game
from card_envs.engine.memory import GIB, memory_size

_LARGEST_FLOAT32 = 3e38

Count = Annotated[int, Meta(ge=1, le=2**62, description="a whole number of 1 or more")]
Several = Annotated[int, Meta(ge=2, le=2**62, description="a whole number of 2 or more")]
Episodes = Annotated[
    int, Meta(ge=1, le=MOST_EPISODES, description=f"a whole number from 1 to {MOST_EPISODES:,}")
]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Weight = Annotated[float, Meta(ge=0, le=_LARGEST_FLOAT32, description="a number of 0 or more")]
Widths = Annotated[list[Count], Meta(description="a list of widths, such as [64,64]")]
SomeWidths = Annotated[
    list[Count], Meta(min_length=1, description="a list of at least one width, such as [64]")
]
Name = Annotated[str, Meta(description="a name")]


class Common(TypedDict):
    curve_episodes: Episodes
    final_episodes: Episodes
    envs: Count
    learning_rate: Share


class PolicyGradient(Common):
    n_steps: Count
    n_epochs: Count
    gamma: Share
    gae_lambda: Share
    ent_coef: Weight
    clip_range: Weight
    layers: Widths


class PpoSettings(PolicyGradient):
    batch_size: Several


class DqnSettings(Common):
    buffer_size: Count
    batch_size: Count
    gamma: Share
    target_update_interval: Count
    exploration_fraction: Weight
    exploration_final_eps: Share
    layers: Widths


class ImitateSettings(Common):
    teacher: Name
    n_steps: Count
    batch_size: Count
    n_epochs: Count
    exploration: Share
    layers: Widths


class Method(NamedTuple):
    trainer: str
    """As "module:class", so that torch loads late."""
    settings: type


SHARED_METHODS = {
    "ppo": Method(f"{__package__}.sb3:PpoTrainer", PpoSettings),
    "dqn": Method(f"{__package__}.sb3:DqnTrainer", DqnSettings),
    "imitate": Method(f"{__package__}.imitate:ImitationTrainer", ImitateSettings),
}


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, str) else value


def faults_of(settings: Mapping[str, Any], method: Method, ranges: bool = True) -> Iterator[str]:
    for name, kind in get_type_hints(method.settings, include_extras=True).items():
        try:
            msgspec.convert(_plain(settings[name]), kind if ranges else kind.__origin__)
        except msgspec.ValidationError:
            yield f"{name} must be {kind.__metadata__[0].description}, not {quoted(settings[name])}"


def lack_of_memory(settings: Mapping[str, Any], game: Game) -> str | None:
    """Goes by the least that the settings take, so that it refuses nothing that would fit."""
    inputs = game.layout.size
    rollout = [name for name in ("envs", "n_steps", "horizon") if name in settings]
    needs = {" × ".join(rollout): inputs * math.prod(settings[name] for name in rollout)}
    for name, value in settings.items():
        if name == "buffer_size":
            needs[name] = 2 * inputs * value
        elif name.endswith("layers"):
            # Each weight has a gradient and the optimizer's momentum, and a checkpoint copies it.
            weights = sum(one * other for one, other in pairwise([inputs, *value, 1]))
            needs[name] = 5 * weights + settings["envs"] * sum(value)
    needed = 4 * sum(needs.values())
    if needed <= memory_size():
        return None
    return (
        f"these settings need at least {needed / GIB:,.0f} GiB of memory, and there are "
        f"{memory_size() / GIB:,.0f} GiB; lower {max(needs, key=needs.__getitem__)}"
    )
