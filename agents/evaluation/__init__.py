"""Measures agents on seeded deals."""

from typing import Any

from card_agents.decks import Decks
from card_envs.engine.wrapping import Wrap

from .cluster import ray_connection
from .job import Job, Terms, difference, play_all
from .results import Comparison, Evaluation

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]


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
    exact: bool = True,
    decks: Decks | None = None,
    trust: bool = False,
) -> Evaluation:
    """Play `episodes` deals, of which deal `i` is the first of the env seeded `seed + i`.

    `agent` is an agent or its name, a Stable-Baselines3 model, a torch module, or a function of
    observation and mask. `opponent` is any of those too, and by default the id's house player. An
    agent that has `slow = True` plays on all cores, or on `workers` of them; `ray` is a cluster's
    address. `wrapper` is a function from env to env, which the agent was trained under. `decks`
    are the deals to play, as a list or a file. `trust` lets a zip run code as it loads.
    """
    terms = Terms(
        env_id=env_id,
        episodes=episodes,
        seed=seed,
        opponent=opponent,
        env_options=env_options,
        workers=workers,
        ray=ray,
        wrapper=wrapper,
        exact=exact,
        decks=decks,
        trust=trust,
    )
    job = Job(agent, terms)
    return job.sum_up(job.play())


def compare(a: Any, b: Any, env_id: str, **arguments: Any) -> Comparison:
    """The difference in mean reward over the same deals. It takes `evaluate`'s arguments."""
    terms = Terms(env_id=env_id, **arguments)
    jobs = Job(a, terms), Job(b, terms)
    with ray_connection(terms.ray):
        values = play_all(jobs)
    figure = difference(jobs[0], *values)
    return Comparison(figure.mean, figure.interval, *map(Job.sum_up, jobs, values))
