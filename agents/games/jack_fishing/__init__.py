"""Agents for Jack Fishing."""

from pathlib import Path

from card_agents.kit import Kit
from card_envs.core.checks import BadInput
from card_envs.jack_fishing import JackFishing

from .controls import JackFishingControls
from .dialogue import JackFishingDialogue
from .greedy import GreedyAgent

_WEIGHTS = Path(__file__).with_name("weights")


def _check_learnable(game: JackFishing) -> None:
    if game.hand_size == 1:
        raise BadInput(
            "Jack Fishing with hand_size=1 has no choices, so there is nothing to learn; "
            "train on JackFishingChoice-v0, which has them"
        )


KIT = Kit(
    agents={"greedy": GreedyAgent},
    best=("trained", "greedy"),
    trained={JackFishing(hand_size=3).variant: _WEIGHTS / "JackFishingChoice-v0"},
    episodes=10_000,
    check_learnable=_check_learnable,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=JackFishingDialogue,
    controls=JackFishingControls,
)
