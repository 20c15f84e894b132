"""The agents that score single moves: `greedy`, and `trained` with its PPO."""
