"""Spider's own choices for `--algo`. Their settings' values are in `training.toml`."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from card_agents.kit.built_in import Method
from card_agents.training.settings import (
    BatchSize,
    Common,
    Count,
    Lambda,
    Layers,
    Name,
    OwnPpoSettings,
    Share,
    Weight,
)

from .search.planning import LARGEST_SEARCH

Suits = Annotated[list[Literal[1, 2, 4]], Meta(description="a list of 1s, 2s and 4s")]
Nodes = Annotated[
    int, Meta(ge=1, le=LARGEST_SEARCH, description=f"a whole number from 1 to {LARGEST_SEARCH:,}")
]


class MovesSettings(OwnPpoSettings):
    step_cost: Annotated[Weight, "what each move costs in training"]
    turn_bonus: Annotated[Weight, "what a card turned earns, beyond the shaped reward"]
    run_bonus: Annotated[Weight, "what a finished run earns, beyond the shaped reward"]
    longest_game: Annotated[Count, "the steps after which a training game counts as lost"]
    repeats: Annotated[Count, "the returns to a recent position after which it counts as lost"]
    value_net: Annotated[
        Name,
        "the value network that helps to describe each move: `search` for that agent's, the "
        "folder of a `value` run, or empty for none",
    ]
    layers: Layers


class ValueSettings(Common):
    suits: Annotated[Suits, "the numbers of suits to play in turn; [] for the id's own"]
    nodes: Annotated[Nodes, "the positions that the search values for a plan"]
    near_miss: Annotated[Share, "the credit of a lost game for its runs and its cards turned"]
    gae_lambda: Lambda
    batch_size: BatchSize


class JudgeSettings(ValueSettings):
    start_from: Annotated[
        Name, "the first weights: a `judge` run's folder, `search` for that agent's, or empty"
    ]
    large: Annotated[bool, "whether to double the units of each layer of a small judge"]


def _unstored_by_moves(stored: dict[str, Any]) -> dict[str, Any]:
    return {
        "minibatches": stored.get("n_steps"),
        "final_ent_coef": 0.0,
        "optimizer": "adam",
        "weight_decay": 0.0,
        "turn_bonus": 0.0,
        "run_bonus": 0.0,
        "repeats": stored.get("longest_game"),
        "value_net": "",
    }


METHODS = {
    "moves": Method(
        f"{__package__}.move_policy.training:MoveScorerTrainer",
        MovesSettings,
        "our own PPO, for a network that scores each move of Spider",
        unstored=_unstored_by_moves,
    ),
    "value": Method(
        f"{__package__}.td_training:ValueTrainer",
        ValueSettings,
        "TD(λ) for the network that values positions for Spider's search",
        takes_pool=False,
    ),
    "judge": Method(
        f"{__package__}.td_training:JudgeTrainer",
        JudgeSettings,
        "TD(λ) for the network that reranks that search's best goals",
        unstored=lambda stored: {"large": False},
        takes_pool=False,
    ),
}
