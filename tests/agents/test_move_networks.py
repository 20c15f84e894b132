"""A user's network in the `selfplay` of Dou Dizhu and Jack Fishing, and the setting `features`."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Categorical

import card_agents
from card_agents.games.dou_dizhu.selfplay import Actor
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from card_envs.dou_dizhu.batch import move_history, whole_moves
from tests.agents import move_networks
from tests.agents.move_networks import Plain, Reader
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING
from tests.support import JACK, run_of

SMALL = {"envs": 16, "n_steps": 8, "minibatches": 2, "curve_episodes": 1, "final_episodes": 4}
RAW = {"features": "raw"}
READER = f"{move_networks.__file__}:Reader"

pytestmark = pytest.mark.usefixtures("cli", "no_pictures")


@pytest.fixture(autouse=True)
def two_points(monkeypatch):
    monkeypatch.setattr("card_agents.training.run._CURVE_POINTS", 1)


def trainer_for(env_id, network, **changes):
    recipe = make_recipe(env_id, {}, changes=SMALL | {"opponents": ["self"]} | changes)
    return Run(replace(recipe, network=network), [], device="cpu").trainer


def train(env_id, settings, **arguments):
    return card_agents.train(env_id, steps=1, settings=SMALL | settings, device="cpu", **arguments)


def spy(calls):
    """A `Reader` that notes each position with its history and its moves."""

    class Spy(Reader):
        def forward(self, positions, moves, games, history):
            for row, position in enumerate(positions):
                calls.append(
                    [each.tolist() for each in (position, history[row], moves[games == row])]
                )
            return super().forward(positions, moves, games, history)

    return Spy


def test_a_copy_of_our_actor_learns_the_very_same_weights():
    copy = partial(Actor, position_layers=[256, 192], move_layers=[80, 32])
    weights = []
    for network in (None, copy):
        trainer = trainer_for(BIDDING, network)
        trainer.advance(0.0)
        weights.append(trainer.policy().weights)
    np.testing.assert_equal(*weights)
    started = trainer_for(BIDDING, copy, start_from="trained-v0").policy()
    np.testing.assert_equal(started.weights, card_agents.make("trained-v0", NO_BIDDING).weights)


@pytest.mark.parametrize("features", ["engineered", "raw"])
@pytest.mark.parametrize("env_id", [BIDDING, JACK])
def test_a_network_is_shown_in_play_what_it_was_shown_in_training(env_id, features):
    """The trainer's games are played again in single envs, where moves take several actions."""
    calls, steps = [], []
    trainer = trainer_for(env_id, spy(calls), features=features, envs=6)
    step, agent = trainer.envs.step, trainer.policy()
    trainer.envs.step = lambda actions: (steps.append(actions.tolist()), step(actions))[1]
    calls.clear()
    trainer.rollout(30)
    trained, in_mid_move = calls.copy(), 0
    for row, actions in enumerate(zip(*steps, strict=True)):
        env = gymnasium.make(env_id, opponent=None).unwrapped
        (observation, info), began = env.reset(seed=trainer.env_seed + row), None
        for action in actions:
            calls.clear()
            agent.act(observation, info["action_mask"], env.action_history(agent.history))
            if env_id == BIDDING and observation[env.observation_fields["kickers_missing"]].any():
                in_mid_move += len(calls)
                assert all(each[:2] == began[:2] and each[2][0] in began[2] for each in calls)
            elif calls:
                began, history = calls[0], env.action_history(Reader.history)
                assert began in trained
                assert began[1] == (history if env_id == JACK else move_history(history)).tolist()
            observation, _, over, _, info = env.step(action)
            if over:
                break
    assert len(trained) > 50 and (in_mid_move > 3 or env_id == JACK)


def test_an_update_shows_each_position_with_its_own_history_and_moves():
    calls = []
    trainer = trainer_for(NO_BIDDING, spy(calls), **RAW)
    update = trainer._update
    trainer._update = lambda *arguments: (calls.append(None), update(*arguments))
    trainer.advance(0.0)
    played, (_, *learned) = calls[: calls.index(None)], calls[calls.index(None) :]
    assert len(learned) > 20 and all(each in played for each in learned)


@pytest.mark.parametrize("env_id", [BIDDING, NO_BIDDING, JACK])
def test_raw_features_are_the_observation_and_the_cards(env_id):
    calls = []
    agent = trainer_for(env_id, spy(calls), **RAW).policy()
    env = gymnasium.make(env_id, opponent=None).unwrapped
    observation, info = env.reset(seed=0)
    agent.act(observation, info["action_mask"], env.action_history(agent.history))
    if env_id == JACK:
        cards = observation[env.observation_fields["hand"]].reshape(3, 14).tolist()
    else:
        bids = [[bid] * 15 for bid in range(4)]
        cards = bids if env_id == BIDDING else whole_moves(observation[None]).cards.tolist()
    assert calls[-1][::2] == [observation.tolist(), cards]
    with pytest.raises(ValueError, match=rf"action_history\({agent.history}\)"):
        agent.act(observation, info["action_mask"])


@pytest.mark.parametrize("env_id", [NO_BIDDING, JACK])
def test_a_network_is_shown_no_hidden_card(env_id):
    calls = []
    agent = trainer_for(env_id, spy(calls), **RAW).policy()
    env = gymnasium.make(env_id, opponent=None).unwrapped
    env.reset(seed=1)
    for seed in range(12):
        calls.clear()
        for each in (env.clone(resample=seed), env):
            seen = each.observation_of(int(each.snapshot().seat))
            action = agent.act(seen, each.action_masks(), each.action_history(agent.history))
        assert calls[:1] == calls[1:]
        env.step(action)
    assert np.any(calls[0][1])


