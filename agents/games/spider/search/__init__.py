"""The agent `search`. Start with `agent.py`, which says how the other modules fit together."""
