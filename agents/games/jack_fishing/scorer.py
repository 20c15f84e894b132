"""The network of `trained`: it scores each card of the hand by what playing it leaves behind."""

from typing import Any

import numpy as np

from card_agents.players.policy import Policy, run_layers
from card_envs.core.cards import JACK
from card_envs.core.layout import Layout
from card_envs.core.records import Array
from card_envs.jack_fishing.observation import OTHER_PILE, OWN_PILE, ROW_LENGTH
from card_envs.jack_fishing.rules import ACTIONS, CARDS, LONGEST_ROW, catch_size
from card_envs.jit import compiled
from card_envs.jit.arrays import zeros_beside
from card_envs.jit.rows import for_rows

from .seeing import place_in_row, rank_in_hand

_FEW_CARDS, _SHORT_ROW = 14, 7  # games are decided at small counts, so each has its own input

_FACTS = Layout()
_OWN_PILE = _FACTS.add("own_pile", _FEW_CARDS)
_OTHER_PILE = _FACTS.add("other_pile", _FEW_CARDS)
_ROW = _FACTS.add("row", _SHORT_ROW)
_JACKS_HELD = _FACTS.add("jacks_held", ACTIONS)
TABLE_FACTS = _FACTS.size
_IS_JACK = _FACTS.add("is_jack")
_CATCH = _FACTS.add("catch", _SHORT_ROW)
_ROW_LEFT = _FACTS.add("row_left", _SHORT_ROW)
_JACK_IN_ROW = _FACTS.add("jack_in_row")
# Of the cards that stay in the hand: those that then match, that take the whole row, or are a pair.
_MATCHES = _FACTS.add("matches", ACTIONS - 1)
_CLEARS = _FACTS.add("clears")
_PAIR = _FACTS.add("pair")
CARD_FACTS = _FACTS.size


@compiled
def _write_count(facts: np.ndarray, first: int, size: int, count: int) -> None:
    """Ones up to the count. The last place tells how far a large count goes beyond."""
    for place in range(min(count, size - 1)):
        facts[first + place] = 1
    facts[first + size - 1] = max(count + 1 - size, 0) / (2 * size)


@compiled
def _describe_card(seen: np.ndarray, mask: np.ndarray, action: int, facts: np.ndarray) -> None:
    length, rank = round(seen[ROW_LENGTH] * LONGEST_ROW), rank_in_hand(seen, action)
    catch = catch_size(rank, length, place_in_row(seen, rank))
    left = length + 1 - catch
    _write_count(facts, _OWN_PILE, _FEW_CARDS, round(seen[OWN_PILE] * CARDS) - 1)
    _write_count(facts, _OTHER_PILE, _FEW_CARDS, round(seen[OTHER_PILE] * CARDS) - 1)
    _write_count(facts, _ROW, _SHORT_ROW, length)
    _write_count(facts, _CATCH, _SHORT_ROW, catch)
    _write_count(facts, _ROW_LEFT, _SHORT_ROW, left)
    facts[_IS_JACK] = rank == JACK
    facts[_JACK_IN_ROW] = 0 <= place_in_row(seen, JACK) < left
    jacks, matches, earlier = int(rank == JACK), 0, -1
    for other in range(ACTIONS):
        kept = rank_in_hand(seen, other)
        if other == action or not mask[other]:
            continue
        place = length if kept == rank and not catch else place_in_row(seen, kept)
        if kept == JACK:
            jacks += 1
        elif 0 <= place < left:
            facts[_MATCHES + matches] = 1
            facts[_CLEARS] += place == 0
            matches += 1
        facts[_PAIR], earlier = kept == earlier, kept
    facts[_JACKS_HELD : _JACKS_HELD + jacks] = 1


@compiled
def _describe_hand(row: int, observations: Array, masks: Array, facts: Array) -> None:
    for action in range(ACTIONS):
        if masks[row, action]:
            _describe_card(observations[row], masks[row], action, facts[row, action])


def describe(observations: Any, masks: Any) -> Any:
    """The facts of each row's three cards. Those of the table come first."""
    facts = zeros_beside(masks, (len(masks), ACTIONS, CARD_FACTS), np.float32)
    for_rows(_describe_hand, len(masks), observations, masks, facts)
    return facts


class CardScorer(Policy):
    kind = "jack_fishing_cards"

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        facts = describe(observations, masks).reshape(-1, CARD_FACTS)
        return run_layers(self.weights, "", facts).reshape(masks.shape)
