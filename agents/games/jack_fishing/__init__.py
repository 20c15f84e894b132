"""Agents for Jack Fishing."""

from pathlib import Path
from typing import Annotated

from card_agents.kit.built_in import BuiltInKit, Method, shipped_in
from card_agents.training.methods import SELF_PLAY
from card_agents.training.settings import AllSeats, Features, Layers, Weight
from card_envs.core.checks import BadInput
from card_envs.jack_fishing import JackFishing

from .controls import JackFishingControls
from .dialogue import JackFishingDialogue
from .greedy import GreedyAgent
from .scorer import CardScorer, RawCardScorer

_WEIGHTS = Path(__file__).with_name("weights")


class _Settings(AllSeats):
    layers: Layers
    card_bonus: Annotated[Weight, "the shaping reward for the log ratio of the two piles' sizes"]
    jack_bonus: Annotated[Weight, "the shaping reward for each jack more than the other pile holds"]
    features: Features


def _check_learnable(game: JackFishing) -> None:
    if game.hand_size == 1:
        raise BadInput(
            "Jack Fishing with hand_size=1 has no choices, so there is nothing to learn; "
            "train on JackFishingChoice-v0, which has them"
        )


KIT = BuiltInKit(
    agents={"greedy": GreedyAgent},
    best=("trained", "greedy"),
    trained={JackFishing(hand_size=3).variant: shipped_in(_WEIGHTS / "JackFishingChoice-v0")},
    policies=(CardScorer, RawCardScorer),
    methods={
        "selfplay": Method(
            f"{__name__}.selfplay:CardScorerPpo", _Settings, SELF_PLAY, takes_network=True
        )
    },
    episodes=10_000,
    check_learnable=_check_learnable,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=JackFishingDialogue,
    controls=JackFishingControls,
)
