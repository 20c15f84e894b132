"""What a game in another package needs for agents, a dialogue or window controls of its own."""

from card_agents.kit.controls import Choice, Controls
from card_agents.kit.dialogue import Dialogue
from card_agents.kit.public import Kit
from card_agents.players.agent import Agent

__all__ = ["Agent", "Choice", "Controls", "Dialogue", "Kit"]
