"""Evaluates a run's agent: on new deals, and on the run's pool if it has one."""

from typing import Any

from card_agents.evaluation import Evaluation
from card_agents.evaluation.figures import sum_up
from card_agents.evaluation.playing import play
from card_agents.evaluation.scoresheet import Scoresheet
from card_agents.evaluation.terms import Terms
from card_agents.kit import kit_for
from card_envs.registry import setup_for

from .recipe import Recipe


def on_new_deals(agent: Any, recipe: Recipe, episodes: int, seed: int = 0) -> Evaluation:
    result = sum_up(_played(agent, recipe, recipe.outside_pool(seed, episodes), recipe.exact))
    result.provenance.update({"deals": "new deals"} if recipe.pool else {})
    return result


def on_the_pool(agent: Any, recipe: Recipe) -> Evaluation | None:
    """Without the exact figures and the estimate from the optimum, which are those of all deals."""
    if not (seeds := recipe.pool[: recipe.settings["final_episodes"]]):
        return None
    sheet = _played(agent, recipe, seeds, exact=False)
    sheet.optimum = None
    result = sum_up(sheet)
    result.provenance["deals"] = "the training pool"
    return result


def of_the_house_player(recipe: Recipe, episodes: int) -> Evaluation | None:
    """In the learner's seat, where exact figures can be had without loading an opponent."""
    game, opponent = recipe.game, setup_for(recipe.env_id, recipe.env_options).opponent
    is_known = recipe.exact and kit_for(game).exact and opponent in game.compiled_opponents
    return on_new_deals(game.compiled_opponents[-1], recipe, episodes) if is_known else None


def _played(agent: Any, recipe: Recipe, seeds: range, exact: bool) -> Scoresheet:
    deals: dict[str, Any] = {"seed": seeds.start, "episodes": len(seeds), "exact": exact}
    terms = Terms(env_id=recipe.env_id, env_options=recipe.env_options, quiet=True, **deals)
    (sheet,) = map(Scoresheet, terms.against_the_opponent([agent]))
    play([sheet], terms)
    return sheet
