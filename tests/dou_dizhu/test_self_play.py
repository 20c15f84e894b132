import json

import numpy as np
import pytest
import torch

import card_agents
from card_agents.games.dou_dizhu import features
from card_agents.games.dou_dizhu.scorer import SHIPPED
from card_agents.games.dou_dizhu.selfplay import WholeMoveSelfPlay
from card_agents.training.algorithms.muon import Muon
from card_agents.training.algorithms.rollouts import compute_gae
from card_agents.training.recipe import make_recipe, stored_recipe
from card_agents.training.run import Run
from card_envs.dou_dizhu.batch import whole_moves
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, all_seats, play

TINY = {
    "envs": 128,
    "n_steps": 24,
    "minibatches": 6,
    "learning_rate": 0.03,
    "position_layers": [16],
    "move_layers": [16],
    "critic_layers": [16],
    "curve_episodes": 2,
    "final_episodes": 2,
}
STEPS_AN_UPDATE = TINY["envs"] * TINY["n_steps"]


def tiny_trainer(env_id, options=None, **changes):
    torch.manual_seed(0)
    return WholeMoveSelfPlay(make_recipe(env_id, options or {}, changes=TINY | changes), 0)


def test_a_little_self_play_beats_random():
    trainer = tiny_trainer(NO_BIDDING)
    for update in range(20):
        trainer.advance(update / 20)
    result = card_agents.evaluate(trainer.policy(), NO_BIDDING, episodes=200, opponent="random")
    assert result.win_rate_interval[0] > 0.8


@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_agent_scores_moves_as_the_network_that_it_came_from(bfloat16):
    trainer = tiny_trainer(BIDDING, {"reward": "score"}, n_steps=4)
    trainer.bfloat16 = bfloat16
    trainer.advance(0)
    observations = trainer.observations[whole_moves(trainer.observations).counts > 0].numpy()
    move_features = features.policy_features(observations, whole_moves(observations))
    scores = trainer.policy().score(observations, whole_moves(observations))
    theirs = trainer.actor(*map(torch.from_numpy, move_features)).detach().flatten()
    np.testing.assert_allclose(scores, theirs, atol=1e-4)


def test_with_lambda_one_each_decision_is_judged_by_its_own_games_score():
    trainer = tiny_trainer(BIDDING, {"reward": "score"}, gae_lambda=1.0, envs=8)
    rollout = trainer.rollout(149)
    batches, checked = compute_gae(rollout, 1.0, 1.0), 0
    for time, step in enumerate(rollout[:-1]):
        batch = step.samples and batches.pop()
        for row, env in enumerate(step.samples.envs if step.samples else ()):
            end = next((later for later in rollout[time:] if later.ended[env]), None)
            if end is not None:
                target = batch.targets[row] * step.samples.value_scales[row]
                assert target.tolist() == pytest.approx(end.rewards[env].tolist(), rel=1e-4)
                checked += 1
    assert checked > 200


def test_a_run_resumes_and_another_can_start_from_it(tmp_path, no_pictures):
    recipe = make_recipe(NO_BIDDING, {}, changes=TINY, steps=2 * STEPS_AN_UPDATE)
    first = Run(recipe, ["test"])
    first.train(tmp_path, lambda: first.position.steps > 0, lambda: None)
    resumed = Run(recipe, ["test"], tmp_path)
    np.testing.assert_equal(resumed.trainer.policy().weights, first.trainer.policy().weights)
    assert len(resumed.trainer.optimizer.state) == len(first.trainer.optimizer.state) > 0
    resumed.train(tmp_path, lambda: False, lambda: None)
    assert json.loads((tmp_path / "run.json").read_text())["steps_done"] == recipe.steps

    saved = card_agents.make(tmp_path, NO_BIDDING).weights
    np.testing.assert_equal(tiny_trainer(BIDDING, start_from=str(tmp_path)).policy().weights, saved)
    with pytest.raises(ValueError, match="same position_layers"):
        tiny_trainer(BIDDING, start_from=str(tmp_path), move_layers=[8])


