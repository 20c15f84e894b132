"""Agents for Jack Fishing."""

from card_envs.jack_fishing import JackFishing

from ..kit import Kit
from .greedy import GreedyAgent


def _check_learnable(game: JackFishing) -> None:
    if game.hand_size == 1:
        raise ValueError(
            "Jack Fishing with hand_size=1 has no choices, so there is nothing to learn; "
            "train on JackFishingChoice-v0, which has them"
        )


KIT = Kit(
    agents={"greedy": GreedyAgent},
    best=("trained", "greedy"),
    episodes=10_000,
    check_learnable=_check_learnable,
)
