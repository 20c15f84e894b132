"""The field's standard opponents, RLCard's rule agent and DouZero, from the package `douzero`.

Neither can bid, so where there is bidding `rule` does it for them.
"""

import pickle
import runpy
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from card_agents.players.agent import Agent, MoveAgent
from card_agents.players.scripted import HouseAgent
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.dou_dizhu.actions import ACTIONS
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.counts import RANK_NAMES
from card_envs.dou_dizhu.deals import POSITIONS
from card_envs.dou_dizhu.observation import DOUBLINGS, LAYOUT, MOST_DOUBLINGS, read_counts
from card_envs.dou_dizhu.spelling import RANK_OF_CODE
from card_envs.seating.turns import Turn

CARD_CODES = np.array([*RANK_OF_CODE])


def _from_douzero(module: str) -> Any:
    try:
        return import_module(f"douzero.{module}")
    except ModuleNotFoundError as error:
        raise BadInput(
            f"this agent needs {error.name}; install card-envs with its extra: "
            "pip install -e '.[douzero]'"
        ) from None


def _codes(counts: np.ndarray) -> list[int]:
    return CARD_CODES.repeat(counts).tolist()


def _cards(observation: np.ndarray, field: str) -> list[list[int]]:
    return list(map(_codes, read_counts(observation, field)))


def _landlords_place(observation: np.ndarray) -> int | None:
    """How many seats after the observer the landlord sits, or None in the bidding."""
    places = np.flatnonzero(observation[LAYOUT.fields["landlord"]])
    return int(places[0]) if len(places) else None


class RLCardRule(Agent):
    """`douzero`'s `RLCardAgent`, unchanged, told what the observation shows."""

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, seed)
        self._bidder = HouseAgent(game)
        _from_douzero("evaluation.rlcard_agent")

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        module = _from_douzero("evaluation.rlcard_agent")
        # The agent draws from the global `random`, so it gets a copy of its module with our own.
        names = vars(module) | {"random": SimpleNamespace(choice=self._draw)}
        act = FunctionType(module.RLCardAgent.act.__code__, names)
        moves, actions = whole_moves(observations), self._bidder.choose(observations, masks)
        for row, observation in enumerate(observations):
            if (place := _landlords_place(observation)) is not None and moves.counts[row]:
                own = slice(*moves.starts[row : row + 2])
                legal = list(map(_codes, moves.cards[own]))
                infoset = self._infoset(observation, place, legal)
                move = act(module.RLCardAgent(POSITIONS[-place]), infoset)
                actions[row] = moves.actions[own][legal.index(move), 0]
        return actions

    @staticmethod
    def _infoset(observation: np.ndarray, place: int, legal: list[list[int]]) -> SimpleNamespace:
        """The lists are new, since the agent changes them."""
        return SimpleNamespace(
            player_hand_cards=_cards(observation, "hand")[0],
            last_move=_cards(observation, "to_beat_cards")[0],
            last_two_moves=_cards(observation, "latest_cards")[:2],
            last_pid="landlord" if observation[LAYOUT.fields["to_beat_by"]][place] else "a peasant",
            legal_actions=legal,
        )

    def _draw(self, moves: list[Any]) -> Any:
        """Stands in for `random.choice`, by which the agent also decides whether to bomb."""
        error = sys.exception()
        if error and error.__traceback__ and error.__traceback__.tb_frame.f_code.co_name == "act":
            raise RuntimeError("RLCard's agent hit an error and would play at random") from error
        return moves[self.rng.integers(len(moves))]


def douzero_in(folder: Path) -> Callable[..., "DouZero"] | None:
    is_douzeros = any((folder / f"{position}.ckpt").exists() for position in POSITIONS)
    return partial(DouZero, folder) if is_douzeros else None


@cache
def _network_types() -> dict[str, type]:
    # Importing `douzero.dmc` would load its trainer too, which needs git and sets up logging.
    path = Path(_from_douzero("env").__file__).parents[1] / "dmc" / "models.py"
    return runpy.run_path(str(path), run_name="douzero_models")["model_dict"]


def _load_network(path: Path, position: str) -> Any:
    import torch

    if not path.is_file():
        raise BadInput(f"{path.parent} is no whole DouZero agent: {path.name} is missing")
    with torch.random.fork_rng(devices=[]):
        network = _network_types()[position]()
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    except pickle.UnpicklingError:
        raise BadInput(
            f"{path} holds more than weights, or is damaged, and so is not loaded"
        ) from None
    except (RuntimeError, EOFError, OSError, LookupError, TypeError) as error:
        raise BadInput(f"{path} holds no weights of DouZero's {position} ({error!r:.80})") from None
    return network.eval()


class DouZero(MoveAgent):
    """DouZero's three Q-networks (Zha and others, 2021), acting greedily over our legal moves."""

    def __init__(self, folder: Path, game: Game, seed: int | None = None) -> None:
        self.game, self._bidder = game, HouseAgent(game)
        self._networks = {each: _load_network(folder / f"{each}.ckpt", each) for each in POSITIONS}

    def check_fit(self, game: Game, seat: int | None) -> None:
        self._bidder.check_fit(game, seat)

    def choose_move(self, turn: Turn) -> str:
        import torch

        if (place := _landlords_place(turn.observation)) is None:
            bid = self._bidder.act(turn.observation, np.ones(ACTIONS))
            return self.game.move_text([bid]) or ""
        if len(turn.legal_moves) == 1:
            return turn.legal_moves[0]
        features = _from_douzero("env.env").get_obs(_infoset(turn, place))
        inputs = (torch.from_numpy(features[name]) for name in ("z_batch", "x_batch"))
        with torch.no_grad():
            values = self._networks[POSITIONS[-place]](*inputs, return_value=True)["values"]
        return turn.legal_moves[int(values.argmax())]


def codes_of(move: str) -> list[int]:
    return [] if move == "pass" else [int(CARD_CODES[RANK_NAMES.index(rank)]) for rank in move]


def _infoset(turn: Turn, landlords_place: int) -> SimpleNamespace:
    observation = turn.observation
    positions = [POSITIONS[(place - landlords_place) % 3] for place in range(3)]
    moves = [codes_of(move) for _, move in turn.history if not move.startswith("bid")]
    played = dict(zip(positions, _cards(observation, "played"), strict=True))
    return SimpleNamespace(
        player_position=positions[0],
        player_hand_cards=_cards(observation, "hand")[0],
        other_hand_cards=_cards(observation, "unseen")[0],
        legal_actions=list(map(codes_of, turn.legal_moves)),
        last_move=_cards(observation, "to_beat_cards")[0],
        last_move_dict={each: [[], *moves[at::3]][-1] for at, each in enumerate(POSITIONS)},
        played_cards=played,
        num_cards_left_dict={
            each: (20 if each == "landlord" else 17) - len(played[each]) for each in POSITIONS
        },
        card_play_action_seq=moves,
        bomb_num=round(float(observation[DOUBLINGS]) * MOST_DOUBLINGS),
    )
