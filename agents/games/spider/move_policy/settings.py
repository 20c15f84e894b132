"""What the settings of the method `moves` may be. Their values are in `training.toml`."""

from card_agents.training.settings import Count, PolicyGradient, Weight


class MovesSettings(PolicyGradient):
    step_cost: Weight
    longest_game: Count
