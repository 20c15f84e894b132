"""The policy of `trained`: one small network scores each card of the hand from afterstate features.

An afterstate is the position just after a move. The features say what the card would catch, and
what it would leave in the row and in the hand.
"""

from typing import Any

import numpy as np

from card_agents.players.candidate_scorer import CandidateScorer
from card_agents.players.policy import run_layers
from card_envs.core.cards import JACK
from card_envs.core.layout import Layout
from card_envs.core.structs import Array
from card_envs.jack_fishing import observation as fields
from card_envs.jack_fishing.observation import place_in_row, rank_in_hand
from card_envs.jack_fishing.rules import ACTIONS, CARDS, LONGEST_ROW, RANKS, catch_size
from card_envs.jit import compiled
from card_envs.jit.arrays import count_up, parts_of, zeros_beside
from card_envs.jit.rows import for_rows

_FEW_CARDS, _SHORT_ROW = 14, 7  # games are decided at small counts, so each has its own input

_FEATURES = Layout()
_OWN_PILE = _FEATURES.add("own_pile", _FEW_CARDS)
_OTHER_PILE = _FEATURES.add("other_pile", _FEW_CARDS)
_ROW = _FEATURES.add("row", _SHORT_ROW)
_JACKS_HELD = _FEATURES.add("jacks_held", ACTIONS)
SHARED_FEATURES = _FEATURES.size
_IS_JACK = _FEATURES.add("is_jack")
_CATCH = _FEATURES.add("catch", _SHORT_ROW)
_ROW_LEFT = _FEATURES.add("row_left", _SHORT_ROW)
_JACK_IN_ROW = _FEATURES.add("jack_in_row")
# For the cards that stay in the hand: would they match, take the whole row, or form a pair?
_MATCHES = _FEATURES.add("matches", ACTIONS - 1)
_CLEARS = _FEATURES.add("clears")
_PAIR = _FEATURES.add("pair")
CARD_FEATURES = _FEATURES.size


@compiled
def _thermometer(out: np.ndarray, first: int, size: int, count: int) -> None:
    """Thermometer coding: ones up to the count. The last place holds any excess, scaled down."""
    for place in range(min(count, size - 1)):
        out[first + place] = 1
    out[first + size - 1] = max(count + 1 - size, 0) / (2 * size)


@compiled
def _write_card(observation: np.ndarray, mask: np.ndarray, action: int, out: np.ndarray) -> None:
    length = round(observation[fields.ROW_LENGTH] * LONGEST_ROW)
    rank = rank_in_hand(observation, action)
    catch = catch_size(rank, length, place_in_row(observation, rank))
    left = length + 1 - catch
    _thermometer(out, _OWN_PILE, _FEW_CARDS, round(observation[fields.OWN_PILE] * CARDS) - 1)
    _thermometer(out, _OTHER_PILE, _FEW_CARDS, round(observation[fields.OTHER_PILE] * CARDS) - 1)
    _thermometer(out, _ROW, _SHORT_ROW, length)
    _thermometer(out, _CATCH, _SHORT_ROW, catch)
    _thermometer(out, _ROW_LEFT, _SHORT_ROW, left)
    out[_IS_JACK] = rank == JACK
    out[_JACK_IN_ROW] = 0 <= place_in_row(observation, JACK) < left
    jacks, matches, earlier = int(rank == JACK), 0, -1
    for other in range(ACTIONS):
        kept = rank_in_hand(observation, other)
        if other == action or not mask[other]:
            continue
        place = length if kept == rank and not catch else place_in_row(observation, kept)
        if kept == JACK:
            jacks += 1
        elif 0 <= place < left:
            out[_MATCHES + matches] = 1
            out[_CLEARS] += place == 0
            matches += 1
        out[_PAIR], earlier = kept == earlier, kept
    out[_JACKS_HELD : _JACKS_HELD + jacks] = 1


@compiled
def _write_hand(row: int, observations: Array, masks: Array, features: Array) -> None:
    for action in range(ACTIONS):
        if masks[row, action]:
            _write_card(observations[row], masks[row], action, features[row, action])


def card_features(observations: Any, masks: Any) -> Any:
    """By game, card and feature. The features that all three cards share come first."""
    features = zeros_beside(masks, (len(masks), ACTIONS, CARD_FEATURES), np.float32)
    for_rows(_write_hand, len(masks), observations, masks, features)
    return features


class CardScorer(CandidateScorer):
    kind = "jack_fishing_cards"
    cards, shared = staticmethod(card_features), SHARED_FEATURES

    @classmethod
    def features(cls, observations: Any, masks: Any) -> tuple[Any, ...]:
        cards, is_legal = cls.cards(observations, masks), masks != 0
        positions = cards[count_up(masks, len(masks)), masks.argmax(1), : cls.shared]
        moves = cards[..., cls.shared :][is_legal]
        return positions, moves, parts_of(is_legal.sum(1), len(moves))

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if self.own is None:
            cards = self.cards(observations, masks)
            scores = run_layers(self.weights, "", cards.reshape(-1, cards.shape[2]))
            return scores.reshape(masks.shape)
        logits, has_choice = np.zeros(masks.shape), np.count_nonzero(masks, axis=1) > 1
        scores = self.own_scores(has_choice.nonzero()[0], observations, masks[has_choice])
        logits[has_choice[:, None] & (masks != 0)] = scores
        return logits


class RawCardScorer(CardScorer):
    kind, shared = "jack_fishing_raw_cards", fields.LAYOUT.size

    @staticmethod
    def cards(observations: Any, masks: Any) -> Any:
        """The observation, and then the card's rank, one-hot."""
        cards = zeros_beside(masks, (len(masks), ACTIONS, fields.LAYOUT.size + RANKS), np.float32)
        cards[..., :-RANKS] = observations[:, None]
        cards[..., -RANKS:] = observations[:, fields.HAND : fields.ROW].reshape(-1, ACTIONS, RANKS)
        return cards
