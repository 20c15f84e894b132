import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.dou_dizhu import features
from card_envs.dou_dizhu.batch import whole_moves
from tests.dou_dizhu.tables import BIDDING, NO_BIDDING, all_seats, deck_with, random_steps


@pytest.mark.parametrize("name", ["rule", "trained"])
def test_any_observation_of_the_space_gets_an_action_of_the_mask(name):
    rng = np.random.default_rng(0)
    observations = np.concatenate([seen for _, seen, _ in random_steps(BIDDING, 32, 60)])
    noise = rng.random(observations.shape, np.float32)
    observations = np.where(
        rng.random(noise.shape) < rng.random((len(noise), 1)) ** 4, noise, observations
    )
    masks = rng.random((len(noise), 328)) < 0.1
    actions = card_agents.make(name, BIDDING).act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()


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
    scores = agent._score(*features.describe(observation[None], moves)).astype(float)
    wanted = scores - np.logaddexp.reduce(scores)
    row = np.where(moves.actions[:, 2] >= 0, wanted, -np.inf).argmax()
    chance = 1.0
    for action in moves.actions[row][moves.actions[row] >= 0]:
        chance *= agent.action_probabilities(observation, info["action_mask"])[action]
        observation, *_, info = env.step(action)
    assert np.log(chance) == pytest.approx(wanted[row], abs=1e-3)
