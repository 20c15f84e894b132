"""No finished game is lost: checkpoints, and the files of an evaluation that fails."""

import csv
import errno
import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import card_agents
from tests.support import DATA, frozen

TEN, NO_BIDDING = "TenAndHalf-v0", "DouDizhuNoBidding-v0"

FLAKY = """
import os
from pathlib import Path

def bot(observation, mask):
    with open("answers", "a") as answers:
        answers.write(".")
    if Path("fault").exists() and Path("answers").stat().st_size == 30:
        exec(Path("fault").read_text())
    return int(observation[:23].argmax() < 12)
"""
COMMAND = ["evaluate", TEN, "--agent", "flaky.py:bot", "--episodes", "20", "--no-exact", "--json"]


class Flaky:
    def __init__(self, batched=False, fails_at=None):
        self.batched, self.fails_at, self.answers = batched, fails_at, 0

    def act(self, observation, action_mask):
        self.answers += len(np.atleast_2d(action_mask))
        if self.fails_at and self.answers >= self.fails_at:
            raise KeyboardInterrupt
        return action_mask.argmax(axis=-1)


class FlakyByChance(Flaky):
    def reset(self, seed=None):
        self.rng = np.random.default_rng(seed)

    def act(self, observation, action_mask):
        super().act(observation, action_mask)
        return (action_mask * (1 + self.rng.random(action_mask.shape))).argmax(axis=-1)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("kind", [Flaky, FlakyByChance])
def test_the_same_call_plays_the_rest_and_gives_the_same_result(tmp_path, kind, batched):
    terms = {"env_id": NO_BIDDING, "episodes": 12}
    whole = card_agents.evaluate(agent := kind(batched), **terms)
    with pytest.raises(KeyboardInterrupt):
        card_agents.evaluate(kind(batched, agent.answers), checkpoint=tmp_path, **terms)
    resumed = card_agents.evaluate(rest := kind(batched), checkpoint=tmp_path, **terms)
    assert resumed == whole and str(frozen(resumed.per_deal)) == str(frozen(whole.per_deal))
    # A batch that shares random numbers is played again whole.
    assert 0 < rest.answers < agent.answers * (0.8 if batched and kind is FlakyByChance else 0.2)
    assert card_agents.evaluate(kind(batched, 1), checkpoint=tmp_path, **terms) == whole


def test_compare_and_tournament_resume_too(tmp_path):
    for number, run in enumerate(
        [
            lambda agent, **terms: card_agents.compare("rule", agent, NO_BIDDING, **terms),
            lambda agent, **terms: card_agents.tournament(["rule", agent], NO_BIDDING, **terms),
        ]
    ):
        terms = {"episodes": 6, "checkpoint": tmp_path / str(number)}
        whole = run(agent := Flaky(), episodes=6)
        with pytest.raises(KeyboardInterrupt):
            run(Flaky(fails_at=agent.answers), **terms)
        assert run(rest := Flaky(), **terms) == whole and rest.answers < agent.answers / 3


def test_the_exact_figures_are_kept(tmp_path):
    whole = card_agents.evaluate(Flaky(True), TEN, episodes=3, checkpoint=tmp_path)
    assert card_agents.evaluate(Flaky(True, 1), TEN, episodes=3, checkpoint=tmp_path) == whole
    assert whole.exact


