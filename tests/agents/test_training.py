import errno
import itertools
import json
import os
import pickle
import shutil
from pathlib import Path

import pytest

import card_agents
from card_agents.cli import main
from card_agents.storage.run_files import read_tensors, write_tensors
from tests.support import DATA, JACK, TINY, curve_steps, run_of


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "run"
    with pytest.raises(SystemExit, match="0"):
        main(["train", JACK, "--steps", "1", "--seed", "3", "--out", str(folder), *TINY])
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


def test_a_run_folder_holds_everything(run):
    assert (run_of(run)["seed"], run_of(run)["settings"]["envs"]) == (3, 32)
    assert curve_steps(run) == [0, run_of(run)["steps_done"]]
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    saved = json.loads((run / "evaluation.json").read_text())
    result = card_agents.evaluate(run, JACK, episodes=4)
    assert (saved["wins"], saved["figures"]["moves"]["mean"]) == (
        result.wins,
        result.figures["moves"].mean,
    )


def test_a_seed_gives_one_result_and_no_run_overwrites_another(cli, run, tmp_path):
    for seed in (3, 4):
        assert cli("train", JACK, "--steps", 1, "--seed", seed, *TINY)[0] == 0
    same, other = sorted(tmp_path.glob("runs/*/weights.safetensors"))
    assert (run / "weights.safetensors").read_bytes() == same.read_bytes() != other.read_bytes()
    status, _, err = cli("train", JACK, "--out", run)
    assert (status, "already holds a run" in err) == (2, True)


@pytest.mark.parametrize("env_id", ["SpiderSolitaire1Suit-v0", "DouDizhu-v0"])
def test_masked_ppo_makes_no_illegal_move(cli, tmp_path, env_id):
    assert cli("train", env_id, "--algo", "ppo", "--steps", 1, "--out", "run", *TINY)[0] == 0
    assert card_agents.evaluate(tmp_path / "run", env_id, episodes=2).illegal == 0


def test_resuming_goes_on_from_the_checkpoint(cli, run):
    done, (before, _) = run_of(run)["steps_done"], read_tensors(run / "checkpoint.safetensors")
    assert "is finished" in cli("train", "--resume", run)[1]
    assert "keeps its --seed" in cli("train", "--resume", run, "--seed", 9)[2]
    assert cli("train", "--resume", run, "--steps", 2 * done)[0] == 0
    assert curve_steps(run) == [0, done, 2 * done]
    after, _ = read_tensors(run / "checkpoint.safetensors")
    assert after["optimizer/0/step"] == 2 * before["optimizer/0/step"]


def edit_run(**changes):
    return lambda run: (run / "run.json").write_text(json.dumps(run_of(run) | changes))


def edit_weights(change):
    def damage(run):
        path = run / "weights.safetensors"
        path.write_bytes(change(path.read_bytes()))

    return damage


def drop_a_layer(run):
    weights, _ = read_tensors(run / "weights.safetensors")
    del weights["2.weight"]
    write_tensors(run / "weights.safetensors", weights, {"kind": "mlp"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "run.json").unlink(), "run.json is missing"),
        (lambda run: (run / "run.json").write_text("{"), "run.json is not valid JSON"),
        (lambda run: (run / "run.json").write_text("[]"), "has no format number"),
        (edit_run(format=3), "has format 3"),
        (edit_run(env_id="Poker-v0"), "unknown id 'Poker-v0'"),
        (edit_run(env_options={"game": "os:system"}), "unknown option 'game'"),
        (edit_run(env_id="TenAndHalf-v0"), "was trained on TenAndHalf-v0"),
        (lambda run: (run / "weights.safetensors").unlink(), "weights.safetensors is missing"),
        (edit_weights(lambda data: data[:-9]), "not a whole safetensors file"),
        (edit_weights(lambda data: pickle.dumps(print)), "not a whole safetensors file"),
        (edit_weights(lambda data: data[:-1] + bytes([data[-1] ^ 1])), "checksum"),
        (drop_a_layer, "does not fit Jack Fishing"),
    ],
)
def test_a_damaged_run_folder_gets_a_message(cli, run, damage, message):
    damage(run)
    status, _, err = cli("evaluate", JACK, "--agent", run)
    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda run: (run / "checkpoint.safetensors").unlink(),
            "checkpoint.safetensors is missing",
        ),
        (edit_run(settings={"layers": [9]}), "does not fit the run's settings"),
        (edit_run(seed="three"), "has a wrong value"),
        (
            lambda run: [path.unlink() for path in run.glob("*.safetensors")],
            "checkpoint.safetensors is missing",
        ),
        (
            lambda run: [path.unlink() for path in run.iterdir() if path.name != "run.json"],
            "is missing",
        ),
        (edit_run(steps_done=10**5), "run.json says 100,000"),
    ],
)
def test_a_damaged_run_is_not_resumed_or_changed(cli, run, damage, message):
    damage(run)
    before = {path: path.read_bytes() for path in run.iterdir()}
    assert message in cli("train", "--resume", run, "--steps", 10**6)[2]
    assert {path: path.read_bytes() for path in run.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("JackFishing-v0", "nothing to learn; train on JackFishingChoice-v0"),
        ("--algo sarsa", "the choices are 'ppo', 'dqn', 'imitate'"),
        ("DouDizhu-v0 --algo dqn", "dqn cannot mask"),
        ("--steps 5 --minutes 1", "not both"),
        ("--minutes nan", "minutes must be a number above 0"),
        ("--steps 0", "steps must be a whole number"),
        ("--set gamma=high", "gamma must be a number"),
        ("--set gamma=99", "gamma must be a number from 0 to 1, not 99"),
        ("--set final_episodes=1e12", "final_episodes must be a whole number from 1 to"),
        ("--set layers=[1000000,1000000]", "GiB; lower layers"),
        ("--algo dqn --set buffer_size=1e12", "GiB; lower buffer_size"),
        ("--set n_steps=1e9", "GiB; lower envs × n_steps"),
        ("--set speed=1", "'speed'; the choices are"),
        ("--algo imitate --teacher nobody", "unknown agent 'nobody'"),
        ("--resume nowhere", "there is no run folder nowhere"),
        ("DouDizhu-v0 --algo a2c", "a2c cannot mask"),
        ("DouDizhu-v0 --algo qrdqn", "qrdqn cannot mask"),
        ("SpiderSolitaire-v0 --algo selfplay --set opponents=[random]", "has one seat"),
        ("--algo selfplay --set opponents=[self,nobody]", "unknown agent 'nobody'"),
        ("--algo selfplay --set opponents=[self,past] --set envs=1", "at least as many envs"),
        ("--algo selfplay --set n_envs=4 --set envs=4", "envs is given twice"),
        ("--algo selfplay --set horizon=4", "'horizon'; the choices are"),
        ("--device abacus", "torch cannot use the device 'abacus'"),
        ("--device cuda:99", "torch cannot use the device 'cuda:99'"),
        ("--seeds 1 1", "give each seed once"),
        ("--seeds 1 2 --set gamma=2", "gamma must be a number from 0 to 1"),
        ("--config nothing.toml", "nothing.toml"),
    ],
)
def test_bad_input_gets_a_message_and_no_folder(cli, tmp_path, arguments, message):
    status, _, err = cli("train", *arguments.split())
    assert status == 2
    assert message in err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
