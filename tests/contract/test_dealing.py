from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from card_envs.core.structs import new_struct, struct_type
from card_envs.new_game import Stream, deal_hidden


def dealt(holders, may_hold, seed):
    stream, holders = new_struct(struct_type(Stream)), np.array(holders, np.int8)
    stream.position = seed
    deal_hidden(stream, holders, may_hold)
    return tuple(holders.tolist())


@pytest.mark.parametrize("seed", range(12))
def test_every_allowed_deal_is_equally_likely_whatever_the_true_one(seed):
    rng = np.random.default_rng(seed)
    holders, may_hold = rng.permutation([0, 0, 1, 1, 2, 3, 3]), rng.random((4, 7)) < 0.6
    may_hold[holders, range(7)] = True
    if seed % 2:
        may_hold[0] = may_hold[3] = may_hold[0] | may_hold[3]
    allowed = [each for each in {*permutations(holders.tolist())} if may_hold[each, range(7)].all()]
    counts = Counter(dealt(holders, may_hold, n) for n in range(60 * len(allowed)))
    assert {*counts} == {*allowed}
    assert len(counts) == 1 or chisquare([*counts.values()]).pvalue > 1e-3
    assert len({dealt(each, may_hold, 0) for each in allowed}) == 1


def test_a_card_of_no_hand_stays_and_an_impossible_deal_is_refused():
    assert dealt([-1, 0, 2, 1], np.array([[0, 0, 0, 1], [1, 1, 1, 1]], bool), 0) == (-1, 1, 2, 0)
    with pytest.raises(ValueError, match="finds no deal"):
        dealt([0, 1], np.array([[1, 0], [1, 0]], bool), 0)
