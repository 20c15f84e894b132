"""Game records: the file of a game, and playing a game move by move from its deal."""
