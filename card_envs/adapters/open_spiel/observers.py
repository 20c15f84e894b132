"""What a seat sees and what it recalls, as OpenSpiel's strings and tensors."""

import hashlib
import math
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.core.log import is_hidden_from, read_entry
from card_envs.solving.game_tree import LONGEST_RECALL

_HASH_WORDS = 4  # of 16 bits, which a float32 holds exactly


class Observation:
    def __init__(self, game: Game) -> None:
        self.tensor = np.zeros(game.layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = state.node.observation(player)

    def string_from(self, state: Any, player: int) -> str:
        node = state.node
        return node.game.text(node.state, player, "en") if node.has_begun else ""


class InformationString:
    """The information state of a game that is too long for a tensor."""

    tensor: Any = None

    def __init__(self) -> None:
        self.dict: dict[str, np.ndarray] = {}

    def set_from(self, state: Any, player: int) -> None:
        """OpenSpiel calls this for the tensor's size and shape too."""
        raise BadInput(
            f"{state.node.game.name} has no information_state_tensor, since its games can take "
            f"more than {LONGEST_RECALL} actions; use observation_tensor or "
            "information_state_string, or lower max_episode_steps"
        )

    def string_from(self, state: Any, player: int) -> str:
        return state.information_state(player)


class InformationTensor(InformationString):
    """All that the string says, with a row for each of a game's first `rows` actions.

    The contract does not bound a game's length. So a longer game also has a hash of the string.
    """

    def __init__(self, game: Game, rows: int) -> None:
        shapes = {
            "seat": (game.seats,),
            "observation": (game.layout.size,),
            "earlier_observations": (rows, game.layout.size),
            "actors": (rows, game.seats),
            "actions": (rows, game.actions),
            "overflow": (_HASH_WORDS,),
        }
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor, self._rows = np.zeros(ends[-1], np.float32), rows
        parts = zip(shapes, np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shapes[name]) for name, part in parts}

    def set_from(self, state: Any, player: int) -> None:
        node, parts = state.node, self.dict
        self.tensor[:] = 0
        parts["seat"][player] = 1
        for place, value in node.written_values(player).items():
            parts["observation"][place] = float(value)
        for row, (entry, seen) in enumerate(zip(node.log[: self._rows], node.seen, strict=False)):
            action, actor = read_entry(entry)
            if seen[player]:
                parts["earlier_observations"][row] = np.frombuffer(seen[player], np.float32)
            parts["actors"][row, actor] = 1
            parts["actions"][row, action] = not is_hidden_from(entry, player)
        if len(node.log) > self._rows:
            text = node.information_state(player).encode()
            digest = hashlib.blake2b(text, digest_size=2 * _HASH_WORDS).digest()
            parts["overflow"][:] = np.frombuffer(digest, "<u2") / 2**16
