"""The network deals the next seat's cards a rank at a time, from the big joker down.

It gives only what to add to the log odds of a fair deal, so it never deals what cannot be.
"""

from math import comb

import numpy as np

from card_agents.games.dou_dizhu.probabilities import MOST_UNSEEN
from card_agents.players.policy import Weights, run_layers
from card_envs.dou_dizhu.counts import RANKS
from card_envs.dou_dizhu.legal import LARGEST_HAND

from .clues import BY_RANK, RANK_CLUES, clues_of

KIND = "dou_dizhu_beliefs"
COUNTS = 5  # a hand has 0 to 4 cards of a rank
HAND_SIZES = LARGEST_HAND + 1
_NEVER = -1e4
_WAYS = np.array([[comb(n, k) for k in range(HAND_SIZES)] for n in range(MOST_UNSEEN + 1)])
_WAYS = np.pad(_WAYS, ((0, 0), (0, COUNTS)))  # for the indices below zero
_LOG_WAYS = np.where(_WAYS > 0, np.log(np.maximum(_WAYS, 1)), _NEVER).astype(np.float32)


def fair_odds(copies: np.ndarray, lower: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The log odds of each count, for a hand that still wants so many of these and lower cards."""
    counts = np.arange(COUNTS)
    return _LOG_WAYS[copies, :COUNTS] + _LOG_WAYS[lower[..., None], wanted[..., None] - counts]


def split_code(pool: np.ndarray, held: np.ndarray, rank: np.ndarray | int) -> np.ndarray:
    return (rank * COUNTS + pool) * COUNTS + held


def by_rank(clues: np.ndarray) -> np.ndarray:
    part = clues[:, BY_RANK : BY_RANK + RANK_CLUES * RANKS]
    return part.reshape(-1, RANK_CLUES, RANKS).swapaxes(1, 2)


def draw_hands(
    weights: Weights, observation: np.ndarray, cards: int, draws: np.ndarray
) -> np.ndarray:
    """By rank, so many unknown `cards` of the next seat, for each row of uniform `draws`."""
    clues, (pool,) = clues_of(observation[None])
    read = run_layers(weights, "reader.", clues)[0]
    leanings, setting = read[: RANKS * COUNTS].reshape(RANKS, COUNTS), read[RANKS * COUNTS :]
    of_rank = by_rank(clues)[0] @ weights["rank_clues.weight"].T
    of_rank += weights["offered.weight"][np.arange(RANKS) * COUNTS + pool]
    lower = pool.cumsum() - pool
    hands, wanted = np.zeros(draws.shape, np.int64), np.full(len(draws), cards)
    for rank in reversed(range(RANKS)):
        hidden = np.maximum(setting + of_rank[rank] + weights["wanted.weight"][wanted], 0)
        logits = run_layers(weights, "head.", hidden) + leanings[rank]
        logits += fair_odds(pool[rank], lower[rank], wanted)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float).cumsum(axis=1)
        hands[:, rank] = held = (odds <= draws[:, rank, None] * odds[:, -1:]).sum(axis=1)
        setting = setting + weights["dealt.weight"][split_code(pool[rank], held, rank)]
        wanted -= held
    return hands
