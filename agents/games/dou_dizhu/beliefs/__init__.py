"""The belief model: a network that samples the unseen hands, given the play so far."""
