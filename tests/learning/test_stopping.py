"""Runs in processes of their own: stopped, killed and side by side."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import card_agents
from tests.support import JACK, ROOT, TINY, run_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
STOPS = pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])


def train_until_stopped(cli, folder, stop, *arguments):
    command = [sys.executable, ROOT / "train.py", JACK, "--minutes=5", "--out", folder, *TINY]
    with subprocess.Popen([*command, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "steps" in line)
            assert "another process is training" in cli("train", "--resume", folder)[2]
        finally:
            process.send_signal(getattr(signal, stop))
        # The pipe closes only once the runs' own processes have ended too.
        assert "Traceback" not in process.stderr.read()
    return process.returncode


@STOPS
def test_a_stopped_run_is_usable_and_resumes(cli, tmp_path, stop, status):
    folder = tmp_path / "run"
    assert train_until_stopped(cli, folder, stop) == status
    assert card_agents.evaluate(folder, JACK, episodes=2).games == 2
    steps = run_of(folder)["steps_done"] + 1
    assert cli("train", "--resume", folder, "--steps", steps)[0] == 0
    assert run_of(folder)["steps_done"] >= steps


@STOPS
def test_stopped_seeds_resume_and_end_with_their_mean(cli, tmp_path, stop, status):
    folder = tmp_path / "runs"
    assert train_until_stopped(cli, folder, stop, "--seeds", "0", "1") == status
    runs = [folder / "seed-0", folder / "seed-1"]
    steps = max(run_of(run)["steps_done"] for run in runs) + 1
    assert cli("train", "--resume", folder, "--steps", steps)[0] == 0
    assert all(run_of(run)["steps_done"] >= steps for run in runs)
    assert json.loads((folder / "summary.json").read_text())["seeds"] == [0, 1]


@pytest.mark.parametrize(
    ("stop", "send"), [("SIGINT", "killpg"), ("SIGTERM", "kill"), ("SIGHUP", "killpg")]
)
def test_a_stop_saves_every_seed(tmp_path, monkeypatch, stop, send):
    monkeypatch.setenv("CARD_ENVS_THREADS", "2")
    command = [sys.executable, ROOT / "train.py", JACK, "--steps=3e5", *TINY, "--out", tmp_path]
    shown = {}
    with subprocess.Popen(
        [*command, "--seeds", "0", "1", "2"], stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        while len(shown) < 2:
            if found := re.match(r"seed (\d).* ([1-9][\d,]*) steps", next(process.stderr)):
                shown[found[1]] = int(found[2].replace(",", ""))
        getattr(os, send)(process.pid, getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert all(run_of(tmp_path / f"seed-{n}")["steps_done"] >= shown[n] for n in shown)
    assert run_of(tmp_path / "seed-2")["steps"] == 300_000


def test_each_seed_gives_what_it_gives_alone(cli, tmp_path):
    command = "train", JACK, "--steps=1", *TINY[:-2], "--set=final_episodes=300"
    status, out, _ = cli(*command, "--seeds", 0, 1, 5, "--out=all")
    assert (status, cli(*command, "--seed=5", "--out=one")[0]) == (0, 0)
    alone, together = (tmp_path / each / "weights.safetensors" for each in ("one", "all/seed-5"))
    assert alone.read_bytes() == together.read_bytes()

    finals = sorted(tmp_path.glob("all/*/evaluation.json"))
    rewards = [json.loads(path.read_text())["mean_reward"] for path in finals]
    interval = np.clip(stats.ttest_1samp(rewards, 0).confidence_interval(), -1, 1)
    summary = json.loads((tmp_path / "all/summary.json").read_text())["mean_reward"]
    assert [summary["mean"], *summary["interval"]] == pytest.approx([np.mean(rewards), *interval])
    assert f"{np.mean(rewards):+.4f}" in out
    assert "already holds" in cli(*command, "--seeds", 0, 1, "--set=gamma=0.5", "--out=all")[2]


def test_the_printed_command_resumes_lengthened_seeds(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CARD_ENVS_THREADS", "1")  # so that the second seed waits
    (tmp_path / "mine.py").write_text("def bot(observation, mask): return mask.argmax()")
    named = "--option=opponent=mine.py:bot"
    assert cli("train", JACK, "--steps=1", *TINY, named, "--seeds", 0, 1, "--out=all")[0] == 0
    command = [sys.executable, ROOT / "train.py", "--resume=all", "--steps=400000", named]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        next(line for line in process.stderr if "steps" in line)
        process.send_signal(signal.SIGINT)
        printed = process.communicate()[0].partition("Go on with: card-envs")[2]
    assert not (tmp_path / "all/summary.json").exists()
    assert cli(*shlex.split(printed))[0] == 0
    assert all(run_of(run)["steps_done"] >= 400_000 for run in tmp_path.glob("all/seed-*"))
    assert (tmp_path / "all/summary.json").exists()
    assert cli("train", "--resume=all/seed-1", "--steps=410000", named)[0] == 0
    assert not (tmp_path / "all/summary.json").exists()
