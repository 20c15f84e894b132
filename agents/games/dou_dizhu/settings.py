"""What the settings of self-play may be. Their values are in `training.toml`."""

from card_agents.training.settings import (
    Common,
    Count,
    Name,
    Several,
    Share,
    SomeWidths,
    Weight,
    Widths,
)


class SelfPlaySettings(Common):
    horizon: Several
    minibatches: Count
    epochs: Count
    gae_lambda: Share
    clip: Weight
    weight_decay: Weight
    entropy: Weight
    final_entropy: Weight
    bid_entropy: Weight
    position_layers: Widths
    move_layers: SomeWidths
    critic_layers: Widths
    start_from: Name
