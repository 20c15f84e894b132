"""Policy-based inference (Rebstock, Solinas, Buro and Sturtevant, 2019) of the hidden hands.

A determinization's importance weight is the likelihood that the policy, given those hands, would
have made the others' moves. Ours is a heuristic: it takes each move's probability relative to the
policy's best move, and drops the lightest determinizations as it goes back through the history.

A history is the packed cards of each move, newest first, with 0 for a pass.
"""

from collections.abc import Collection

import numpy as np

from card_agents.games.dou_dizhu.going_out import main_part
from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_envs.core.state import take_states
from card_envs.dou_dizhu.actions import FIRST_BOMB, NOTHING
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.counts import from_counts
from card_envs.dou_dizhu.observation import LAYOUT, read_counts
from card_envs.dou_dizhu.rules import LATEST, NOBODY, SEATS

from .rollouts import observations_of

# Both are heuristic, and no script fits them.
_EPSILON = 0.05  # the least likelihood of a move, since the others may not follow our policy
_SURVIVAL = 0.55  # the share of the determinizations that is kept after each informative move


class History:
    """Joins the latest moves of successive observations. It starts anew after a gap or a deal."""

    def __init__(self) -> None:
        self.moves: list[int] = []
        self._played = 0

    def update(self, observation: np.ndarray) -> None:
        cards = from_counts(read_counts(observation, "latest_cards")).tolist()
        passes = observation[LAYOUT.fields["latest_passes"]]
        latest = [move for move, passed in zip(cards, passes, strict=True) if move or passed]
        played = int(from_counts(read_counts(observation, "played")).sum())
        for new in ([], latest[:SEATS]):  # the same turn as last time, or the next
            moves = new + self.moves
            if played == self._played + sum(new) and moves[:LATEST] == latest:
                break
        else:
            moves = latest
        self.moves, self._played = moves, played


def _undo(states: np.ndarray, moves: list[int]) -> None:
    """Undo the newest move of a history that all the states share."""
    cards, *earlier = [*moves, *[NOTHING] * LATEST]
    seat, landlord = (int(states["seat"][0]) - 1) % SEATS, int(states["landlord"][0])
    states["seat"], states["latest"] = seat, earlier[:LATEST]
    states["hands"][:, seat] += cards
    states["played"][:, seat] -= cards
    states["doublings"] -= main_part(cards) >= FIRST_BOMB
    passes = int(earlier[0] == 0)
    states["to_beat_cards"] = to_beat = max(earlier[passes], 0)
    states["main"], states["kickers"], states["to_beat"] = NOTHING, 0, main_part(to_beat)
    states["to_beat_by"] = (seat - 1 - passes) % SEATS if to_beat else NOBODY
    played = int(states["played"][0, landlord])
    in_one_move = played in earlier[(seat - 1 - landlord) % SEATS :: SEATS]
    states["landlord_moves"] = 0 if not played else 1 if in_one_move else 2


def _probability_ratios(states: np.ndarray, cards: int, policy: WholeMoveScorer) -> np.ndarray:
    """In each state, π(the move of these cards) / π(the policy's best move)."""
    observations, ratios = observations_of(states, np.arange(len(states))), np.ones(len(states))
    moves = whole_moves(observations)
    if len(unforced := np.flatnonzero(moves.counts > 1)):
        moves = moves.of(unforced)
        scores = policy.score(observations[unforced], moves)
        made = np.where(from_counts(moves.cards) == cards, scores, -np.inf)
        best, best_made = (np.maximum.reduceat(each, moves.starts[:-1]) for each in (scores, made))
        ratios[unforced] = np.exp(best_made - best)
    return ratios


def importance_weights(
    samples: np.ndarray,
    counts: np.ndarray,
    moves: list[int],
    policy: WholeMoveScorer,
    fewest: int,
    seats: Collection[int],
) -> tuple[np.ndarray, np.ndarray]:
    """At least `fewest` surviving rows of `samples`, and their weights, heaviest first.

    Only the moves of `seats` count as evidence.
    """
    rows, likelihoods, kept = np.arange(len(samples)), np.ones(len(samples)), float(len(samples))
    states, is_whole = take_states(samples, rows), sum(moves) == samples["played"][0].sum()
    # If the history lacks its start, we cannot tell what its two oldest moves had to beat.
    for age in range(len(moves) - (0 if is_whole else 2) if seats else 0):
        _undo(states, moves[age:])
        if states["seat"][0] not in seats:
            continue
        ratios = _probability_ratios(states, moves[age], policy)
        likelihoods *= _EPSILON + (1 - _EPSILON) * ratios
        kept *= _SURVIVAL if ratios.min() < 1 else 1
        best = np.argsort(-likelihoods * counts[rows], kind="stable")[: max(int(kept), fewest)]
        states, rows = take_states(states, best), rows[best]
        likelihoods = likelihoods[best] / likelihoods.max()
    order = np.argsort(-likelihoods * counts[rows], kind="stable")
    return rows[order], (likelihoods * counts[rows])[order]
