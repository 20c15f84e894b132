"""Where deals come from: ranges of seeds, decks that people give, and fresh states for training."""
