"""Agents for Ten and a Half, and its exact benchmark."""

from pathlib import Path

from card_agents.games.ten_and_half.exact import benchmark
from card_agents.games.ten_and_half.optimal import OptimalAgent
from card_agents.kit import Kit
from card_envs.ten_and_half import TenAndHalf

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
