"""Brings what a run folder of format 1 holds up to date, as it is read."""

from typing import TypeVar

Value = TypeVar("Value")


def figures_of(stored: dict[str, Value], format: int, algo: str) -> dict[str, Value]:
    """A run of format 1 takes its likeliest action, but has the exploitability of sampling."""
    if format > 1 or algo in ("dqn", "qrdqn"):
        return stored
    return {f"sampled_{k}" if k == "exploitability" else k: v for k, v in stored.items()}
