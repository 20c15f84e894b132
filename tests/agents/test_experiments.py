"""Config files, TensorBoard's log, charts, and the company that self-play keeps."""

import json
import shlex
import shutil

import numpy as np
import pytest
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import card_agents
from card_agents.training.methods import methods
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from card_agents.training.settings import meanings
from card_envs.registry import setup_for
from tests.support import DATA, IDS, JACK, TINY, curve_steps, run_of

SMALL = {
    "ppo": ("TenAndHalf-v0", {"batch_size": 32}),
    "a2c": ("TenAndHalf-v0", {}),
    "dqn": ("TenAndHalf-v0", {"buffer_size": 1000, "batch_size": 32}),
    "qrdqn": ("TenAndHalf-v0", {"buffer_size": 1000, "batch_size": 32}),
    "imitate": ("TenAndHalf-v0", {}),
    "selfplay": ("TenAndHalf-v0", {}),
    "moves": ("SpiderSolitaire1Suit-v0", {}),
    "value": ("SpiderSolitaire1Suit-v0", {"nodes": 50}),
    "judge": ("SpiderSolitaire1Suit-v0", {"nodes": 50}),
    "beliefs": ("DouDizhuNoBidding-v0", {"layers": [16]}),
}

pytestmark = pytest.mark.usefixtures("no_pictures")


def logged(folder):
    log = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: log.Scalars(tag) for tag in log.Tags()["scalars"]}


@pytest.mark.parametrize("algo", SMALL)
def test_each_method_measures_its_updates(algo):
    env_id, changes = SMALL[algo]
    trainer = Run(make_recipe(env_id, {}, algo, changes={"envs": 8} | changes), []).trainer
    trainer.advance(0)
    assert any(name.endswith("loss") for name in trainer.measures)
    assert 0 < trainer.measures["entropy"] < np.log(trainer.recipe.game.actions) + 1e-6
    assert -1e-6 < trainer.measures["approx_kl"] < 5


def test_a_resumed_log_goes_on_and_forgets_what_a_kill_lost(cli, tmp_path):
    run, step = tmp_path / "run", 32 * 32
    assert cli("train", JACK, "--steps", step, "--tensorboard", "--out", run, *TINY)[0] == 0
    shutil.copytree(run, tmp_path / "saved")
    assert cli("train", "--resume", run, "--steps", 4 * step)[0] == 0
    shutil.copytree(tmp_path / "saved", run, dirs_exist_ok=True)
    assert cli("train", "--resume", run, "--steps", 3 * step)[0] == 0
    log = logged(run)
    for tag in ("train/entropy", "train/approx_kl", "train/value_loss", "time/fps"):
        assert [each.step for each in log[tag]] == [step, 2 * step, 3 * step]
    assert [each.step for each in log["eval/mean_reward"]] == curve_steps(run)


