"""The training algorithms that serve every game."""
