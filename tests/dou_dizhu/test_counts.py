import numba
import numpy as np

from card_envs.dou_dizhu.counts import RANK_NAMES, from_text, lowest, size


def test_the_optimizer_cannot_assume_that_twenty_cards_are_too_many():
    assert not numba.njit(lambda hand: size(hand) < 1 or size(hand) > 20)(319004687278355)


def test_size_and_lowest_agree_with_plain_counting():
    rng, deck = np.random.default_rng(0), [*RANK_NAMES[:13] * 4, *"BR"]
    for count in [*range(55)] * 10:
        cards = "".join(rng.permutation(deck)[:count])
        assert size(from_text(cards)) == count
        assert lowest(from_text(set(cards))) == min(map(RANK_NAMES.index, cards), default=15)
