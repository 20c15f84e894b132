"""The value network, which is the evaluation function of the search."""
