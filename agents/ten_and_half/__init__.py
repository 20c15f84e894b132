"""Agents for Ten and a Half, and its exact benchmark."""

from ..kit import Kit
from .exact import benchmark
from .optimal import OptimalAgent

KIT = Kit(
    agents={"optimal": OptimalAgent},
    best=("optimal", "dealer"),
    episodes=100_000,
    seats_differ=True,
    exact=benchmark,
)
