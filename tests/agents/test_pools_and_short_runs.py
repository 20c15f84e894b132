"""Runs on a pool of deals, and runs of a small budget."""

import json
import time
from pathlib import Path

import gymnasium
import pytest
from numba.core.compiler_lock import global_compiler_lock

import card_agents
from card_agents.evaluation.seeds import TUNING
from card_agents.training.launch import Monitor
from card_agents.training.methods import methods
from card_agents.training.recipe import make_recipe, tuned_settings
from card_agents.training.run import Run
from card_envs.registry import setup_for
from tests.support import IDS, JACK, TINY, run_of

TEN = "TenAndHalf-v0"
SMALL = {"envs": 16, "batch_size": 32, "curve_episodes": 5, "final_episodes": 30}

pytestmark = pytest.mark.usefixtures("cli", "no_pictures")


def test_an_evaluation_plays_the_deals_that_it_is_told_to(register):
    pooled = register(setup_for(TEN).game, num_deals=2)
    for agent in ("dealer", lambda observation, mask: int(observation[:10].any())):
        results = [
            card_agents.evaluate(agent, env_id, episodes=50, exact=False, env_options=options)
            for env_id, options in [(TEN, {}), (TEN, {"num_deals": 2}), (pooled, {})]
        ]
        assert len({tuple(each.per_deal["reward"]) for each in results}) == 1


def test_a_run_reports_on_its_pool_and_on_new_deals_and_resumes(cli):
    options = {"num_deals": 12, "first_deal": 0}
    run = card_agents.train(TEN, steps=64, settings=SMALL, env_options=options, out="run")
    saved = json.loads(Path("run/evaluation.json").read_text())
    for result, stored, expected in [
        (run.pool_evaluation, saved["pool"], (0, 12, "the training pool")),
        (run.evaluation, saved, (12, 30, "new deals")),
    ]:
        assert (result.seed, result.episodes, stored["provenance"]["deals"]) == expected
        plain = card_agents.evaluate("run", TEN, seed=result.seed, episodes=result.episodes)
        assert plain.mean_reward == result.mean_reward == stored["mean_reward"]
    assert run.evaluation.exact and not run.pool_evaluation.exact
    assert "estimated_reward" not in run.pool_evaluation.figures
    assert card_agents.train(resume="run").pool_evaluation.wins == run.pool_evaluation.wins
    status, out, _ = cli("train", "--resume=run", "--steps=128", "--no-exact")
    assert status == 0 and "on the training pool\n12 deals" in out and "on new deals" in out
    assert "keeps its --option" in cli("train", "--resume=run", "--option=num_deals=5")[2]


def test_the_summary_of_seeds_has_both_results(cli, monkeypatch):
    monkeypatch.setenv("CARD_ENVS_THREADS", "1")
    flags = ["--steps=1", "--option=num_deals=3", "--no-exact", "--out=runs", *TINY]
    status, out, _ = cli("train", "--seeds", 0, 1, *flags)
    assert status == 0 and "on the training pool" in out and "on new deals" in out
    summary = json.loads(Path("runs/summary.json").read_text())
    finals = [json.loads(Path(f"runs/seed-{n}/evaluation.json").read_text()) for n in (0, 1)]
    assert (summary["deals"], summary["pool"]["deals"]) == ("new deals", "the training pool")
    assert summary["mean_reward"]["runs"] == [each["mean_reward"] for each in finals]
    assert summary["pool"]["mean_reward"]["runs"] == [e["pool"]["mean_reward"] for e in finals]


@pytest.mark.parametrize("start", [0, TUNING])
def test_new_deals_lie_outside_the_pool(start):
    for first in range(max(start - 6, 0), start + 6):
        recipe = make_recipe(TEN, {"num_deals": 3, "first_deal": first})
        seeds, usual = recipe.outside_pool(start, 4), range(start, start + 4)
        assert len(seeds) == 4 and not {*seeds} & {*recipe.pool}
        assert seeds == usual or {*usual} & {*recipe.pool}


@pytest.mark.parametrize("algo", ["ppo", "selfplay", "imitate"])
def test_a_method_trains_on_the_pool(algo):
    recipe = make_recipe(JACK, {"num_deals": 2}, algo, changes=SMALL | {"n_steps": 2})
    trainer, plain = Run(recipe, []).trainer, gymnasium.make(JACK).unwrapped
    trainer.advance(0.0)
    envs = {
        "ppo": lambda: trainer.env.env,
        "selfplay": lambda: trainer.envs,
        "imitate": lambda: trainer.demonstrations.env,
    }[algo]()
    decks = {(plain.reset(seed=seed), plain.deck())[1] for seed in recipe.pool}
    assert {envs.batch.deck(row) for row in range(16)} == decks


def test_a_clones_agreement_is_measured_on_new_deals():
    recipes = [make_recipe(TEN, each, "imitate", changes=SMALL) for each in ({}, {"num_deals": 1})]
    plain, pooled = (Run(each, []).trainer.findings() for each in recipes)
    assert plain == pooled


@pytest.mark.parametrize(
    ("env_id", "algo"),
    [("SpiderSolitaire-v0", "value"), ("SpiderSolitaire-v0", "judge"), ("DouDizhu-v0", "beliefs")],
)
def test_a_method_that_deals_its_own_games_refuses_a_pool(env_id, algo):
    with pytest.raises(ValueError, match="cannot keep to a pool"):
        card_agents.train(env_id, algo=algo, env_options={"num_deals": 5})


def test_a_short_run_learns():
    run = card_agents.train(steps=20_000, settings={"final_episodes": 1}, exact=False)
    assert card_agents.evaluate(run.agent, TEN, episodes=1).exact.expected_reward > 0.08


def test_a_run_of_the_usual_length_has_the_tuned_settings():
    for env_id in set(IDS) - {"JackFishing-v0"}:
        for algo in methods(game := setup_for(env_id).game):
            tuned, recipe = tuned_settings(env_id, game, algo)[1], make_recipe(env_id, {}, algo)
            assert recipe.settings["envs"] == tuned["envs"]


def test_a_short_run_keeps_the_settings_given_and_resumes_with_its_own():
    def settings(**changes):
        return make_recipe(TEN, {}, changes=changes, steps=1).settings

    assert settings(n_envs=4096) == make_recipe(TEN, {}).settings
    own = settings(batch_size=512, learning_rate=0.5)
    assert (own["envs"] * own["n_steps"], own["batch_size"], own["learning_rate"]) == (
        512,
        512,
        0.5,
    )
    few = {"curve_episodes": 1, "final_episodes": 1}
    first = run_of(card_agents.train(steps=1, settings=few, exact=False, out="run").folder)
    card_agents.train(resume="run", steps=10**7, monitor=Monitor("", should_stop=lambda: True))
    assert run_of(Path("run"))["settings"] == first["settings"] == settings(**few)


def test_compiling_is_not_counted(monkeypatch):
    run, clock, hours = (
        Run(make_recipe(TEN, {}, changes=SMALL, minutes=60), []),
        time.perf_counter,
        [],
    )
    monkeypatch.setattr("time.perf_counter", lambda: clock() + 3600 * sum(hours))
    with run._timed():
        hours.append(1)
        with global_compiler_lock, global_compiler_lock:
            hours.append(5)
    assert round(run.position.seconds / 3600) == 1
