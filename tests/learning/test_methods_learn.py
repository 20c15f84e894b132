"""Short runs of each method end far above where they began."""

import json

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from card_envs.dou_dizhu.actions import FIRST_BID
from tests.support import JACK

TEN = "TenAndHalf-v0"


def evaluation_of(folder):
    return json.loads((folder / "evaluation.json").read_text())


def learned(env_id, updates, algo=None, **changes):
    trainer = Run(make_recipe(env_id, {}, algo, changes=changes), []).trainer
    for update in range(updates):
        trainer.advance(update / updates)
    return trainer.policy()


@pytest.mark.parametrize(
    ("algo", "arguments", "least"),
    [
        ("ppo", ["--steps", 16_000, "--set", "n_steps=8", "--set", "n_epochs=20"], 0.03),
        ("dqn", ["--steps", 49_000], 0.0),
        ("qrdqn", ["--steps", 100_000], 0.0),
        ("a2c", ["--steps", 200_000], 0.03),
        ("selfplay", ["--steps", 300_000, "--set", "opponents=[env]"], 0.03),
    ],
)
def test_ten_and_a_half_is_learned(cli, tmp_path, algo, arguments, least):
    status, out, _ = cli("train", "--algo", algo, "--out", "run", *arguments)
    exact = evaluation_of(tmp_path / "run")["exact"]
    assert status == 0
    assert f"{exact['expected_reward']:+.6f}" in out
    # Self-play's agent samples, and after so short a run only its likeliest action is good.
    likeliest = card_agents.make("run", TEN, deterministic=True)
    assert card_agents.evaluate(likeliest, TEN, episodes=1).exact.expected_reward > least


def test_imitation_repeats_its_teacher(cli, tmp_path):
    cli("train", "--algo", "imitate", "--steps", 32_000, "--set", "n_epochs=5", "--out", "run")
    evaluation = evaluation_of(tmp_path / "run")
    assert evaluation["findings"]["agreement"] > 0.995
    assert evaluation["exact"]["expected_reward"] == pytest.approx(-0.034992, abs=0.003)


def test_the_move_scorer_learns():
    env_id = "SpiderSolitaire1Suit-v0"
    before, after = (
        card_agents.evaluate(learned(env_id, updates, envs=128), env_id, episodes=40)
        for updates in (0, 20)
    )
    assert after.figures["runs"].mean > before.figures["runs"].mean + 2


def test_jack_fishing_is_learned_against_greedy():
    result = card_agents.evaluate(learned(JACK, 40), JACK, episodes=200, opponent="greedy")
    assert result.wins > 1.5 * result.losses


def test_bids_learn_not_to_leave_the_game_to_a_weak_partner():
    seen, info = gymnasium.make_vec("DouDizhu-v0", 200, opponent=None).reset(seed=0)
    passes = []
    for updates in (0, 6):
        bidder = learned("DouDizhu-v0", updates, "bids", envs=128, opponents=["env"])
        bidder.deterministic = False
        passes.append(bidder.action_probabilities(seen, info["action_mask"])[:, FIRST_BID].mean())
    assert passes[1] < passes[0] - 0.04


def test_a_run_of_beliefs_serves_the_search(cli):
    env_id, small = "DouDizhuNoBidding-v0", {"envs": 100, "layers": [32, 32], "batch_size": 128}
    settings = small | {"curve_episodes": 1, "final_episodes": 1}
    changes = [f"--set={name}={value}" for name, value in settings.items()]
    assert cli("train", env_id, "--algo=beliefs", "--out=run", "--steps=100", *changes)[0] == 0
    beliefs = card_agents.make("search", env_id, beliefs="run").beliefs
    np.testing.assert_equal(beliefs, learned(env_id, 1, "beliefs", **small).weights)


def test_self_play_nears_the_equilibrium_of_kuhn_poker(cli, tmp_path, kuhn_poker):
    short = "--steps", "5e6", "--out", "run"
    status, out, _ = cli("train", kuhn_poker, "--algo", "selfplay", *short)
    # Random play has 11/24.
    assert 0 < evaluation_of(tmp_path / "run")["findings"]["exploitability"] < 0.04
    assert (status, "exploitability: 0.0" in out) == (0, True)
