import contextlib

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.games.dou_dizhu.going_out import actions_going_out
from card_agents.games.dou_dizhu.scorer import SHIPPED
from card_agents.players.trained import load_policy
from card_agents.storage.run_folder import read_run
from card_envs.dou_dizhu.batch import whole_moves
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, all_seats, deck_with, random_steps
from tests.support import ROOT


@pytest.mark.parametrize("name", ["rule", "trained"])
def test_any_observation_of_the_space_gets_an_action_of_the_mask_or_an_error(name):
    rng, agent = np.random.default_rng(0), card_agents.make(name, BIDDING)
    observations = np.concatenate([seen for _, seen, _ in random_steps(BIDDING, 32, 60)])
    noise = rng.random(observations.shape, np.float32)
    observations = np.where(
        rng.random(noise.shape) < rng.random((len(noise), 1)) ** 4, noise, observations
    )
    allowed = []
    for observation, mask in zip(observations, rng.random((len(noise), 328)) < 0.5, strict=True):
        with contextlib.suppress(ValueError):
            allowed.append(mask[agent.act(observation, mask)])
    assert all(allowed) and 100 < len(allowed) < len(noise)


@pytest.mark.parametrize("name", ["rule", "trained"])
def test_an_agent_that_finds_no_move_raises_unless_the_game_is_over(name):
    agent = card_agents.make(name, NO_BIDDING)
    env, observation, info = all_seats(NO_BIDDING)
    with pytest.raises(ValueError, match="finds no move"):
        agent.act(np.zeros_like(observation), info["action_mask"])
    while env.legal_moves():
        observation, *_, info = env.step(agent.act(observation, info["action_mask"]))
    assert agent.act(observation, info["action_mask"]) in range(328)


@pytest.mark.parametrize("env_id", [BIDDING, NO_BIDDING])
@pytest.mark.parametrize("deterministic", [True, False])
def test_trained_goes_out_whenever_it_can(env_id, deterministic):
    agent = card_agents.make("trained", env_id, seed=0, deterministic=deterministic)
    envs, chances = gymnasium.make_vec(env_id, 256, opponent=None), 0
    observations, info = envs.reset(seed=0)
    for _ in range(120):
        moves, actions = whole_moves(observations), agent.act(observations, info["action_mask"])
        out = (moves.cards == 4 * observations[moves.games, :15]).all(axis=1)
        assert (actions[moves.games[out]] == moves.actions[out, 0]).all()
        chances += out.sum()
        observations, *_, info = envs.step(actions)
    assert chances > 300


def test_for_score_the_network_alone_decides():
    agent = card_agents.make("trained", BIDDING, env_options={"reward": "score"})
    envs, held_back = gymnasium.make_vec(BIDDING, 256, opponent=None, reward="score"), 0
    observations, info = envs.reset(seed=0)
    for _ in range(120):
        actions, out = agent.act(observations, info["action_mask"]), actions_going_out(observations)
        held_back += ((out >= 0) & (out != actions)).sum()
        observations, *_, info = envs.step(actions)
    assert held_back > 0


def test_with_bidding_trained_is_the_one_for_the_reward():
    for reward in ("win", "score"):
        agent = card_agents.make("trained", BIDDING, env_options={"reward": reward})
        (folder,) = [
            each
            for each in (SHIPPED / BIDDING).iterdir()
            if all(map(np.array_equal, load_policy(each).weights.values(), agent.weights.values()))
        ]
        assert read_run(folder)[1].game.reward == reward
        assert read_run(SHIPPED / NO_BIDDING / agent.player)[1].game.reward == reward


def test_for_score_trained_plays_more_of_its_bombs_when_it_wins():
    terms = {"episodes": 300, "env_options": {"reward": "score"}}
    scores = [
        card_agents.evaluate(name, NO_BIDDING, opponent="random", **terms).mean_reward
        for name in ("trained", "trained-v1")
    ]
    assert scores[0] > scores[1] + 0.1


def test_all_shipped_weights_stay_small():
    assert sum(each.stat().st_size for each in ROOT.glob("agents/**/*.safetensors")) < 20e6


def test_trained_beats_rule_without_bidding():
    assert card_agents.evaluate("trained", NO_BIDDING, episodes=400).win_rate_interval[0] > 0.55


def test_trained_outscores_rule_with_bidding():
    assert card_agents.evaluate("trained", BIDDING, episodes=600).figures["score"].interval[0] > 0


def test_trained_plays_a_batch_as_it_plays_each_game_and_serves_as_an_opponent():
    agent = card_agents.make("trained", BIDDING)
    envs = gymnasium.make_vec(BIDDING, 8, opponent=agent, on_illegal="raise")
    observations, info = envs.reset(seed=0)
    for _ in range(30):
        actions = agent.act(observations, info["action_mask"])
        assert actions.tolist() == list(map(agent.act, observations, info["action_mask"]))
        observations, *_, info = envs.step(actions)


def test_drawing_action_by_action_gives_each_whole_move_its_probability():
    agent = card_agents.make("trained", NO_BIDDING, deterministic=False)
    env, observation, info = all_seats(NO_BIDDING, deck_with("333444578TQ"))
    moves = whole_moves(observation[None])
    scores = agent.score(observation[None], moves).astype(float)
    wanted = scores - np.logaddexp.reduce(scores)
    row = np.where(moves.actions[:, 2] >= 0, wanted, -np.inf).argmax()
    chance = 1.0
    for action in moves.actions[row][moves.actions[row] >= 0]:
        chance *= agent.action_probabilities(observation, info["action_mask"])[action]
        observation, *_, info = env.step(action)
    assert np.log(chance) == pytest.approx(wanted[row], abs=1e-3)
