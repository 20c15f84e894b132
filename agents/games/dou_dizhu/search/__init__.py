"""The agent `search`: guesses of the unseen cards, played out or solved."""
