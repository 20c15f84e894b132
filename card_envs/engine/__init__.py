"""What runs any game: the shared step, seats and opponents, step limits and threads."""
