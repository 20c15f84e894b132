"""Brings what a run folder of format 1 holds up to date, as it is read."""

from typing import Any, TypeVar

from card_agents.kit import kit_for
from card_agents.storage.run_files import read_json
from card_agents.storage.run_folder import RUN, RunFile
from card_envs.core.game import Game

from .methods import all_methods

Value = TypeVar("Value")

_RENAMED = {
    "horizon": "n_steps",
    "epochs": "n_epochs",
    "clip": "clip_range",
    "entropy": "ent_coef",
    "final_entropy": "final_ent_coef",
}


def settings_of(run: RunFile, game: Game) -> dict[str, Any]:
    """Under today's names, and with the values that the run had without storing them."""
    if run.format > 1 or run.algo not in all_methods(game):
        return run.settings
    stored = {_RENAMED.get(name, name): value for name, value in run.settings.items()}
    settings = all_methods(game)[run.algo].unstored(stored) | stored
    if "batch_size" in stored:
        settings.pop("minibatches", None)
    if settings.get("start_from") == "trained" and _fits_only_the_first_shipped(settings, game):
        settings["start_from"] = "trained-v0"
    return settings


def _fits_only_the_first_shipped(settings: dict[str, Any], game: Game) -> bool:
    def shape(each: dict[str, Any]) -> list[Any]:
        return [each.get(name) or None for name in ("layers", "move_layers", "value_net")]

    kit = kit_for(game)
    if not (shipped := kit.trained.get(game.variant)):
        return False
    first, usual = (read_json(shipped[n] / RUN, dict) for n in (0, kit.usual_trained(game)))
    return shape(first["settings"]) == shape(settings) != shape(usual["settings"])


def figures_of(stored: dict[str, Value], format: int, algo: str) -> dict[str, Value]:
    """A run of format 1 takes its likeliest action, but has the exploitability of sampling."""
    if format > 1 or algo in ("dqn", "qrdqn"):
        return stored
    return {f"sampled_{k}" if k == "exploitability" else k: v for k, v in stored.items()}
