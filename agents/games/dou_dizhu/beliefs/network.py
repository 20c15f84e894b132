"""An autoregressive model of the next seat's hand: how many cards of each rank, highest first.

As in NADE (Larochelle and Murray, 2011), each sampled count adds a term to the hidden layer that
predicts the next. Unlike NADE's, our outputs are added to the logits of a uniform deal, which are
hypergeometric. So a blank network deals uniformly, and no network deals an impossible hand. The
third seat holds what is left. `torch_network.py` says what each tensor is for.
"""

from math import comb

import numpy as np

from card_agents.games.dou_dizhu.probabilities import MOST_UNSEEN
from card_agents.players.policy import Weights, run_layers
from card_envs.dou_dizhu.counts import RANKS
from card_envs.dou_dizhu.legal import LARGEST_HAND

from .features import BY_RANK, RANK_FEATURES, features_of

KIND = "dou_dizhu_beliefs"
COUNTS = 5  # a hand has 0 to 4 cards of a rank
HAND_SIZES = LARGEST_HAND + 1
_IMPOSSIBLE = -1e4
_WAYS = np.array([[comb(n, k) for k in range(HAND_SIZES)] for n in range(MOST_UNSEEN + 1)])
_WAYS = np.pad(_WAYS, ((0, 0), (0, COUNTS)))  # for the indices below zero
_LOG_WAYS = np.where(_WAYS > 0, np.log(np.maximum(_WAYS, 1)), _IMPOSSIBLE).astype(np.float32)


def uniform_logits(copies: np.ndarray, lower: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each count of a rank, if `wanted` cards come from its `copies` and the `lower` cards."""
    counts = np.arange(COUNTS)
    return _LOG_WAYS[copies, :COUNTS] + _LOG_WAYS[lower[..., None], wanted[..., None] - counts]


def split_code(pool: np.ndarray, held: np.ndarray, rank: np.ndarray | int) -> np.ndarray:
    """The row of the embedding `dealt` for a hand that holds so many of a rank's pool."""
    return (rank * COUNTS + pool) * COUNTS + held


def by_rank(features: np.ndarray) -> np.ndarray:
    part = features[:, BY_RANK : BY_RANK + RANK_FEATURES * RANKS]
    return part.reshape(-1, RANK_FEATURES, RANKS).swapaxes(1, 2)


def draw_hands(
    weights: Weights, observation: np.ndarray, cards: int, draws: np.ndarray
) -> np.ndarray:
    """The next seat's unknown `cards`, as counts by rank, for each row of uniform `draws`."""
    features, (pool,) = features_of(observation[None])
    encoded = run_layers(weights, "reader.", features)[0]
    biases, context = encoded[: RANKS * COUNTS].reshape(RANKS, COUNTS), encoded[RANKS * COUNTS :]
    of_rank = by_rank(features)[0] @ weights["rank_clues.weight"].T
    of_rank += weights["offered.weight"][np.arange(RANKS) * COUNTS + pool]
    lower = pool.cumsum() - pool
    hands, wanted = np.zeros(draws.shape, np.int64), np.full(len(draws), cards)
    for rank in reversed(range(RANKS)):
        hidden = np.maximum(context + of_rank[rank] + weights["wanted.weight"][wanted], 0)
        logits = run_layers(weights, "head.", hidden) + biases[rank]
        logits += uniform_logits(pool[rank], lower[rank], wanted)
        cdf = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float).cumsum(axis=1)
        hands[:, rank] = held = (cdf <= draws[:, rank, None] * cdf[:, -1:]).sum(axis=1)
        context = context + weights["dealt.weight"][split_code(pool[rank], held, rank)]
        wanted -= held
    return hands
