"""The weights of the search's two networks, from a user's run folder or from a shipped one."""

import os
from pathlib import Path

from card_agents.players.policy import Weights
from card_agents.players.trained import weights_in
from card_agents.storage.run_files import read_tensors
from card_agents.storage.run_folder import WEIGHTS
from card_envs.spider import Spider

SHIPPED = Path(__file__).with_name("weights")
VALUE_KIND, JUDGE_KIND = "spider_value", "spider_judge"
RunFolder = str | os.PathLike[str] | None


def _shipped(folder: str) -> Weights:
    """Not by `weights_in`, whose trial move makes a search, which would load these again."""
    return read_tensors(SHIPPED / folder / WEIGHTS)[0]


def value_weights(game: Spider, run: RunFolder = None) -> Weights:
    own = "value/suits_1" if game.suits == 1 else "value/suits_2_and_4"
    return _shipped(own) if run is None else weights_in(run, VALUE_KIND, "value")


def judge_weights(game: Spider, run: RunFolder = None) -> Weights:
    """Without a run, the small judge."""
    own = f"judge/suits_{game.suits}"
    return _shipped(own) if run is None else weights_in(run, JUDGE_KIND, "judge")


def best_judge(game: Spider) -> Weights:
    """The large judge is known to win more only in the usual game of four suits."""
    is_usual = (game.suits, game.build) == (4, "any_suit")
    return _shipped("judge/large") if is_usual else judge_weights(game)