def test_a_config_file_gives_settings_and_set_overrides_it(cli, tmp_path):
    text = "\ufeffn_steps = 4\r\nent_coef = 0.5\r\ngamma = 1\r\nn_epochs = 2e0\r\n"
    (tmp_path / "a.toml").write_bytes(text.encode())
    arguments = "--config=a.toml", "--set=ent_coef=0.25", "--steps=1", "--out=run"
    assert cli("train", JACK, *arguments, *TINY)[0] == 0
    wanted = {"n_steps": 4, "ent_coef": 0.25, "gamma": 1.0, "n_epochs": 2}
    assert wanted.items() <= run_of(tmp_path / "run")["settings"].items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gamma = ", "a.toml is not valid TOML"),
        ("[ppo]\ngamma = 1", "has the table 'ppo'"),
        ("steps = 5", "as the flag --steps"),
        ("gama = 1", "'gama'; the choices are"),
        ("teacher = 'a.py:agent'", "would load code"),
    ],
)
def test_a_faulty_config_file_gets_a_message(cli, tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    (tmp_path / "a.py").write_text("open('ran', 'w')")
    status, _, err = cli("train", "--algo=imitate", "--config=a.toml")
    assert (status, message in err) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.py", "a.toml"]


def test_minibatches_is_another_way_to_give_the_batch_size():
    recipe = make_recipe("DouDizhu-v0", {}, changes={"minibatches": 4})
    assert recipe.settings["batch_size"] == 1024 * 16 // 4


@pytest.mark.parametrize("env_id", [each for each in IDS if each != "JackFishing-v0"])
def test_every_method_has_sound_defaults_and_list_explains_them(cli, env_id, caplog):
    shown = " ".join(cli("list", env_id)[1].split())
    for algo, method in methods(setup_for(env_id).game).items():
        assert make_recipe(env_id, {}, algo).settings.keys() == meanings(method.settings).keys()
        assert all(meaning in shown for meaning in meanings(method.settings).values())
    assert not caplog.text


def test_self_play_seats_each_opponent_at_its_share_of_the_tables():
    changes = {"envs": 8, "n_steps": 4, "opponents": ["self", "past", "greedy", "env"]}
    trainer = Run(make_recipe(JACK, {}, changes=changes), []).trainer
    first, seats = trainer.policy().weights, set()
    for progress in (0, 0.001):
        trainer.advance(progress)
        np.testing.assert_equal(trainer.opponents.past.weights, first)
    for _ in range(6):
        trainer.rollout(1)
        seats |= set(enumerate(trainer.info["seat"].tolist()))
    assert [sum(env == each for env, _ in seats) for each in range(8)] == [2, 1, 1, 1] * 2


def fake_run(folder, seed, rewards, **settings):
    shutil.copytree(DATA / "runs_format_1" / "ppo", folder)
    run = run_of(folder)
    changed = {"seed": seed, "settings": run["settings"] | settings}
    (folder / "run.json").write_text(json.dumps(run | changed))
    rows = [f"{100 * n},{60 * n},{reward},0.5" for n, reward in enumerate(rewards)]
    (folder / "curve.csv").write_text("\n".join(["steps,seconds,mean_reward,win_rate", *rows]))


def test_a_chart_has_a_band_over_seeds_and_the_optimum(tmp_path):
    finals = [0.01, 0.02, 0.06]
    for seed, final in enumerate(finals):
        fake_run(tmp_path / f"many/seed-{seed}", seed, [-0.5, final])
    fake_run(tmp_path / "_$other$", 0, [-0.4, 0, 0.05], gamma=0.5)
    figure = card_agents.plot([tmp_path / "many", tmp_path / "_$other$"], by="time")
    (axes,) = figure.axes
    mean, single, optimum, dealer = axes.lines
    assert dealer.get_ydata()[0] == -0.034992
    np.testing.assert_allclose(mean.get_xydata(), [[0, -0.5], [1, 0.03]])
    assert single.get_xdata().tolist() == [0, 1, 2]
    best = card_agents.evaluate("dealer", "TenAndHalf-v0", episodes=1).exact.optimal_reward
    assert optimum.get_ydata()[0] == pytest.approx(best, abs=1e-6)
    (band,) = axes.collections
    ends = [y for x, y in band.get_paths()[0].vertices if x == 1]
    assert (min(ends), max(ends)) == pytest.approx(
        stats.ttest_1samp(finals, 0).confidence_interval()
    )
    assert figure.legends[0].get_texts()[1].get_text() == "ppo gamma=0.5 (_$other$)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --out a.png --by moons", "by cannot be 'moons'"),
        ("run --out a.png --figure luck", "has no 'luck'"),
        ("run --out a.doc", "doc"),
        ("run --out run/curve.png", "already"),
        ("nowhere --out a.png", "there is no run folder nowhere"),
    ],
)
def test_a_chart_that_cannot_be_drawn_gets_a_message(cli, tmp_path, arguments, message):
    fake_run(tmp_path / "run", 0, [0, 0.1])
    status, _, err = cli("plot", *arguments.split())
    assert (status, message in err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_the_recorded_command_is_the_one_that_was_typed(cli, tmp_path):
    typed = ["train", JACK, "--steps=1", "--out", "train", *TINY]
    cli(*typed)
    assert run_of(tmp_path / "train")["commands"] == [shlex.join(["card-envs", *typed])]
