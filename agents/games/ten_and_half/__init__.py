"""Agents for Ten and a Half, and its exact benchmark."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_agents.kit.built_in import BuiltInKit, shipped_in
from card_envs.core.options import Setup
from card_envs.ten_and_half import TenAndHalf

from .controls import TenAndHalfControls
from .dialogue import TenAndHalfDialogue
from .exact import benchmark, exact_advice, regrets
from .perfect import BestResponseAgent, EquilibriumAgent, OptimalAgent

_WEIGHTS = Path(__file__).with_name("weights")


def _chart(agents: Mapping[str, Any], setup: Setup) -> Any:
    from .chart import draw_charts  # matplotlib is slow to load

    return draw_charts(agents, setup)


KIT = BuiltInKit(
    agents={"optimal": OptimalAgent, "equilibrium": EquilibriumAgent},
    best=("optimal", "dealer"),
    trained={
        TenAndHalf().variant: shipped_in(_WEIGHTS / "TenAndHalf-v0"),
        TenAndHalf(ten_is_half=True).variant: shipped_in(_WEIGHTS / "TenAndHalf-v0-ten_is_half"),
    },
    episodes=100_000,
    seats_differ=True,
    exact=benchmark,
    regrets=regrets,
    figure_bounds={"regret": (0, 2)},
    best_response=BestResponseAgent,
    exact_advice=exact_advice,
    simulations=20_000,
    chart=_chart,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=TenAndHalfDialogue,
    controls=TenAndHalfControls,
)
