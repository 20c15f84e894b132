"""Agents for Ten and a Half, and its exact benchmark."""

from pathlib import Path

from card_envs.ten_and_half import TenAndHalf

from ..kit import Kit
from .exact import benchmark
from .optimal import OptimalAgent

_WEIGHTS = Path(__file__).with_name("weights")

KIT = Kit(
    agents={"optimal": OptimalAgent},
    best=("optimal", "dealer"),
    trained={
        TenAndHalf().variant: _WEIGHTS / "TenAndHalf-v0",
        TenAndHalf(ten_is_half=True).variant: _WEIGHTS / "TenAndHalf-v0-ten_is_half",
    },
    episodes=100_000,
    seats_differ=True,
    exact=benchmark,
)