def test_a_bid_earns_what_the_game_pays_once_it_is_played_out():
    changes = {"envs": 24, "opponents": ["self"]}
    trainer = Run(make_recipe(BIDDING, {"reward": "score"}, "bids", changes=changes), []).trainer
    (step,), agent = trainer.rollout(0), trainer.policy()
    assert step.ended.any() and not step.rewards[~step.ended].any()
    for row in step.ended.nonzero()[:, 0].tolist():
        env, *_ = all_seats(BIDDING, seed=trainer.env_seed + row, reward="score")
        observation, _, over, _, info = play(env, "bid 3")
        while not over:
            observation, _, over, _, info = env.step(agent.act(observation, info["action_mask"]))
        assert step.rewards[row].tolist() == info["rewards"].tolist()


def test_start_from_takes_the_shipped_network_that_it_names():
    recipe = make_recipe(BIDDING, {}, changes={"start_from": "trained-v0", "envs": 8})
    shipped = card_agents.make("trained-v0", NO_BIDDING).weights
    np.testing.assert_equal(Run(recipe, []).trainer.policy().weights, shipped)
    with pytest.raises(ValueError, match=r"'trained' is not.*'trained-v0'"):
        Run(make_recipe(BIDDING, {}, changes={"start_from": "trained", "envs": 8}), [])


@pytest.mark.parametrize(
    ("env_id", "changes", "meant"),
    [
        (BIDDING, {}, "trained-v0"),
        (NO_BIDDING, {}, "trained-v0"),
        (NO_BIDDING, {"move_layers": [256, 192, 64]}, "trained"),
        ("SpiderSolitaire2Suit-v0", {}, "trained-v0"),
        ("SpiderSolitaire1Suit-v0", {}, "trained"),
        ("SpiderSolitaire1Suit-v0", {"value_net": ""}, "trained-v0"),
    ],
)
def test_a_run_of_format_1_starts_from_the_network_that_it_meant(tmp_path, env_id, changes, meant):
    make_recipe(env_id, {}, changes=changes | {"start_from": "trained"}).write(tmp_path, [])
    stored = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(stored | {"format": 1}))
    assert stored_recipe(tmp_path)[0].settings["start_from"] == meant


@pytest.mark.parametrize(("reward", "name"), [("win", "trained-v1"), ("score", "trained-v2")])
def test_start_from_trained_prefers_the_network_for_the_reward(reward, name):
    layers = {"position_layers": [1024, 1024, 512], "move_layers": [256, 192, 64]}
    trainer = tiny_trainer(BIDDING, {"reward": reward}, start_from="trained", **layers)
    np.testing.assert_equal(trainer.policy().weights, card_agents.make(name, NO_BIDDING).weights)


def test_stored_runs_keep_their_card_player_and_all_their_decisions():
    def resumed(folder):
        return Run(stored_recipe(SHIPPED / BIDDING / folder)[0], [], device="cpu").trainer

    assert resumed("trained-v1").policy().player == "trained-v1"
    assert resumed("trained-v3").policy().player == "trained-v2"
    assert stored_recipe(SHIPPED / NO_BIDDING / "trained-v0")[0].settings["advantage_quantile"] == 0


@pytest.mark.parametrize("change", [{"n_steps": 0}, {"gae_lambda": 1.5}, {"move_layers": []}])
def test_settings_that_cannot_work_are_refused(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        tiny_trainer(BIDDING, **change)


def test_muon_steps_along_the_gradient_with_all_directions_near_equal():
    torch.manual_seed(0)
    weight = torch.zeros(32, 16, requires_grad=True)
    weight.grad = torch.randn(32, 16) * torch.logspace(0, 1, 16)
    optimizer = Muon([weight], weight_decay=0)
    optimizer.param_groups[0]["lr"] = 1
    optimizer.step()
    left, _, right = torch.linalg.svd(weight.grad, full_matrices=False)
    lengths = (left.T @ -weight.detach() @ right.T).diagonal()
    assert lengths.min() > lengths.max() / 2 > 0


def test_the_actor_waits_for_the_critic_and_then_learns_at_its_own_rate():
    def changes(progress, **settings):
        trainer = tiny_trainer(NO_BIDDING, minibatches=1, optimizer="adam", **settings)
        weights = trainer.actor.move.weight, trainer.critic.table[0].weight
        before = [each.detach().clone() for each in weights]
        trainer.advance(progress)
        return [(new - old).norm().item() for new, old in zip(weights, before, strict=True)]

    actor, critic = changes(0.5)
    assert actor > 0 and changes(0.5, critic_warmup=0.6) == [0, critic]
    slowly = changes(0.5, critic_warmup=0.5, actor_lr_factor=0.1)
    assert slowly == pytest.approx([actor / 10, critic], rel=1e-3)
