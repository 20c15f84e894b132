"""The settings of the shared methods: what each means, and what it may be."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

import msgspec
from msgspec import Meta

from card_agents.evaluation.seeds import MOST_EPISODES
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
Names = Annotated[list[str], Meta(min_length=1, description="a list of names, such as [self,past]")]
Optimizer = Annotated[Literal["adam", "muon"], Meta(description="adam or muon")]

# A setting's last annotation is its meaning, which `card-envs list` shows.
Layers = Annotated[Widths, "the widths of the hidden layers"]
_BATCH = "the samples in one step of the optimizer"
BatchSize = Annotated[Count, _BATCH]
Rollout = Annotated[Count, "the steps of each game between updates"]
Epochs = Annotated[Count, "the passes over those steps"]
Gamma = Annotated[Share, "the discount of each step"]
Lambda = Annotated[Share, "0 trusts the next estimate of the value, and 1 only the real outcome"]
GradientNorm = Annotated[Weight, "the norm to which a larger gradient is scaled down"]
Features = Annotated[
    Literal["engineered", "raw"],
    Meta(description="engineered or raw"),
    "what the actor reads: our `engineered` features, or `raw` observations and moves' cards",
]
Whole = Annotated[int, Meta(ge=0, le=2**62, description="a whole number of 0 or more")]
CountOrAll = Annotated[int, Meta(ge=-1, le=2**62, description="a whole number of -1 or more")]


class Common(TypedDict):
    curve_episodes: Annotated[Episodes, "the deals played for each point of the curve"]
    final_episodes: Annotated[Episodes, "the deals of the final evaluation"]
    envs: Annotated[Count, "the games played at once"]
    learning_rate: Annotated[Share, "the first learning rate, which falls over the run"]


class PolicyGradient(Common):
    n_steps: Rollout
    gamma: Gamma
    gae_lambda: Lambda
    ent_coef: Annotated[Weight, "the bonus for entropy, which keeps a policy exploring"]


class A2cSettings(PolicyGradient):
    vf_coef: Annotated[Weight, "the weight of the critic's loss"]
    max_grad_norm: GradientNorm
    layers: Layers


class Clipped(PolicyGradient):
    n_epochs: Epochs
    clip_range: Annotated[Weight, "the share by which an update may move a probability"]


class PpoSettings(Clipped, A2cSettings):
    batch_size: Annotated[Several, _BATCH]


class OwnPpoSettings(Clipped):
    batch_size: BatchSize
    final_ent_coef: Annotated[Weight, "what `ent_coef` has become at the end of the run"]
    advantage_quantile: Annotated[
        Share, "the share of decisions, those of least absolute advantage, that an update skips"
    ]
    optimizer: Annotated[Optimizer, "adam or muon"]
    weight_decay: Annotated[Weight, "how strongly the optimizer shrinks the weights"]
    start_from: Annotated[
        Name, "the first weights: a run's folder, `trained`, `trained-vN`, or empty for none"
    ]
    critic_warmup: Annotated[Share, "the first share of the run, in which only the critic learns"]
    actor_lr_factor: Annotated[Weight, "a factor on `learning_rate` for the actor alone"]


class AllSeats(OwnPpoSettings):
    opponents: Annotated[
        Names,
        "who sits in the other seats, in equal shares of the games: `self`, `past` for earlier "
        "copies, `env` for the env's own opponent, or any agent's name",
    ]


class SelfPlaySettings(AllSeats):
    layers: Layers
    average_over: Annotated[
        Share, "the share of the run over which the agent's weights are averaged; 0 for the last"
    ]
    magnet_coef: Annotated[Weight, "how strongly the policy is pulled toward that average"]
    random_share: Annotated[
        Share, "the share of the games against `random`, which leads off the usual paths"
    ]


class DqnSettings(Common):
    buffer_size: Annotated[Count, "the steps that the replay buffer holds"]
    batch_size: BatchSize
    gamma: Gamma
    train_freq: Rollout
    gradient_steps: Annotated[CountOrAll, "the batches in an update; -1 for one for each step"]
    learning_starts: Annotated[Whole, "the random steps that come before the first update"]
    max_grad_norm: GradientNorm
    target_update_interval: Annotated[Count, "the steps between copies to the target network"]
    exploration_fraction: Annotated[Weight, "the share of the run over which exploration falls"]
    exploration_final_eps: Annotated[Share, "the share of random actions after that"]
    layers: Layers


class QrDqnSettings(DqnSettings):
    n_quantiles: Annotated[Count, "the quantiles that describe an action's return"]


class ImitateSettings(Common):
    teacher: Annotated[Name, "the agent to learn from"]
    n_steps: Rollout
    batch_size: BatchSize
    n_epochs: Epochs
    exploration: Annotated[Share, "the share of random actions, which lead off the teacher's path"]
    layers: Layers


def meanings(kinds: type) -> dict[str, str]:
    hints = get_type_hints(kinds, include_extras=True)
    return {name: kind.__metadata__[-1] for name, kind in hints.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, str) else value


def faults_of(settings: Mapping[str, Any], kinds: type, ranges: bool = True) -> Iterator[str]:
    for name, kind in get_type_hints(kinds, include_extras=True).items():
        if name not in settings:
            continue
        try:
            msgspec.convert(_plain(settings[name]), kind if ranges else kind.__origin__)
        except msgspec.ValidationError:
            yield f"{name} must be {kind.__metadata__[0].description}, not {quoted(settings[name])}"


def lack_of_memory(settings: Mapping[str, Any], game: Game) -> str | None:
    """Goes by the least that the settings take, so that it refuses nothing that would fit."""
    inputs = game.layout.size
    rollout = [name for name in ("envs", "n_steps") if name in settings]
    needs = {" × ".join(rollout): inputs * math.prod(settings[name] for name in rollout)}
    for name, value in settings.items():
        if name == "buffer_size":
            needs[name] = 2 * inputs * value
        elif name == "n_quantiles":
            needs[name] = settings["batch_size"] * value**2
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