def test_such_a_run_resumes_plays_and_serves_other_runs():
    env_id, settings = BIDDING, RAW | {"opponents": ["self", "past"]}
    first = train(env_id, settings, network=READER, out="run").agent
    run = card_agents.train(resume="run", steps=200, trust=True, device="cpu")
    changed = {k for k, each in first.weights.items() if (each != run.agent.weights[k]).any()}
    assert changed >= {"places.weight", "past.weight", "scale", "noise.0.running_mean"}
    assert not changed & {"unused.weight", "order", "mask"}
    assert sorted(run.agent.weights["order"].tolist()) == [*range(2**40, 2**40 + 8)]

    name, terms = f"run@network={READER}", {"episodes": 4, "opponent": run.agent}
    together = card_agents.evaluate(name, env_id, checkpoint="kept", **terms)
    assert card_agents.evaluate(name, env_id, checkpoint="kept", **terms).wins == together.wins

    started = trainer_for(env_id, Reader, start_from="run", opponents=[name], **RAW)
    np.testing.assert_equal(started.policy().weights, run.agent.weights)
    assert started.advance(0.0)
    with pytest.raises(ValueError, match="the same network and features"):
        trainer_for(env_id, Reader, start_from="run")
    with pytest.raises(ValueError, match="whose code is not given"):
        trainer_for(env_id, None, start_from="run")


@pytest.mark.parametrize("env_id", [BIDDING, JACK])
def test_it_plays_the_same_in_a_batch_and_alone(env_id):
    agent, games = trainer_for(env_id, Reader, **RAW).policy(), []
    for mode in ("vector_entry_point", "sync"):
        envs = gymnasium.make_vec(env_id, 4, mode, opponent=agent)
        games.append([envs.reset(seed=0)])
        for _ in range(12):
            games[-1].append(envs.step(games[-1][-1][-1]["action_mask"].argmax(axis=1)))
    np.testing.assert_equal(*([step[0] for step in each] for each in games))


@pytest.mark.parametrize("env_id", [BIDDING, JACK])
def test_our_actor_on_raw_features_plays_as_its_module_scores(env_id):
    run = train(env_id, RAW, out="run")
    trainer = trainer_for(env_id, None, start_from="run", **RAW)
    trainer.rollout(5)
    candidates = trainer.candidates(~trainer.finished)
    expected = np.full(trainer.info["action_mask"].shape, -np.inf)
    places = candidates.envs[candidates.inputs.games].numpy(), candidates.actions[:, 0].numpy()
    np.maximum.at(expected, places, trainer.logits(candidates.inputs).detach().numpy())
    logits = run.agent.logits(trainer.observations.numpy(), trainer.info["action_mask"].numpy())
    assert len(candidates.envs) > 4
    np.testing.assert_allclose(logits[places], expected[places], atol=1e-5)
    assert run_of(run.folder)["settings"]["features"] == "raw"


@pytest.mark.parametrize("env_id", [NO_BIDDING, JACK])
def test_a_run_that_stored_no_features_resumes(env_id):
    stored = run_of(train(env_id, {}, out="run").folder)
    del stored["settings"]["features"]
    Path("run/run.json").write_text(json.dumps(stored | {"format": 1}))
    assert card_agents.train(resume="run", steps=200, device="cpu").finished
    assert run_of(Path("run"))["settings"]["features"] == "engineered"


def giving(change, history=0):
    def make(position_size, move_size):
        module = Plain(position_size, move_size)
        nn.init.zeros_(module.head.weight)
        module.history = history
        module.register_forward_hook(lambda module, inputs, scores: change(scores, inputs[2]))
        return module

    return make


def means(scores, games):
    sums = torch.zeros_like(scores).index_add(0, games, scores)
    return sums[games] / games.bincount()[games, None]


@pytest.mark.parametrize(
    ("network", "suits"),
    [
        (giving(lambda scores, games: scores), True),
        (giving(lambda scores, games: scores - means(scores, games)), False),
        (giving(lambda scores, games: scores.lerp(torch.ones(1), 0.5)), False),
        (Reader, False),
    ],
)
def test_bfloat16_is_only_for_a_network_that_its_type_and_padding_leave_alone(
    monkeypatch, network, suits
):
    monkeypatch.setattr("card_agents.training.algorithms.ppo._has_bfloat16", lambda device: True)
    trainer = trainer_for(NO_BIDDING, network)
    assert trainer.bfloat16 is suits and trainer.advance(0.0)


@pytest.mark.parametrize("env_id", [NO_BIDDING, JACK])
@pytest.mark.parametrize(
    ("network", "message"),
    [
        (giving(lambda x, games: Categorical(logits=x)), "a Categorical; return the logits alone"),
        (giving(lambda x, games: (x, x)), "a tuple; return the logits alone"),
        (giving(lambda x, games: x.softmax(0)), "probabilities; return the logits alone"),
        (giving(lambda x, games: 1 / games.bincount()[games]), "probabilities"),
        (giving(lambda x, games: x.argmax(1)), "int64; return the logits alone"),
        (giving(lambda x, games: x[:3]), r"each row of moves.* but gave \(3, 1\)"),
        (giving(lambda x, games: x, history=3), "with history= too"),
        (giving(lambda x, games: x, history=2.5), "`history` must be a whole number"),
        (nn.Linear, r"module\(positions, moves, games\)"),
        (lambda size: None, r"function of \(position_size, move_size\)"),
    ],
)
def test_a_module_of_another_kind_is_told_what_to_return(env_id, network, message):
    with pytest.raises(ValueError, match=message):
        train(env_id, {}, network=network, out="run")
    assert not Path("run").exists()
