"""The agent `search`: decision-time planning by determinization, on top of the trained policy.

It plays a forced win if `solvers.py` proves one. Otherwise it samples the hidden hands
(`determinization.py`), weights the samples by the others' moves (`inference.py`), and compares the
policy's best moves by rollouts (`monte_carlo.py`). It leaves the bidding to the policy.
"""

import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from card_agents.games.dou_dizhu.beliefs.network import KIND, draw_hands
from card_agents.games.dou_dizhu.scorer import SHIPPED, in_bidding
from card_agents.players.agent import Agent, Searcher
from card_agents.players.catalog import agent_named
from card_agents.players.policy import SearchGuide, Weights
from card_agents.players.trained import weights_in
from card_envs.core.checks import check_whole
from card_envs.core.game import Game
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.actions import NOTHING
from card_envs.dou_dizhu.batch import WholeMoves, whole_moves
from card_envs.dou_dizhu.counts import RANKS, SMALL, from_counts, from_text
from card_envs.dou_dizhu.observation import read_counts
from card_envs.dou_dizhu.rules import NOBODY
from card_envs.seating.turns import Turn

from .determinization import Determinizer
from .inference import History
from .monte_carlo import MonteCarloSearch
from .solvers import first_forced_win, new_transposition_table

_MOST_NODES = 10**7
_QUICK_NODES = 500
_ADVICE_FACTOR = 6  # on `nodes`, since advice wants values and not only the best move
_PROOF_BUDGET = 5000  # the opponents' moves that the proof of a forced win may try


class Choice(NamedTuple):
    position: bytes
    actions: np.ndarray
    is_forced_win: bool


@cache
def _shipped_beliefs() -> Weights:
    return weights_in(SHIPPED / "beliefs", KIND, "beliefs")


class SearchAgent(Searcher):
    """It plays for the env's reward. `nodes` is roughly the network evaluations for one decision.

    `beliefs` is a run folder of `--algo beliefs`, to use in place of the shipped belief network.
    """

    game: DouDizhu

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        nodes: int = 3_500,
        beliefs: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(game, seed)
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        self.policy = self.rollouts = agent_named("trained", game)  # it plays the other seats
        self.beliefs = None if beliefs is None else weights_in(beliefs, KIND, "beliefs")
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._history = History()
        self._last_choice: Choice | None = None  # so that `win_chance` need not search again

    def check_fit(self, game: Game, seat: int | None) -> None:
        self.policy.check_fit(game, seat)

    def choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        if np.count_nonzero(mask) > 1 and not mask.all():
            return int(self._decide(observation, mask).actions[0])
        self._history.update(observation)
        return int(mask.argmax())

    def win_chance(self, observation: Any, action_mask: Any) -> float:
        (observation,), (mask,) = self.as_batch(observation, action_mask)
        choice = self._last_choice
        if choice is None or choice.position != observation.tobytes() + mask.tobytes():
            choice = self._decide(observation, mask)
        if choice.is_forced_win:
            return 1.0
        return self._monte_carlo(Determinizer(observation)).win_probability(choice.actions)

    def move_values(self, turn: Turn) -> np.ndarray | None:
        state: Any = turn.world.state()
        if state.open_hands:  # which an observation does not show
            return None
        played = [move for _, move in reversed(turn.history) if not move.startswith("bid")]
        search = self._monte_carlo(Determinizer(turn.observation))
        search.history = [0 if move == "pass" else from_text(move) for move in played]
        search.nodes *= _ADVICE_FACTOR
        moves = whole_moves(turn.observation[None])
        own = self._decide(turn.observation, turn.sample(0).action_masks()).actions
        values = search.expected_rewards(
            moves.actions, (moves.actions == own).all(axis=1).argmax(), state.bid
        )
        if self.game.reward == "win" and state.landlord != NOBODY:  # rollouts may miss a forced win
            for row in range(len(values)):
                one = WholeMoves(np.arange(2), moves.actions[[row]], moves.cards[[row]])
                values[row] = values[row] if forced_win(search.determinizer, one) == NOTHING else 1
        return values

    def _decide(self, observation: np.ndarray, mask: np.ndarray) -> Choice:
        self._history.update(observation)
        (moves, log_ratios), best, is_forced_win = self._ranked(observation, mask), 0, False
        if not in_bidding(observation[None])[0]:
            determinizer = Determinizer(observation)
            # For score, a sure win may be worth less than one that plays a bomb on the way.
            may_double = self.game.reward == "score" and _holds_bomb(observation)
            best = NOTHING if may_double else forced_win(determinizer, moves)
            if not (is_forced_win := best != NOTHING):
                best = self._monte_carlo(determinizer).best(moves.actions, log_ratios)
        position = observation.tobytes() + mask.tobytes()
        self._last_choice = Choice(position, moves.actions[best], is_forced_win)
        return self._last_choice

    def _monte_carlo(self, determinizer: Determinizer) -> MonteCarloSearch:
        beliefs, history = self.beliefs or _shipped_beliefs(), self._history.moves
        return MonteCarloSearch(self.game, determinizer, history, self.policy, beliefs, self.nodes)

    def _ranked(self, observation: np.ndarray, mask: np.ndarray) -> tuple[WholeMoves, np.ndarray]:
        """The moves that the mask allows, best first, and log π(move) / π(best move) for each."""
        moves = whole_moves(observation[None])
        allowed = mask[moves.actions[:, 0]] != 0
        self.check_found(allowed.any(keepdims=True), mask[None])
        scores = self.policy.score(observation[None], moves)
        order = np.argsort(-scores, kind="stable")
        order = order[allowed[order]]
        ranked = WholeMoves(np.array([0, len(order)]), moves.actions[order], moves.cards[order])
        return ranked, scores[order] - scores[order[0]]


class QuickSearch(SearchGuide):
    """What a belief network's run folder plays as: the search with a small budget."""

    kind = KIND

    def new_search(self) -> Agent:
        nothing = np.zeros(self.game.layout.size, np.float32)
        draw_hands(self.weights, nothing, 0, np.zeros((1, RANKS)))  # raises unless the shapes fit
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.beliefs = self.weights
        return search


def _holds_bomb(observation: np.ndarray) -> bool:
    (hand,) = read_counts(observation, "hand")
    return bool(hand.max() == 4 or hand[SMALL:].all())


def forced_win(determinizer: Determinizer, moves: WholeMoves) -> int:
    """The first row of `moves` that wins however the unseen cards lie, or NOTHING."""
    state = determinizer.sample(1, np.random.RandomState(0))[0]  # any determinization will do
    main, cards = int(state["main"][0]), from_counts(moves.cards)
    openings = moves.actions[:, 0].astype(int) if main == NOTHING else np.full(len(cards), main)
    if len(going_out := np.flatnonzero(cards == state["hands"][0, 0])):
        return int(going_out[0])
    # A budget of 0 finds every win in which no opponent plays again, however long the proof.
    for budget in (0, _PROOF_BUDGET):
        scratch = new_transposition_table(), np.array([budget])
        row = first_forced_win(state[0], determinizer.known, openings, cards, *scratch)
        if row != NOTHING:
            return row
    return NOTHING
