"""The agent `search`: determinized Monte Carlo search on top of the trained policy."""
