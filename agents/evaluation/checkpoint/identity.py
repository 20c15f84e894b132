"""What can be written down of a match, to tell it from others without playing."""

import contextlib
import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from card_agents.evaluation.match import Match
from card_agents.players.chat import ChatAgent
from card_agents.players.wrapped import Wrapped, trial_game
from card_envs.seating.opponents import one_for_each_place

_TRIAL_GAMES = 8


def identity(match: Match, episodes: int) -> dict[str, Any]:
    """That of the first `episodes` deals."""
    game, (agent, *others) = match.setup.game, (each.full for each in match.labels)
    seated = [match.agent, *one_for_each_place(game, match.setup.opponent)]
    models = [each for each in match.agents if isinstance(each, ChatAgent)]
    return {
        "id": match.env_id,
        **{name: str(value) for name, value in asdict(game).items()},
        "on_illegal": match.setup.on_illegal,
        "step limit": match.step_limit,
        "seed": match.seed,
        "episodes": episodes,
        "decks": match.decks and digest(match.decks[:episodes]),
        "seats": [*map(list, match.sides)],
        "agent": agent,
        "opponent": ", ".join(others) or None,
        "is a tournament": match.has_rival,
        "wrappers": [_wrappers(each) for each in seated if isinstance(each, Wrapped)],
        "prompts": [each.prompt_version for each in models],
        "retries": [each.retries for each in models],
    }


def _wrappers(wrapped: Wrapped) -> str:
    """Their names, and what they make of a few games, which shows their arguments."""
    with contextlib.closing(wrapped.make_env()) as env:
        games = [[*trial_game(env, seed)] for seed in range(_TRIAL_GAMES)]
        return f"{digest(games)[:6]} {str(env).rpartition('<')[0].replace('<', ' ').strip()}"


def digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, enc_hook=_plain)).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, str | Path) else type(value).__name__
