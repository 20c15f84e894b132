"""The network that guesses where the unseen cards lie, from the play so far."""