def rows_in(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


@pytest.fixture
def whole(cli):
    Path("flaky.py").write_text(FLAKY)
    out = cli(*COMMAND, "--per-deal", "whole.csv")[1]
    answers = Path("answers").stat().st_size
    Path("answers").unlink()
    return out, answers


def test_a_failed_command_keeps_its_rows_and_records_and_goes_on(cli, whole):
    Path("fault").write_text("1 / 0")
    command = [*COMMAND, "--per-deal", "games.csv", "--save", "records", "--checkpoint", "kept"]
    with pytest.raises(ZeroDivisionError):
        cli(*command)
    rows = rows_in("games.csv")
    assert 5 < len(rows) == len(list(Path("records").iterdir())) < 20
    wanted = rows_in("whole.csv")[: len(rows)]
    assert all(row.pop("regret") for row in wanted)  # which is worked out after the last game
    assert rows == wanted
    assert cli(*command)[1] == whole[0]
    assert rows_in("games.csv") == rows_in("whole.csv")
    assert len(list(Path("records").iterdir())) == 20
    Path("games.csv").write_text("mine")
    assert "already exists" in cli(*command)[2]


def test_a_kill_loses_only_the_game_in_progress(cli, whole):
    Path("fault").write_text("os._exit(9)")
    command = [*COMMAND, "--checkpoint", "kept"]
    assert subprocess.run([sys.executable, "-m", "card_agents.cli", *command]).returncode == 9
    with Path("kept/games-0.jsonl").open("a") as file:
        file.write('{"type":"games","si')
    assert cli(*command)[1] == cli(*command)[1] == whole[0]
    assert whole[1] < Path("answers").stat().st_size < whole[1] + 6


def test_a_full_disk_does_not_cost_the_figures(cli, whole, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    status, out, err = cli(*COMMAND, "--per-deal", "games.csv", "--save", "records")
    assert (status, out) == (2, whole[0]) and "No space left" in err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"episodes": 3}, "episodes 2, not 3"),
        ({"opponent": "random"}, "opponent 'dealer', not 'random'"),
        ({"env_options": {"seat": 1}}, "seats"),
        ({"env_options": {"ten_is_half": True}}, "ten_is_half"),
        ({"agent": "random"}, "agent 'dealer', not 'random'"),
    ],
)
def test_a_folder_of_another_match_is_refused(tmp_path, change, cause):
    terms = {
        "agent": "dealer",
        "env_id": TEN,
        "episodes": 2,
        "exact": False,
        "checkpoint": tmp_path,
    }
    card_agents.evaluate(**terms)
    with pytest.raises(ValueError, match=f"checkpoint of another match: it has {cause}"):
        card_agents.evaluate(**terms | change)


def test_other_weights_or_settings_under_one_name_are_another_match(tmp_path):
    terms = {"env_id": TEN, "episodes": 2, "exact": False, "checkpoint": tmp_path}
    card_agents.evaluate(agent := card_agents.make("trained", TEN), **terms)
    with pytest.raises(ValueError, match="it has settings"):
        card_agents.evaluate(card_agents.make("trained", TEN, deterministic=False), **terms)
    next(iter(agent.weights.values())).flat[0] += 1
    with pytest.raises(ValueError, match="it has weights"):
        card_agents.evaluate(agent, **terms)


def test_a_folder_of_other_files_or_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(ValueError, match="neither empty nor a checkpoint"):
        card_agents.evaluate("dealer", TEN, checkpoint=tmp_path)
    (tmp_path / "checkpoint.json").write_text('{"format": 2}')
    with pytest.raises(ValueError, match="upgrade card-envs"):
        card_agents.evaluate("dealer", TEN, checkpoint=tmp_path)


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    folder = shutil.copytree(DATA / "checkpoint_format_1", tmp_path / "kept")
    whole = card_agents.evaluate(agent := Flaky(), NO_BIDDING, episodes=3)
    resumed = card_agents.evaluate(rest := Flaky(), NO_BIDDING, episodes=3, checkpoint=folder)
    assert json.dumps(asdict(resumed)) == json.dumps(asdict(whole))
    assert 0 < rest.answers < agent.answers / 2


def hit_below(observation, mask, limit):
    return int(observation[:23].argmax() < limit)


@pytest.mark.parametrize(
    "matches",
    [
        [{"agent": partial(hit_below, limit=limit)} for limit in (3, 12)],
        [{"agent": lambda x, mask: hit_below(x, mask, 3)}, {"agent": lambda x, mask: 0}],
        [
            {
                "agent": Flaky(),
                "wrapper": partial(gymnasium.wrappers.TimeLimit, max_episode_steps=n),
            }
            for n in (1, 20)
        ],
    ],
)
def test_players_without_names_and_wrappers_are_told_apart(tmp_path, matches):
    terms = {"env_id": TEN, "episodes": 2, "exact": False, "checkpoint": tmp_path}
    assert card_agents.evaluate(**matches[0], **terms) == card_agents.evaluate(
        **matches[0], **terms
    )
    with pytest.raises(ValueError, match="another match"):
        card_agents.evaluate(**matches[1], **terms)


def test_a_generator_that_no_reset_seeds_gets_a_note(tmp_path, caplog):
    agent = Flaky()
    agent.rng = np.random.default_rng(7)
    card_agents.evaluate(agent, TEN, episodes=1, exact=False, checkpoint=tmp_path)
    assert "will not repeat the games" in caplog.text
