"""Deals built for a test, and ways to play them."""

from functools import cache

import gymnasium
import numpy as np

import card_agents
import card_envs  # noqa: F401
from card_agents.games.dou_dizhu.scorer import SHIPPED

RANKS = "3456789TJQKA2BR"
BIDDING, NO_BIDDING = "DouDizhu-v0", "DouDizhuNoBidding-v0"


@cache
def shipped_beliefs():
    return card_agents.make("search", NO_BIDDING, beliefs=SHIPPED / "beliefs").beliefs


def rank_of(card):
    return {"BJ": "B", "RJ": "R"}.get(card) or card[:-1].replace("10", "T")


def in_order(ranks):
    return "".join(sorted(ranks, key=RANKS.index))


def deck_with(first="", second="", third="", bottom="", seed=0):
    """A deck that gives the seats and the bottom these ranks, and the other cards at random."""
    pool = [rank.replace("T", "10") + suit for rank in RANKS[:13] for suit in "SHCD"] + ["BJ", "RJ"]
    np.random.default_rng(seed).shuffle(pool)
    places = [range(0, 51, 3), range(1, 51, 3), range(2, 51, 3), range(51, 54)]
    deck = [None] * 54
    for ranks, spots in zip((first, second, third, bottom), places, strict=True):
        assert len(ranks) <= len(spots)
        for rank, place in zip(ranks, spots, strict=False):
            deck[place] = next(card for card in pool if rank_of(card) == rank)
            pool.remove(deck[place])
    return [card or pool.pop() for card in deck]


def hands_of(deck, landlord=0):
    hands = [deck[seat:51:3] + (deck[51:] if seat == landlord else []) for seat in range(3)]
    return [in_order(map(rank_of, hand)) for hand in hands]


def all_seats(env_id, deck=None, seed=0, **options):
    """An env in which the test plays every seat, with its first observation and info."""
    env = gymnasium.make(env_id, opponent=None, on_illegal="raise", **options).unwrapped
    return env, *env.reset(seed=seed, options={"deck": deck} if deck else None)


def play(env, *moves):
    """Play moves given as text, and return the last step."""
    for move in moves:
        for action in env.actions_for(move):
            step = env.step(action)
    return step


def random_steps(env_id, games, steps, seed=0, **options):
    """The env, observations and info of each step of a batch that plays at random."""
    envs = gymnasium.make_vec(env_id, games, opponent=None, on_illegal="raise", **options)
    rng = np.random.default_rng(seed)
    observations, info = envs.reset(seed=seed)
    for _ in range(steps):
        yield envs, observations, info
        masks = info["action_mask"]
        observations, *_, info = envs.step((masks * (1 + rng.random(masks.shape))).argmax(axis=1))