@pytest.mark.parametrize("algo", ["ppo", "moves", "selfplay"])
def test_a_run_folder_of_format_1_opens_and_resumes(cli, tmp_path, algo):
    run = shutil.copytree(DATA / "runs_format_1" / algo, tmp_path / "run")
    saved, stored = json.loads((run / "evaluation.json").read_text()), run_of(run)
    result = card_agents.evaluate(run, stored["env_id"], episodes=saved["episodes"])
    assert (result.wins, result.mean_reward) == (saved["wins"], saved["mean_reward"])
    before, (old, _) = curve_steps(run), read_tensors(run / "checkpoint.safetensors")
    renamed = {"horizon": "n_steps", "epochs": "n_epochs", "clip": "clip_range"}
    renamed |= {"entropy": "ent_coef", "final_entropy": "final_ent_coef"}
    again = [f"--set={renamed.get(k, k)}={value}" for k, value in stored["settings"].items()]
    assert cli("train", "--resume", run, "--steps", before[-1] + 1, *again)[0] == 0
    assert curve_steps(run)[:-1] == before
    new, _ = read_tensors(run / "checkpoint.safetensors")
    assert {k: v.shape for k, v in new.items()} == {k: v.shape for k, v in old.items()}
    assert cli("plot", run, "--out", "chart.png")[0] == 0


def test_a_damaged_result_is_measured_again(cli, run):
    result = (run / "evaluation.json").read_text()
    (run / "evaluation.json").write_text(result[:50])
    assert cli("train", "--resume", run)[0] == 0
    assert (run / "evaluation.json").read_text() == result


def test_missing_weights_are_written_again(cli, run):
    weights = (run / "weights.safetensors").read_bytes()
    (run / "weights.safetensors").unlink()
    assert "Wrote weights.safetensors again" in cli("train", "--resume", run)[1]
    assert (run / "weights.safetensors").read_bytes() == weights


def test_a_run_begun_with_a_value_out_of_range_still_resumes(cli, run, caplog):
    edit_run(settings=run_of(run)["settings"] | {"gamma": 1.01})(run)
    assert cli("train", "--resume", run, "--steps", "3e3")[0] == 0
    assert (run_of(run)["steps"], "faulty setting: gamma" in caplog.text) == (3000, True)


def test_a_leftover_draft_blocks_nothing(cli, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/.run.json.draft").write_text("{")
    assert cli("train", JACK, "--steps", 1, "--out", "run", *TINY)[0] == 0
    assert not list(tmp_path.glob("run/*.draft"))


def test_a_full_disk_names_the_file_and_loses_nothing(cli, run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = (run / "checkpoint.safetensors").read_bytes()
    monkeypatch.setattr("os.fsync", full)
    status, _, err = cli("train", "--resume", run, "--steps", 10**4)
    assert (status, f"No space left on device: '{run / 'run.json'}'" in err) == (2, True)
    assert (run / "checkpoint.safetensors").read_bytes() == before
    assert not list(run.glob("*.draft"))


@pytest.mark.parametrize("refusals", [2, 10**9])
def test_a_checkpoint_survives_being_open_elsewhere_on_windows(
    cli, run, no_pictures, monkeypatch, refusals
):
    replace, done, tries = os.replace, run_of(run)["steps_done"], itertools.count()

    def as_on_windows(source, target):
        if Path(target).name == "checkpoint.safetensors" and next(tries) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr("os.replace", as_on_windows)
        patch.setattr("time.sleep", lambda seconds: None)
        assert cli("train", "--resume", run, "--steps", 2 * done)[0] == 0
    assert cli("train", "--resume", run, "--steps", 3 * done)[0] == 0
    assert curve_steps(run) == [0, done, 2 * done, 3 * done]
    assert len(list(run.iterdir())) == 6
