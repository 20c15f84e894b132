"""Each game's own agents, tuned settings, shipped weights, dialogue and window controls."""
