"""Users' models, scored as Stable-Baselines3 scores them."""

import copy
import json
import shutil
import sys
import threading
from importlib import import_module
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FrameStackObservation, TransformObservation
from sb3_contrib import ARS, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import card_agents
from card_envs import MaskInObservation, TupleObservation
from tests.support import first_legal, frozen, play_on

TEN, JACK, DEALS = "TenAndHalf-v0", "JackFishingChoice-v0", 60


class OneDealAfterAnother(gymnasium.Wrapper):
    """The deals of an evaluation."""

    deals = 0

    def reset(self, *, seed=None, options=None):
        self.deals += 1
        return self.env.reset(seed=self.deals - 1)


def reversed_observation(env):
    return TransformObservation(env, lambda seen: seen[::-1].copy(), env.observation_space)


def stacked_frames(env):
    return FrameStackObservation(env, 2)


KINDS = {
    "normalized": (PPO, "MlpPolicy", None, True),
    "dqn, normalized": (DQN, "MlpPolicy", None, True),
    "recurrent": (RecurrentPPO, "MlpLstmPolicy", None, False),
    "mask in observation": (PPO, "MultiInputPolicy", MaskInObservation, False),
    "masked, normalized dict": (MaskablePPO, "MultiInputPolicy", MaskInObservation, True),
    "own wrapper": (PPO, "MlpPolicy", reversed_observation, False),
    "wrapper with memory": (PPO, "MlpPolicy", stacked_frames, True),
}


def vec_env(wrapper=None, **options):
    wrap = wrapper or (lambda env: env)
    return DummyVecEnv([lambda: wrap(OneDealAfterAnother(gymnasium.make(TEN, **options)))])


def model_of(kind):
    """It has seen some games, and has large random weights, so that every input matters."""
    algorithm, policy, wrapper, normalized = KINDS[kind]
    env = VecNormalize(vec_env(wrapper)) if normalized else vec_env(wrapper)
    short = {"buffer_size": 64} if algorithm is DQN else {"n_steps": 64, "n_epochs": 1}
    return excited(algorithm(policy, env, seed=0, device="cpu", **short).learn(64))


def excited(model):
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.5 * (weights.ndim > 1) + 1e-9)
    return model


def sb3s_rewards(model, wrapper, **options):
    env = vec_env(wrapper, **options)
    if trained := model.get_vec_normalize_env():
        env = VecNormalize(env, training=False, norm_reward=False)
        env.obs_rms = trained.obs_rms
    score = evaluate_masked if isinstance(model, MaskablePPO) else evaluate_policy
    return score(model, env, DEALS, return_episode_rewards=True, warn=False)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_earns_what_sb3_says(kind, tmp_path):
    model, wrapper = model_of(kind), KINDS[kind][2]
    rewards, lengths = sb3s_rewards(model, wrapper)
    assert len(set(lengths)) > 1
    model.save(tmp_path / "model.zip")
    if normalizer := model.get_vec_normalize_env():
        (tmp_path / "model").mkdir()
        normalizer.save(tmp_path / "model" / "vecnormalize.pkl")
    given = None if wrapper is MaskInObservation else wrapper
    for agent in (model, tmp_path / "model.zip"):
        result = card_agents.evaluate(
            agent, TEN, episodes=DEALS, wrapper=given, exact=False, trust=True
        )
        assert (result.mean_reward, result.figures["moves"].mean) == pytest.approx(
            (np.mean(rewards), np.mean(lengths))
        )


@pytest.mark.parametrize("kind", ["normalized", "recurrent", "mask in observation"])
def test_as_an_opponent_it_earns_the_same(kind):
    model = model_of(kind)
    rewards, _ = sb3s_rewards(model, KINDS[kind][2])
    options = {"seat": 1, "opponent": model}
    result = card_agents.evaluate("dealer", TEN, episodes=DEALS, env_options=options, exact=False)
    assert result.mean_reward == pytest.approx(-np.mean(rewards))


@pytest.mark.parametrize("kind", ["recurrent", "wrapper with memory"])
def test_a_model_with_a_memory_has_no_exact_value(kind):
    assert (
        card_agents.evaluate(model_of(kind), TEN, episodes=1, wrapper=KINDS[kind][2]).exact is None
    )


def test_copies_and_workers_need_only_the_policy():
    model = model_of("normalized")
    model.logger.output_formats.append(threading.Lock())
    model.get_env().venv.lock = threading.Lock()
    env = gymnasium.make(TEN, opponent=model)
    env.reset(seed=0)
    assert play_on(copy.deepcopy(env), 20) == play_on(env, 20) and env.spec
    slow = SimpleNamespace(act=first_legal, slow=True)  # so that a few deals are spread
    terms = {"opponent": slow, "episodes": 8, "exact": False}
    one, two = (card_agents.evaluate(model, TEN, workers=n, **terms) for n in (1, 2))
    assert one == two


