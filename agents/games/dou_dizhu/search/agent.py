"""The player who tries the network's best moves against guesses of the unseen cards."""

import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from card_agents.agent import Agent, Searcher
from card_agents.catalog import agent_named
from card_agents.games.dou_dizhu.beliefs.network import KIND, draw_hands
from card_agents.games.dou_dizhu.scorer import SHIPPED, in_bidding
from card_agents.players.policy import SearchGuide, Weights
from card_agents.runs.folder import weights_in
from card_envs.core.checks import Misfit, check_whole
from card_envs.core.game import Game
from card_envs.dou_dizhu.actions import NOTHING
from card_envs.dou_dizhu.batch import WholeMoves, whole_moves
from card_envs.dou_dizhu.counts import RANKS

from .guessing import ONES, Guesser
from .history import History
from .solving import first_sure_move, new_memory
from .trials import Trials

_MOST_NODES = 10**7
_QUICK_NODES = 500
_RIVAL_MOVES_IN_A_PROOF = 5000


class Choice(NamedTuple):
    position: bytes
    actions: np.ndarray
    is_sure: bool


@cache
def _shipped_beliefs() -> Weights:
    return weights_in(SHIPPED / "beliefs", KIND, "beliefs")


class SearchAgent(Searcher):
    """It plays for the win. `nodes` is about how often it asks the network, for an open choice.

    `beliefs` is the folder of a run of the method `beliefs`.
    """

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        nodes: int = 3_500,
        beliefs: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(game, seed)
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        self.network = agent_named("trained", game)
        self.beliefs = None if beliefs is None else weights_in(beliefs, KIND, "beliefs")
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._history = History()
        self._last_choice: Choice | None = None  # for the hint that follows it

    def check_fit(self, game: Game, seat: int | None) -> None:
        if game.variant != self.game.variant:
            raise Misfit(f"this agent was made for {self.game.variant}, not {game.variant}")

    def choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        if np.count_nonzero(mask) > 1 and not mask.all():
            return int(self._decide(observation, mask).actions[0])
        self._history.update(observation)
        return int(mask.argmax())

    def win_chance(self, observation: Any, action_mask: Any) -> float:
        (seen,), (mask,) = self.as_batch(observation, action_mask)
        choice = self._last_choice
        if choice is None or choice.position != seen.tobytes() + mask.tobytes():
            choice = self._decide(seen, mask)
        if choice.is_sure:
            return 1.0
        return self._trials(Guesser(seen)).chance(choice.actions)

    def _decide(self, seen: np.ndarray, mask: np.ndarray) -> Choice:
        self._history.update(seen)
        (moves, odds), best, is_sure = self._by_rank(seen, mask), 0, False
        if not in_bidding(seen[None])[0]:
            guesser = Guesser(seen)
            best = sure_move(guesser, moves)
            if not (is_sure := best != NOTHING):
                best = self._trials(guesser).best(moves.actions, odds)
        choice = Choice(seen.tobytes() + mask.tobytes(), moves.actions[best], is_sure)
        self._last_choice = choice
        return choice

    def _trials(self, guesser: Guesser) -> Trials:
        return Trials(
            guesser,
            self._history.moves,
            self.network,
            self.beliefs or _shipped_beliefs(),
            self.nodes,
        )

    def _by_rank(self, seen: np.ndarray, mask: np.ndarray) -> tuple[WholeMoves, np.ndarray]:
        """The moves that the mask allows, best first, and their log odds to the best."""
        moves = whole_moves(seen[None])
        allowed = mask[moves.actions[:, 0]] != 0
        self.check_found(allowed.any(keepdims=True), mask[None])
        scores = self.network.score(seen[None], moves)
        order = np.argsort(-scores, kind="stable")
        order = order[allowed[order]]
        ranked = WholeMoves(np.array([0, len(order)]), moves.actions[order], moves.cards[order])
        return ranked, scores[order] - scores[order[0]]


class QuickSearch(SearchGuide):
    kind = KIND

    def new_search(self) -> Agent:
        nothing = np.zeros(self.game.layout.size, np.float32)
        draw_hands(self.weights, nothing, 0, np.zeros((1, RANKS)))  # raises unless the shapes fit
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.beliefs = self.weights
        return search


def sure_move(guesser: Guesser, moves: WholeMoves) -> int:
    """The first row of `moves` that wins however the unseen cards lie, or NOTHING."""
    state, cards = guesser.deal(1, np.random.RandomState(0))[0], moves.cards @ ONES
    main = int(state["main"][0])
    openings = moves.actions[:, 0].astype(int) if main == NOTHING else np.full(len(cards), main)
    if len(going_out := np.flatnonzero(cards == state["hands"][0, 0])):
        return int(going_out[0])
    # First the wins in which no rival plays again, which need no limit.
    for budget in (0, _RIVAL_MOVES_IN_A_PROOF):
        arguments = guesser.known, openings, cards, new_memory(), np.array([budget])
        if (sure := first_sure_move(state[0], *arguments)) != NOTHING:
            return sure
    return NOTHING
