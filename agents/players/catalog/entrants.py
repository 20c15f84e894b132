"""A player together with what it is called, whether it came by a name or as an object."""

import contextlib
import copy
import os
from dataclasses import replace
from typing import Any, NamedTuple

from card_agents.players.policy import Policy
from card_agents.players.wrapped import without_wrappers
from card_envs.core.checks import without_secrets
from card_envs.seating.models import as_agent, is_a_model

from .names import Label


class Entrant(NamedTuple):
    """A player, with what it is called."""

    agent: Any
    label: Label


def labelled(agent: Any, label: Label) -> Entrant:
    """The agent carries its label too, for a caller of `make`. Under a second one it is copied."""
    if getattr(agent, "made_as", label).shown != label.shown:
        agent = copy.copy(agent)
    is_ours = type(agent).__module__.startswith(("card_envs.", "card_agents."))
    with contextlib.suppress(AttributeError):  # a user's agent may have slots
        object.__setattr__(agent, "made_as", label)
        if is_ours or getattr(agent, "name", None) in (None, type(agent).__name__):
            agent.name = label.shown
    return Entrant(agent, label)


def sampling(entrant: Entrant) -> Entrant:
    """A user's model, module or run folder that draws its actions. Others stay as they are."""
    agent, label = entrant
    if "deterministic" in label.settings:
        return entrant
    if is_a_model(agent):
        agent = agent.sampling()
    elif isinstance(agent, Policy) and os.path.isdir(label.base):
        agent = copy.copy(agent)
        agent.deterministic, agent.plays_by_chance = False, True
    else:
        return entrant
    return labelled(agent, replace(label, settings=label.settings | {"deterministic": False}))


def label_of(player: Any) -> Label:
    agent = player if isinstance(player, str) else as_agent(without_wrappers(player))
    name = agent if isinstance(agent, str) else str(getattr(agent, "name", type(agent).__name__))
    return getattr(agent, "made_as", None) or Label(without_secrets(name), name)


def name_of(player: Any) -> str:
    """As results show it."""
    players = player if isinstance(player, list | tuple) else [player]
    return ", ".join(label_of(each).shown for each in players)
