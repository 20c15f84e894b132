"""Self-play as a method. Its settings' values are in `training.toml`."""

from typing import Annotated

from card_agents.training.methods import SELF_PLAY
from card_agents.training.settings import AllSeats, SomeWidths, Weight, Widths


class SelfPlaySettings(AllSeats):
    bid_entropy: Annotated[Weight, "a factor on `ent_coef` for bids: no bid, no play to learn"]
    position_layers: Annotated[Widths, "the widths of the layers that read the position"]
    move_layers: Annotated[SomeWidths, "the widths of those that then read each move"]
    critic_layers: Annotated[Widths, "the widths of the critic's layers"]


WHOLE_MOVE_SELF_PLAY = SELF_PLAY._replace(
    trainer=f"{__package__}.selfplay:WholeMoveSelfPlay",
    settings=SelfPlaySettings,
    unstored=lambda stored: {"gamma": 1.0, "optimizer": "muon", "opponents": ["self"]},
)
