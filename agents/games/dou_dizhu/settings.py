"""Dou Dizhu's own choices for `--algo`. Their settings' values are in `training.toml`."""

from typing import Annotated, Literal

from msgspec import Meta

from card_agents.kit.built_in import Method
from card_agents.training.methods import SELF_PLAY
from card_agents.training.settings import (
    AllSeats,
    BatchSize,
    Common,
    Features,
    Layers,
    SomeWidths,
    Weight,
    Widths,
)

Aim = Annotated[Literal["reward", "win"], Meta(description="reward or win")]


class WholeMoveSettings(AllSeats):
    position_layers: Annotated[Widths, "the widths of the layers that read the position"]
    move_layers: Annotated[SomeWidths, "the widths of those that then read each move"]
    critic_layers: Annotated[Widths, "the widths of the critic's layers"]


class BiddingSettings(WholeMoveSettings):
    cards_for: Annotated[Aim, "what the shipped network plays the cards for: `reward` or `win`"]


class SelfPlaySettings(WholeMoveSettings):
    bid_entropy: Annotated[Weight, "a factor on `ent_coef` for bids, to keep them explored"]
    features: Features


class BeliefSettings(Common):
    batch_size: BatchSize
    layers: Layers


METHODS = {
    "selfplay": Method(
        f"{__package__}.selfplay:WholeMoveSelfPlay",
        SelfPlaySettings,
        SELF_PLAY,
        unstored=lambda stored: {
            "gamma": 1.0,
            "optimizer": "muon",
            "opponents": ["self"],
            "advantage_quantile": 0.0,
        },
        takes_network=True,
    ),
    "bids": Method(
        f"{__package__}.bidding:BiddingSelfPlay",
        BiddingSettings,
        "our own PPO for the bids alone, with a shipped network to play the cards",
        lambda game: None if vars(game)["bidding"] else "needs a game with bidding",
        unstored=lambda stored: {"cards_for": "win"},
    ),
    "beliefs": Method(
        f"{__package__}.belief_training:BeliefTrainer",
        BeliefSettings,
        "the belief network, from which Dou Dizhu's search samples the hidden hands",
        takes_pool=False,
    ),
}
