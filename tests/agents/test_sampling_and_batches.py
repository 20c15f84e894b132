"""A user's model answers in a batch as it does alone, and samples when it is told to."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO

import card_agents
from card_envs.registry import setup_for
from card_envs.seating.models import as_agent

TEN, NO_BIDDING = "TenAndHalf-v0", "DouDizhuNoBidding-v0"


class Centred(torch.nn.Module):
    def forward(self, scores):
        return scores - scores[..., :1].mean() * torch.arange(scores.shape[-1])


def network(env_id, *last):
    torch.manual_seed(0)
    game = setup_for(env_id).game
    return torch.nn.Sequential(torch.nn.Linear(game.layout.size, game.actions), *last)


@pytest.mark.parametrize("last", [torch.nn.Softmax(dim=0), Centred()])
def test_a_module_that_mixes_a_batchs_rows_plays_as_it_does_alone(last):
    module = network(NO_BIDDING, last)

    def alone(observation, mask):
        return np.where(mask, module(torch.tensor(observation)).detach(), -np.inf).argmax()

    both = card_agents.compare(module, alone, NO_BIDDING, episodes=20)
    assert both.a.figures == both.b.figures


def test_a_module_that_needs_a_batch_gets_them():
    sizes, module = [], network(NO_BIDDING, torch.nn.Softmax(dim=1))
    module.register_forward_hook(lambda module, given, scores: sizes.append(len(scores)))
    card_agents.evaluate(module, NO_BIDDING, episodes=1000)
    assert max(sizes) == 1000 and sizes.count(1) < 400


def test_a_predict_for_one_observation_is_not_given_batches():
    class Model:
        def predict(self, observation, deterministic):
            return (observation[..., :23] @ np.arange(23) < 12 * observation[:23].max()) * 1, None

    def alone(observation, mask):
        return Model().predict(observation, True)[0]

    assert card_agents.compare(Model(), alone, TEN, episodes=200, exact=False).mean == 0


@pytest.mark.parametrize("last", [torch.nn.Identity(), torch.nn.Softmax(dim=-1)])
def test_a_module_samples_from_its_logits_or_probabilities(last):
    class Coin:
        batched = True

        def act(self, observation, mask):
            return mask[:, 0]

        def action_probabilities(self, observation, mask):
            return mask * [0.8, 0.2]

    module = network(TEN, last)
    module[0].weight.data[:], module[0].bias.data[:] = 0, torch.tensor([0.8, 0.2]).log()
    result = card_agents.evaluate(module, TEN, episodes=20_000, deterministic=False)
    expected = card_agents.evaluate(Coin(), TEN, episodes=1).exact.expected_reward
    assert result.exact.expected_reward == pytest.approx(expected, abs=1e-6)
    assert result.mean_reward_interval[0] < expected < result.mean_reward_interval[1]
    assert result.provenance["agent"] == "Sequential@deterministic=false"


@pytest.mark.parametrize("kind", [PPO, MaskablePPO, RecurrentPPO, DQN])
def test_a_model_samples_as_its_own_predict_does(kind):
    model = kind("MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy", TEN, seed=0)
    if kind is DQN:
        model.exploration_rate = 0.4
    else:
        model.policy.action_net.bias.data[:] = torch.tensor([1.0, 0.0])
    observation, mask = model.env.reset()[0], np.ones(2, np.int8)
    share = np.mean([model.predict(observation, deterministic=False)[0] for _ in range(600)])
    chances = as_agent(model).sampling().action_probabilities(observation, mask)
    assert chances[1] == pytest.approx(share, abs=0.06) and 0.1 < share < 0.9
    terms = {"episodes": 30, "exact": False}
    sampled = card_agents.evaluate(model, TEN, deterministic=False, **terms)
    assert sampled == card_agents.evaluate(model, TEN, deterministic=False, **terms)
    assert sampled.figures != card_agents.evaluate(model, TEN, **terms).figures


def test_a_zip_samples_by_its_name_and_built_in_agents_do_not(tmp_path):
    PPO("MlpPolicy", TEN, seed=0).save(path := tmp_path / "model.zip")
    terms = {
        "env_id": TEN,
        "episodes": 30,
        "exact": False,
        "trust": True,
        "opponent": "equilibrium",
    }
    sampled = card_agents.evaluate(path, deterministic=False, **terms)
    assert sampled.provenance["opponent"] == "equilibrium"
    best = card_agents.evaluate(f"{path}@deterministic=true", deterministic=False, **terms)
    assert best.figures == card_agents.evaluate(path, **terms).figures != sampled.figures
    assert card_agents.evaluate(sampled.provenance["agent"], **terms).figures == sampled.figures
