"""The agents that serve every game: `random`, the house player, and learned networks."""