def test_a_zip_needs_trust_and_its_normalization(cli, tmp_path):
    model = model_of("normalized")
    model.save(tmp_path / "model.zip")
    arguments = ["evaluate", TEN, "--agent", "model.zip", "--episodes", 5, "--no-exact", "--json"]
    assert "run any code" in cli(*arguments)[2]
    assert "keep its vecnormalize.pkl" in cli(*arguments, "--trust")[2]
    model.get_vec_normalize_env().save(tmp_path / "vecnormalize.pkl")
    assert json.loads(cli(*arguments, "--trust")[1])[0]["exact"] is None
    with pytest.raises(ValueError, match="trust=True"):
        gymnasium.make(TEN, opponent="model.zip")
    envs = [gymnasium.make_vec(TEN, 9, opponent=each, trust=True) for each in ("model.zip", model)]
    assert frozen(envs[0].reset(seed=0)) == frozen(envs[1].reset(seed=0))


def test_a_bare_module_plays_its_best_legal_action():
    network = torch.nn.Sequential(torch.nn.Linear(62, 3), torch.nn.Dropout(0.9))
    torch.nn.init.zeros_(network[0].weight)
    network[0].bias.data = torch.tensor([1.0, 2, 3])
    ours, plain = (
        card_agents.evaluate(each, JACK, episodes=5)
        for each in (network, lambda seen, mask: np.flatnonzero(mask)[-1])
    )
    assert (ours.figures, ours.illegal, network[1].training) == (plain.figures, 0, True)
    with pytest.raises(ValueError, match="scores of shape"):
        card_agents.evaluate(torch.nn.Linear(62, 1), JACK)


def dealers_rule(totals, mask):
    return totals[0] < totals[1]


def test_the_tuple_observation_is_scored_exactly():
    env = TupleObservation(gymnasium.make(TEN))
    assert env.observation_space.contains(seen := env.reset(seed=0)[0]) and hash(seen)
    result = card_agents.evaluate(dealers_rule, TEN, episodes=9, wrapper=TupleObservation)
    assert result.exact.expected_reward == pytest.approx(-0.034992312, abs=1e-9)
    with pytest.raises(ValueError, match="takes TenAndHalf"):
        TupleObservation(gymnasium.make(JACK))


def test_an_id_registered_over_ours_works_as_ours_do(cli):
    gymnasium.register(
        "Halves-v1", lambda: gymnasium.make(JACK, deal="halves", max_episode_steps=20)
    )
    gymnasium.register("Tuples-v1", lambda: TupleObservation(gymnasium.make(TEN)))
    try:
        result = card_agents.evaluate(first_legal, "Halves-v1", episodes=3)
        assert (result.env_options["deal"], result.unfinished) == ("halves", 3)
        assert card_agents.make_vec_env("Halves-v1", 2).reset().shape == (2, 62)
        assert (
            "Unfinished at the step limit"
            in cli("watch", "Halves-v1", "--seed", 0, "--lang", "en")[1]
        )
        assert (
            card_agents.compare(dealers_rule, "dealer", "Tuples-v1", episodes=50, exact=False).mean
            == 0
        )
        with pytest.raises(ValueError, match="has wrappers"):
            card_agents.make_vec_env("Tuples-v1")
        with pytest.raises(ValueError, match="unknown id 'CartPole-v1'"):
            card_agents.evaluate("random", "CartPole-v1")
    finally:
        del gymnasium.registry["Halves-v1"], gymnasium.registry["Tuples-v1"]


def scores_as_in(env, model, agent, **terms):
    """`env` deals as an evaluation does, and has the model's own layers around it."""
    rewards, lengths = evaluate_policy(model, env, DEALS, return_episode_rewards=True, warn=False)
    result = card_agents.evaluate(agent, TEN, episodes=DEALS, exact=False, trust=True, **terms)
    assert len(set(lengths)) > 1
    assert result.per_deal["reward"].tolist() == rewards
    assert result.per_deal["moves"].tolist() == lengths


def frozen_copy(normalizer, env):
    env = VecNormalize(env, training=False, norm_reward=False)
    env.obs_rms = normalizer.obs_rms
    return env


