"""Decks and positions for Spider's tests."""

import numpy as np
import pytest

from card_envs.core.cards import NAMES
from card_envs.spider import Spider, observation, rules
from tests.spider.model import RANKS, SUITS, Model, action_of, full_deck

ONE_SUIT, TWO_SUITS = "SpiderSolitaire1Suit-v0", "SpiderSolitaire2Suit-v0"
FOUR_SUITS, DOCUMENTED = "SpiderSolitaire-v0", "SpiderSolitaireSameSuit-v0"


def run(first, last, suit="S"):
    ranks = RANKS[RANKS.index(last) : RANKS.index(first) + 1]
    return " ".join(name + suit for name in reversed(ranks))


def shuffled(suits, seed):
    return np.random.default_rng(seed).permutation(full_deck(suits)).tolist()


def easy_deck(suits):
    """Five deals lay K to 8 on each of eight columns, and the other cards come up as needed."""
    of_runs = (SUITS[:suits] * 8)[:8]
    lows = iter(" ".join(run("7", "A", suit) for suit in of_runs).split())
    last_two = [[next(lows) for _ in range(10)][::-1] for _ in range(2)]
    columns = [
        [next(lows) for _ in range(5 if column < 4 else 4)][::-1] + run("K", "8", suit).split()
        for column, suit in enumerate(of_runs)
    ] + last_two
    stock = [column[deal] for deal in range(-5, 0) for column in columns]
    return [card for column in columns for card in column[:-5]] + stock


def hidden_places():
    """The places in a deck of the cards that are not seen at the start."""
    face_up = np.cumsum([6] * 4 + [5] * 6) - 1
    return np.setdiff1d(np.arange(104), face_up)


class Position:
    """A table as a state of the rules and as a model. A bar ends a column's face-down cards."""

    def __init__(self, *columns, stock="", finished="", **options):
        parts = [column.rpartition("|") for column in [*columns, *[""] * (10 - len(columns))]]
        down, up = [part[0].split() for part in parts], [part[2].split() for part in parts]
        self.game = game = Spider(**options)
        self.model = Model(down, up, stock.split(), finished, game.build, game.deal_on_empty)
        self.state = state = game.blank_state()
        for column in range(10):
            cards = [NAMES.index(card) for card in down[column] + up[column]]
            state.columns[column, : len(cards)] = cards
            state.lengths[column], state.face_down[column] = len(cards), len(down[column])
            rules.measure_tail(state, column)
        state.deck[104 - len(stock.split()) :] = [NAMES.index(card) for card in stock.split()]
        state.deals_left, state.runs = len(stock.split()) // 10, len(finished)
        state.runs_of_suit[:] = [finished.count(suit) for suit in SUITS]
        self.check()

    def observe(self):
        observed, mask = np.zeros(observation.LAYOUT.size, np.float32), np.zeros(1081, np.int8)
        observation.observe(self.state, 0, observed)
        rules.fill_mask(self.state, mask)
        return observed, mask

    def check(self):
        (observed, mask), moves = self.observe(), self.model.legal_moves()
        assert observed == pytest.approx(self.model.observation(), abs=1e-6)
        assert np.flatnonzero(mask).tolist() == sorted(map(action_of, moves))
        assert self.state.over == (not moves)

    def play(self, move):
        """Make a move in both, compare them, and return its reward."""
        self.state.rewards[0] = 0
        rules.apply(self.state, *self.game.actions_for(self.state, move))
        self.model.play(move)
        self.check()
        return self.state.rewards[0]
