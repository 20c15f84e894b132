"""Measures agents on seeded deals: who plays (`terms`), the games (`playing`), the `figures`."""

import os
from typing import Any

from card_agents.players.wrapped import Wrap
from card_agents.storage.decks import Decks

from .over_seeds import entries
from .playing import play
from .results import Comparison, Evaluation
from .terms import Terms
from .tournament import Standings, tournament

__all__ = ["Comparison", "Evaluation", "Standings", "compare", "evaluate", "tournament"]


def evaluate(
    agent: Any,
    env_id: str,
    *,
    episodes: int | None = None,
    seed: int = 0,
    opponent: Any = None,
    env_options: dict[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    wrapper: Wrap | None = None,
    deterministic: bool = True,
    exact: bool = True,
    decks: Decks | None = None,
    trust: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    transcripts: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Play `episodes` deals, of which deal `i` is the first of the env seeded `seed + i`.

    `agent` is an agent or its name, a Stable-Baselines3 model, a torch module, or a function of
    observation and mask. `opponent` is any of those too, and by default the id's house player. An
    agent that has `slow = True` plays on all cores, or on `workers` of them; `ray` is a cluster's
    address. `wrapper` is a function from env to env, which the agent was trained under. `decks`
    are the deals to play, as a list or a file. `trust` lets a zip run code as it loads.
    `checkpoint` is a folder that keeps the finished games, so that the same call plays the rest.
    `transcripts` is a new file for the agent's choices, as chats. With
    `deterministic=False`, your models, torch modules and run folders sample their actions.
    A folder of seeds gives the means over its runs.
    """
    terms = Terms(**{name: value for name, value in locals().items() if name != "agent"})
    (entry,) = entries([agent], terms)
    play(entry.sheets, terms)
    return entry.result()


def compare(a: Any, b: Any, env_id: str, **arguments: Any) -> Comparison:
    """The difference in mean reward over the same deals. It takes `evaluate`'s arguments."""
    terms = Terms(env_id=env_id, **arguments)
    first, second = entries([a, b], terms)
    play(first.sheets + second.sheets, terms)
    gain = first.less(second)
    return Comparison(gain.mean, gain.interval, first.result(), second.result())
