"""`num_deals` and `first_deal`, against plain envs that are reset with the pool's seeds."""

import copy
import pickle
from collections import Counter
from dataclasses import make_dataclass

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.core.options import read_options
from card_envs.registry import setup_for
from card_envs.ten_and_half import TenAndHalf
from tests.support import JACK, first_legal, frozen, play_on, shuffled_deck

TEN, DOU = "TenAndHalf-v0", "DouDizhu-v0"
POOL, SEEDS = {"num_deals": 4, "first_deal": 7}, range(7, 11)


def episode(env, seed=None):
    observation, info = env.reset(seed=seed)
    seen = [env.unwrapped.deck(), observation, info]
    for _ in range(30):
        observation, reward, over, _, info = env.step(first_legal(None, info["action_mask"]))
        seen += [observation, reward]
        if over:
            break
    return repr(frozen(seen))


def openings(env_id, seeds=SEEDS, **options):
    env = gymnasium.make(env_id, **options)
    return {env.reset(seed=seed)[0].tobytes() for seed in seeds}


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (TEN, {"seat": 1}),  # which deals again if the player goes bust
        (DOU, {"opponent": "random"}),
        (JACK, {}),
        ("SpiderSolitaire-v0", {}),
    ],
)
def test_each_episode_is_that_of_a_seed_of_the_pool(env_id, options):
    plain, env = gymnasium.make(env_id, **options), gymnasium.make(env_id, **options, **POOL)
    played = [episode(env, seed) for seed in [0, *[None] * 25, *range(1, 5)]]
    assert set(played) == {episode(plain, seed) for seed in SEEDS}
    assert [episode(env, 0), *(episode(env) for _ in range(25))] == played[:26]


def test_the_draws_are_uniform_and_start_at_a_million():
    envs = gymnasium.make_vec(DOU, 3000, num_deals=3)
    counts = Counter(each.tobytes() for each in envs.reset(seed=0)[0])
    assert counts.keys() == openings(DOU, range(10**6, 10**6 + 3))
    assert min(counts.values()) > 900


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"autoreset_mode": "same_step"},
        {"autoreset_mode": "disabled"},
        {"device": "cpu"},
        {"vectorization_mode": "sync"},
    ],
)
def test_autoresets_keep_to_the_pool(how):
    envs, seen = gymnasium.make_vec(DOU, 4, max_episode_steps=1, **POOL, **how), set()
    observations, info = envs.reset(seed=0)
    for _ in range(10):
        observations, *_, info = envs.step(np.asarray(info["action_mask"]).argmax(axis=1))
        if how.get("autoreset_mode") == "disabled":
            observations, info = envs.reset(options={"reset_mask": np.ones(4, bool)})
        elif "autoreset_mode" not in how:
            observations, *_, info = envs.step(np.zeros(4, int))
        seen |= {each.tobytes() for each in np.asarray(observations)}
    assert seen == openings(DOU)


def test_the_adapters_and_registered_ids_keep_to_it(register, monkeypatch):
    envs = card_agents.make_vec_env(DOU, 40, seed=0, **POOL)
    assert {each.tobytes() for each in envs.reset()} == openings(DOU)

    aec, plain = card_envs.make_aec(JACK, **POOL), gymnasium.make(JACK).unwrapped
    decks = {(plain.reset(seed=seed), plain.deck())[1] for seed in SEEDS}
    assert {(aec.reset(seed), aec.deck())[1] for seed in range(40)} == decks

    spec = gymnasium.spec(DOU)
    derived = gymnasium.envs.registration.EnvSpec("Pooled-v0", spec.entry_point)
    derived.kwargs = spec.kwargs | POOL
    monkeypatch.setitem(gymnasium.registry, derived.id, derived)
    for env_id in (derived.id, register(setup_for(DOU).game, seat=None, **POOL)):
        envs = card_agents.make_vec_env(env_id, 40, seed=0)
        assert {each.tobytes() for each in envs.reset()} == openings(DOU)


def test_a_given_deck_or_position_wins_for_its_episode():
    env, plain = gymnasium.make(DOU, **POOL), gymnasium.make(DOU)
    position = {"seat": 1, "hand": "3334455789TJQKKA2", "moves": ["bid 1"]}
    for start in ({"deck": shuffled_deck(DOU, 0)}, {"position": position}):
        for each in (env, plain):
            each.reset(seed=3, options=start)
        assert env.unwrapped.hidden_cards(1) == plain.unwrapped.hidden_cards(1)
        assert env.reset()[0].tobytes() in openings(DOU)


def test_copies_go_on_in_the_pool():
    env = gymnasium.make(TEN, **POOL).unwrapped
    env.reset(seed=0)
    copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env), env.clone()]
    assert [play_on(each, 40) for each in copies] == [play_on(env, 40)] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first_deal": 0}, "needs num_deals"),
        *(({"num_deals": each}, "num_deals must be") for each in (0, 2.0, True, "3", 2**64)),
        *(({"num_deals": 1, "first_deal": each}, "first_deal must be") for each in (-1, 2**64)),
    ],
)
def test_bad_values_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec(TEN, 2, **options)


def test_a_games_own_option_keeps_its_name():
    rubber = make_dataclass("Rubber", [("num_deals", int, 2)], bases=(TenAndHalf,), frozen=True)
    setup = read_options(rubber, {"num_deals": 3})
    assert (setup.game.num_deals, len(setup.pool)) == (3, 0)
