"""The search that knows every card, against the same search on the plain model."""

import copy

import gymnasium

from benchmarks.spider_solver import LOST, OPEN, WON, solve
from tests.spider.model import Model
from tests.spider.positions import DOCUMENTED, easy_deck, shuffled

OPTIONS = {"build": "same_suit", "deal_on_empty": True}


def state_of(deck):
    env = gymnasium.make(DOCUMENTED).unwrapped
    env.reset(options={"deck": deck})
    return env.snapshot()


def most_turned(deck):
    waiting, met, fewest = [Model.dealt(deck, **OPTIONS)], set(), 44
    while waiting:
        model = waiting.pop()
        fewest = min(fewest, sum(map(len, model.down)))
        for move in model.legal_moves():
            (after := copy.deepcopy(model)).play(move)
            if (key := repr((after.down, after.up, len(after.stock)))) not in met:
                met.add(key)
                waiting.append(after)
    return 44 - fewest, len(met)


def test_a_lost_deal_is_searched_to_its_end():
    decks = [shuffled(4, seed) for seed in range(40)]
    small = [deck for deck in decks if solve(state_of(deck), 600)[0] == LOST][:2]
    assert len(small) == 2
    for deck in small:
        assert solve(state_of(deck), 600)[1:] == most_turned(deck)


def test_a_deal_that_can_be_won_is_won_or_left_open():
    state = state_of(easy_deck(4))
    assert solve(state, 10)[0] == OPEN
    assert solve(state, 10**6)[:2] == (WON, 44)
