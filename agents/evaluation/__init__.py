"""Measures an agent on seeded deals."""

from typing import Any

from .job import Job
from .results import Evaluation

__all__ = ["Evaluation", "evaluate"]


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
) -> Evaluation:
    """Play `episodes` deals, of which deal `i` is the first of the env seeded `seed + i`.

    `agent` is an agent or its name, a Stable-Baselines3 model, or a function of observation and
    mask. `opponent` is any of those too, and by default the id's house player. An agent that has
    `slow = True` plays on all cores, or on `workers` of them; `ray` is a cluster's address.
    """
    job = Job(agent, env_id, episodes, seed, opponent, env_options)
    return job.run(workers, ray)
