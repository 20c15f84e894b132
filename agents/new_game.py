"""What a game in another package needs for agents, a dialogue or window controls of its own."""

from card_agents.agent import Agent
from card_agents.kit import Kit
from card_agents.play.controls import Choice, Controls
from card_agents.play.dialogue import Dialogue

__all__ = ["Agent", "Choice", "Controls", "Dialogue", "Kit"]
