"""The agents that score each candidate move and do not search: `greedy` and `trained`."""
