"""A run's agent samples or takes its likeliest action, and all its figures follow that."""

import csv
import json
import shutil

import numpy as np
import pytest

import card_agents
from card_agents.training.recipe import make_recipe
from tests.support import DATA, JACK, run_of

TEN, SPIDER = "TenAndHalf-v0", "SpiderSolitaire1Suit-v0"


@pytest.mark.parametrize(
    ("env_id", "algo", "samples"),
    [
        (TEN, "selfplay", True),
        (SPIDER, "ppo", True),
        ("SpiderSolitaire-v0", "ppo", True),
        (TEN, "ppo", False),
        (TEN, "dqn", False),
        (SPIDER, "moves", False),
        (SPIDER, "selfplay", False),
        (JACK, "selfplay", False),
        ("DouDizhu-v0", "selfplay", False),
    ],
)
def test_which_runs_sample(env_id, algo, samples):
    assert make_recipe(env_id, {}, algo).deterministic is not samples


def test_a_sampling_runs_result_is_that_of_its_folder(tmp_path):
    settings = {"envs": 8, "batch_size": 64, "layers": [8]}
    settings |= {"curve_episodes": 1, "final_episodes": 4}
    run = card_agents.train(SPIDER, algo="ppo", steps=1, settings=settings, out=tmp_path)
    likeliest = card_agents.make(tmp_path, SPIDER, deterministic=True)
    results = [
        card_agents.evaluate(a, SPIDER, episodes=4) for a in (tmp_path, run.agent, likeliest)
    ]
    assert run.evaluation.figures == results[0].figures == results[1].figures != results[2].figures


def test_a_sampling_opponent_repeats_with_the_seed():
    def played(opponent):
        terms = {"opponent": opponent, "episodes": 200, "exact": False}
        return card_agents.evaluate("dealer", TEN, **terms).per_deal["reward"]

    folder = DATA / "runs_format_2" / "selfplay"
    np.testing.assert_equal(played(folder), played(folder))
    assert (played(folder) != played(card_agents.make(folder, TEN, deterministic=True))).any()


def test_a_run_folder_of_format_2_opens_and_resumes(tmp_path):
    run = shutil.copytree(DATA / "runs_format_2" / "selfplay", tmp_path / "run")
    saved = json.loads((run / "evaluation.json").read_text())
    result = card_agents.evaluate(run, TEN, episodes=saved["episodes"], exact=False)
    assert (result.wins, result.mean_reward) == (saved["wins"], saved["mean_reward"])
    assert not card_agents.train(resume=run, steps=2049).agent.deterministic


@pytest.mark.parametrize("steps", [2048, 2049])
def test_a_run_of_format_1_plays_as_it_did_and_gets_its_true_exploitability(tmp_path, steps):
    run = shutil.copytree(DATA / "runs_format_1" / "general_selfplay", tmp_path / "run")
    saved = json.loads((run / "evaluation.json").read_text())
    assert card_agents.evaluate(run, TEN, episodes=100, exact=False).wins == saved["wins"]
    assert card_agents.train(resume=run, steps=steps).agent.deterministic
    assert run_of(run)["deterministic"]
    value = card_agents.exploitability(run, TEN).value
    assert json.loads((run / "evaluation.json").read_text())["findings"] == {
        "exploitability": value
    }
    rows = list(csv.DictReader((run / "curve.csv").read_text().splitlines()))
    assert float(rows[2]["sampled_exploitability"]) == saved["findings"]["exploitability"] != value
    assert {float(row["exploitability"]) for row in rows if row.get("exploitability")} <= {value}