@pytest.mark.parametrize("layers", ["stack", "stack around normalizer", "normalizer around stack"])
def test_a_frame_stack_is_applied(layers, tmp_path):
    def layered(normalize):
        env = vec_env()
        for name in layers.split(" around ")[::-1]:
            env = VecFrameStack(env, 3) if name == "stack" else normalize(env)
        return env

    model = excited(
        PPO("MlpPolicy", layered(VecNormalize), n_steps=64, n_epochs=1, seed=0).learn(64)
    )
    model.save(path := tmp_path / "model.zip")
    if normalizer := model.get_vec_normalize_env():
        normalizer.save(tmp_path / "vecnormalize.pkl")
    agents = [model, card_agents.make(path, TEN, trust=True, frame_stack=3)]
    if layers == "stack around normalizer":
        agents.append(path)
    else:
        with pytest.raises(ValueError, match="frame_stack=N"):
            card_agents.evaluate(path, TEN, trust=True)
        (tmp_path / "model").mkdir()
        (tmp_path / "model/config.yml").write_text("- - - frame_stack\n    - 3\n")
        agents.append(path)
    for agent in agents:
        scores_as_in(layered(lambda env: frozen_copy(normalizer, env)), model, agent)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_another_models_normalization_is_not_used(algorithm, tmp_path):
    short = {"buffer_size": 64} if algorithm is DQN else {"n_steps": 64, "n_epochs": 1}
    model = excited(algorithm("MlpPolicy", vec_env(), seed=0, **short).learn(64))
    model.save(path := tmp_path / "model.zip")
    other = PPO("MlpPolicy", VecNormalize(vec_env(seat=1)), n_steps=64, n_epochs=1).learn(64)
    other.get_env().save(tmp_path / "vecnormalize.pkl")
    scores_as_in(vec_env(), model, path)
    model_of("normalized").save(path)
    with pytest.raises(ValueError, match="not the VecNormalize that"):
        card_agents.evaluate(path, TEN, trust=True)


def test_a_normalization_that_a_callback_saved_is_recognized(tmp_path):
    def save(variables, names):
        model.save(tmp_path / "model.zip")
        model.get_env().save(tmp_path / "vecnormalize.pkl")
        return True

    model = PPO("MlpPolicy", VecNormalize(vec_env()), n_steps=16, batch_size=16, n_epochs=1, seed=0)
    model.learn(16, save)
    assert card_agents.make(tmp_path / "model.zip", TEN, trust=True).normalization


def test_an_ars_zip_plays(tmp_path):
    model = excited(ARS("LinearPolicy", vec_env(), seed=1, zero_policy=False))
    model.save(tmp_path / "ars.zip")
    scores_as_in(vec_env(), model, tmp_path / "ars.zip")


EXTRACTOR = """
from stable_baselines3.common.torch_layers import FlattenExtractor

class Own(FlattenExtractor):
    def forward(self, observations):
        return {sign} * super().forward(observations)
"""


def test_each_zip_gets_the_extractor_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    models = {}
    for sign in ("1", "-1"):
        (folder := tmp_path / sign).mkdir()
        (folder / "own_extractor.py").write_text(EXTRACTOR.format(sign=sign))
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(folder)
            own = {"features_extractor_class": import_module("own_extractor").Own}
            model = excited(PPO("MlpPolicy", vec_env(), policy_kwargs=own, seed=0))
            model.save(folder / "model.zip")
            models[folder / "model.zip"] = model
            del sys.modules["own_extractor"]
    shutil.copy(tmp_path / "1/model.zip", tmp_path)
    with pytest.raises(ValueError, match="needs the module own_extractor"):
        card_agents.make(tmp_path / "model.zip", TEN, trust=True)
    for path, model in models.items():
        scores_as_in(vec_env(), model, path)


def test_a_model_that_was_evaluated_before_it_was_saved_keeps_its_normalization(tmp_path, caplog):
    model = model_of("normalized")
    (env := model.get_env()).training = False
    evaluate_policy(model, env, 3, warn=False)
    model.save(tmp_path / "model.zip")
    env.save(tmp_path / "vec_normalize.pkl")
    scores_as_in(frozen_copy(env, vec_env()), model, tmp_path / "model.zip")
    assert not caplog.text


def test_other_signs_of_a_lost_normalization(tmp_path):
    ARS("LinearPolicy", VecNormalize(vec_env()), n_delta=2, seed=0).learn(1).save(tmp_path / "ars")
    with pytest.raises(ValueError, match="trained on normalized observations"):
        card_agents.evaluate(tmp_path / "ars.zip", TEN, trust=True)
    model_of("normalized").save(tmp_path / "ppo")
    with pytest.raises(ValueError, match="trained on normalized observations"):
        card_agents.evaluate(PPO.load(tmp_path / "ppo", vec_env()), TEN, episodes=1, exact=False)


def test_a_normalizer_with_its_own_scaling_is_refused():
    class Doubling(VecNormalize):
        def normalize_obs(self, observation):
            return 2 * super().normalize_obs(observation)

    model = PPO("MlpPolicy", Doubling(card_agents.make_vec_env(TEN)))
    with pytest.raises(ValueError, match="Doubling scales observations in its own way"):
        card_agents.evaluate(model, TEN, episodes=1)
