"""What holds for every built-in agent, and for the SB3 `VecEnv`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

import card_agents
from card_agents.players.catalog import built_in
from card_envs.registry import setup_for
from tests.digest import batch
from tests.support import IDS, JACK, frozen, pick

AGENTS = [(env_id, name) for env_id in IDS for name in built_in(setup_for(env_id).game)]


@pytest.mark.parametrize(("env_id", "name"), AGENTS)
def test_an_agent_plays_legally_and_its_copies_play_alike(env_id, name):
    agent, env = card_agents.make(name, env_id, seed=0), gymnasium.make(env_id, on_illegal="raise")
    players = [agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    observation, info = env.reset(seed=0)
    for _ in range(6):
        actions = [player.act(observation, info["action_mask"]) for player in players]
        assert type(actions[0]) is int
        assert len(set(actions)) == 1
        observation, _, over, _, info = env.step(actions[0])
        if over:
            observation, info = env.reset()


@pytest.mark.parametrize(("env_id", "name"), AGENTS)
def test_an_agent_without_memory_takes_a_batch(env_id, name):
    agent = card_agents.make(name, env_id, seed=0)
    if agent.remembers:
        pytest.skip("it remembers")
    observations, info = gymnasium.make_vec(env_id, 6).reset(seed=0)
    masks = info["action_mask"]
    actions = agent.act(observations, masks)
    assert masks[range(6), actions].all()
    if name != "random":
        assert actions.tolist() == list(map(agent.act, observations, masks.astype(bool)))


@pytest.mark.parametrize(("env_id", "name"), AGENTS)
def test_an_agent_refuses_another_envs_observation(env_id, name):
    with pytest.raises(ValueError, match="was made for"):
        card_agents.make(name, env_id).act(np.zeros(5), np.ones(7))


def test_make_names_the_choices():
    with pytest.raises(ValueError, match=r"unknown agent 'rule'.*'dealer', 'optimal', .*'trained'"):
        card_agents.make("rule", "TenAndHalf-v0")
    with pytest.raises(ValueError, match=r"'nodes'; the choices are 'deterministic'"):
        card_agents.make("trained", "TenAndHalf-v0", nodes=3)
    with pytest.raises(ValueError, match="unknown id"):
        card_agents.make("random", "TenAndHalf")


def test_a_trained_agent_can_play_by_chance():
    agent = card_agents.make("trained", "JackFishingChoice-v0", seed=0, deterministic=False)
    observation, info = gymnasium.make("JackFishingChoice-v0").reset(seed=0)
    chances = agent.action_probabilities(observation, info["action_mask"])
    actions = agent.act(np.tile(observation, (4000, 1)), np.tile(info["action_mask"], (4000, 1)))
    assert np.bincount(actions, minlength=3) / 4000 == pytest.approx(chances, abs=0.03)


@pytest.mark.parametrize("env_id", IDS)
def test_the_vec_env_matches_sb3s_own(env_id):
    ours = card_agents.make_vec_env(env_id, 3, seed=4, max_episode_steps=6)
    theirs = DummyVecEnv([lambda: gymnasium.make(env_id, max_episode_steps=6)] * 3)
    theirs.seed(4)
    assert np.array_equal(ours.reset(), theirs.reset())
    rng, returns = np.random.default_rng(0), np.zeros(3)
    for _ in range(20):
        masks = ours.env_method("action_masks")
        assert frozen(masks) == frozen(theirs.env_method("action_masks"))
        actions = np.array([pick(mask, rng) for mask in masks])
        _, rewards, dones, infos = result = ours.step(actions)
        returns += rewards
        for row in np.flatnonzero(dones):
            assert infos[row].pop("episode")["r"] == returns[row]
            returns[row] = 0
        assert frozen(result) == frozen(theirs.step(actions))
        dealt = [[info["action_mask"] for info in env.reset_infos] for env in (ours, theirs)]
        assert frozen(dealt[0]) == frozen(dealt[1])


def test_the_vec_envs_masks_are_new_each_time_and_follow_a_reset():
    env = card_agents.make_vec_env("DouDizhu-v0", 3, seed=0)
    env.reset()
    reset_one = env.get_attr("reset", 1)[0]
    for change in (lambda: env.env_method("action_masks")[1].fill(False), reset_one, env.reset):
        env.step(np.argmax(env.env_method("action_masks"), axis=1))
        change()
        singles = [method() for method in env.get_attr("action_masks")]
        assert frozen(env.env_method("action_masks")) == frozen(singles)


def test_the_vec_env_answers_for_each_single_env():
    env_id = "JackFishingChoice-v0"
    ours = card_agents.make_vec_env(env_id, 3, seed=4)
    theirs = DummyVecEnv([lambda: gymnasium.make(env_id)] * 3)
    theirs.seed(4)
    for env in (ours, theirs):
        env.reset()
        env.env_method("set_opponent", "random", indices=[1])
        env.env_method("reset", seed=9, indices=1)
        env.set_attr("note", "mine", indices=[2])
        for _ in range(400):
            env.step(np.zeros(3, int))
    for name in ("action_space", "observation_space", "observation_fields", "np_random_seed"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    for call in (["legal_moves"], ["history"], ["deck"], ["actions_for", "play 1"]):
        assert ours.env_method(*call, indices=[2, 1]) == theirs.env_method(*call, indices=[2, 1])
    assert (ours.get_attr("note", 2), ours.has_attr("note")) == (["mine"], False)
    assert gymnasium.make(ours.get_attr("spec")[0]).spec.max_episode_steps == 5000


def test_the_vec_envs_episodes_have_the_time_since_its_start(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 100.0)
    env = card_agents.make_vec_env("JackFishing-v0", 1, max_episode_steps=1)
    env.reset()
    monkeypatch.setattr("time.time", lambda: 102.5)
    assert env.step(np.zeros(1, int))[-1][0]["episode"] == {"r": 0, "l": 1, "t": 2.5}


@pytest.mark.parametrize("name", ["greedy", "search", "trained"])
def test_a_spider_agent_raises_if_the_mask_has_only_other_moves(name):
    observation, info = gymnasium.make("SpiderSolitaire1Suit-v0").reset(seed=0)
    agent = card_agents.make(
        name, "SpiderSolitaire1Suit-v0", **{"nodes": 9} if name == "search" else {}
    )
    with pytest.raises(ValueError, match="a move that the mask has"):
        agent.act(observation, 1 - info["action_mask"])


@pytest.mark.parametrize("env_id", [JACK, "SpiderSolitaire1Suit-v0"])
def test_a_network_chooses_among_like_moves_the_same_alone_and_in_a_batch(env_id):
    agent = card_agents.make("trained", env_id)
    for _, observations, info in batch(env_id, steps=40, games=13):
        alone = [agent.act(*each) for each in zip(observations, info["action_mask"], strict=True)]
        assert agent.act(observations, info["action_mask"]).tolist() == alone
