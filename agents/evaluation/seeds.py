"""Ranges of env seeds that keep the deals of evaluation, tuning and training apart.

An evaluation's deal `i` is the first of the env seeded `seed + i`, so seeds that people type stay
far below both ranges here.
"""

TUNING = 2**40
"""Deals for learning curves and for choosing settings start here."""
TRAINING = 2**62
"""Deals to learn from start here."""
MOST_EPISODES = 10**8
