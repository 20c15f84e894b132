"""Seats agents and users' models at the engine's tables."""
