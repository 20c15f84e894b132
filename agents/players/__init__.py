"""The agents that serve every game: `random`, the house player, networks, and users' own."""
