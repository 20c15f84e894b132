"""The moves of a game, pieced together from a seat's observations, and what they give away.

A history is the cards of each move, newest first, with 0 for a pass.
"""

import numpy as np

from card_agents.games.dou_dizhu.going_out import main_part
from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_envs.core.state import take_states
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import FIRST_BOMB, NOTHING
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.counts import RANKS
from card_envs.dou_dizhu.rules import LATEST, NOBODY, SEATS

from .guessing import ONES
from .playing_on import observations_of

_WHIMS = 0.05  # the odds of a move that the network would never make, to those of its own
_FALLING = 0.55  # the share of the guesses that goes on after each move of another seat


def _sets_of_cards(observation: np.ndarray, field: int, count: int) -> list[int]:
    quarters = observation[field : field + count * RANKS].reshape(count, RANKS)
    return (np.rint(4 * quarters).astype(np.int64) @ ONES).tolist()


class History:
    """An observation shows the latest moves. Any that does not follow from the last starts anew."""

    def __init__(self) -> None:
        self.moves: list[int] = []
        self._played = 0

    def update(self, observation: np.ndarray) -> None:
        cards = _sets_of_cards(observation, fields.LATEST_CARDS, LATEST)
        passes = observation[fields.LATEST_PASSES : fields.LATEST_PASSES + LATEST]
        latest = [move for move, passed in zip(cards, passes, strict=True) if move or passed]
        played, before = sum(_sets_of_cards(observation, fields.PLAYED, SEATS)), self._played
        for new in (latest[:0], latest[:SEATS]):
            moves = new + self.moves
            if played == before + sum(new) and moves[:LATEST] == latest:
                break
        else:
            moves = latest
        self.moves, self._played = moves, played


def _take_back(states: np.ndarray, moves: list[int]) -> None:
    """Undo the first of the moves, which all states share."""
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


def _odds_of_move(states: np.ndarray, cards: int, player: WholeMoveScorer) -> np.ndarray:
    """In each state, to those of the player's own choice."""
    seen, odds = observations_of(states, np.arange(len(states))), np.ones(len(states))
    moves = whole_moves(seen)
    if len(free := np.flatnonzero(moves.counts > 1)):
        moves = moves.of(free)
        scores = player.score(seen[free], moves)
        made = np.where(moves.cards @ ONES == cards, scores, -np.inf)
        best, best_made = (np.maximum.reduceat(each, moves.starts[:-1]) for each in (scores, made))
        odds[free] = np.exp(best_made - best)
    return odds


def weigh(
    deals: np.ndarray, weights: np.ndarray, moves: list[int], player: WholeMoveScorer, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the deals that best explain the others' moves, and their weights, heaviest first.

    It goes back move by move, with ever fewer deals, down to `fewest`.
    """
    rows, fit, kept = np.arange(len(deals)), np.ones(len(deals)), float(len(deals))
    states, is_whole = take_states(deals, rows), sum(moves) == deals["played"][0].sum()
    # For the two oldest moves of a broken history, the move to beat is unknown.
    for age in range(len(moves) - (0 if is_whole else 2)):
        _take_back(states, moves[age:])
        if states["seat"][0] == deals["seat"][0]:
            continue
        odds = _odds_of_move(states, moves[age], player)
        fit *= _WHIMS + (1 - _WHIMS) * odds
        kept *= _FALLING if odds.min() < 1 else 1
        best = np.argsort(-fit * weights[rows], kind="stable")[: max(int(kept), fewest)]
        states, rows, fit = take_states(states, best), rows[best], fit[best] / fit.max()
    order = np.argsort(-fit * weights[rows], kind="stable")
    return rows[order], (fit * weights[rows])[order]
