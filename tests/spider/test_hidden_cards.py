"""Nothing that a player is given depends on a face-down or stock card."""

from collections import Counter

import gymnasium
import numpy as np
import pytest

import card_agents
from card_envs.spider import Spider, observation
from tests.spider.positions import FOUR_SUITS, hidden_places, shuffled


def twins(seed, **options):
    """Two envs whose decks differ only in the hidden cards, and what each reset gave."""
    deck = np.array(shuffled(4, seed))
    other = deck.copy()
    other[hidden_places()] = np.random.default_rng(seed).permutation(deck[hidden_places()])
    assert (deck != other).sum() > 50
    envs = [gymnasium.make(FOUR_SUITS, **options).unwrapped for _ in range(2)]
    decks = deck.tolist(), other.tolist()
    return envs, [env.reset(options={"deck": each}) for env, each in zip(envs, decks, strict=True)]


def played(seed, steps):
    env = gymnasium.make(FOUR_SUITS).unwrapped
    agent = card_agents.make("greedy", FOUR_SUITS)
    observed, info = env.reset(seed=seed)
    for _ in range(steps):
        observed, _, _, _, info = env.step(agent.act(observed, info["action_mask"]))
    return env, observed


@pytest.mark.parametrize("seed", range(3))
def test_deals_that_differ_in_hidden_cards_look_the_same(seed):
    envs, resets = twins(seed, render_mode="ansi")
    np.testing.assert_equal(*resets)
    assert envs[0].render() == envs[1].render()
    assert envs[0].legal_moves() == envs[1].legal_moves()


@pytest.mark.parametrize("seed", range(3))
def test_in_mid_game_too(seed):
    env, _ = played(seed, 25)
    twin = env.clone(resample=seed)
    assert not np.array_equal(env.snapshot().columns, twin.snapshot().columns)
    observed = np.zeros((2, observation.LAYOUT.size), np.float32)
    for each, out in zip((env, twin), observed, strict=True):
        observation.observe(each.snapshot(), 0, out)
    np.testing.assert_equal(*observed)
    np.testing.assert_equal(env.action_masks(), twin.action_masks())


def hidden_cards(state):
    down = [state.columns[c, : state.face_down[c]].tolist() for c in range(10)]
    stock = state.deck[104 - 10 * state.deals_left :].tolist()
    return [card for cards in down for card in cards] + stock


def test_resampling_forgets_the_hidden_order():
    envs, _ = twins(0)
    first, second = (hidden_cards(env.clone(resample=7).snapshot()) for env in envs)
    assert first == second != hidden_cards(envs[0].clone(resample=8).snapshot())


def test_resampling_keeps_the_hidden_cards_and_mixes_them_evenly():
    env, _ = played(1, 25)
    hidden = hidden_cards(env.snapshot())
    samples = [hidden_cards(env.clone(resample=seed).snapshot()) for seed in range(1500)]
    assert all(Counter(sample) == Counter(hidden) for sample in samples)
    error = np.std(hidden) / len(samples) ** 0.5
    assert np.abs(np.mean(samples, axis=0) - np.mean(hidden)).max() < 4.5 * error


@pytest.mark.parametrize("steps", [0, 20, 45])
def test_the_table_can_be_read_back_from_the_observation(steps):
    env, observed = played(2, steps)
    game, state = Spider(), Spider().blank_state()
    assert observation.read(observed, state)
    assert game.text(state, 0, "en") == game.text(env.snapshot(), 0, "en")
    assert game.legal_moves(state) == env.legal_moves()
