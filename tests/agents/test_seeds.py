"""A folder of seeds goes on from whatever state a stop has left it in."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from card_agents.cli import main
from card_agents.cli.one_run import resuming_command
from card_agents.training.recipe import make_recipe
from tests.support import JACK, TINY, run_of

COMMAND = ["train", JACK, "--steps=1", *TINY, "--seeds", "0", "1"]
UPDATE = 32 * 32


@pytest.fixture(scope="module", autouse=True)
def in_this_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARD_ENVS_THREADS", "1")
        patch.setattr("card_agents.training.run.picture_of", lambda figure, **signed: b"")
        yield


@pytest.fixture(scope="module")
def finished_seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "seeds"
    with pytest.raises(SystemExit, match="0"):
        main([*COMMAND, "--out", str(folder)])
    return folder


@pytest.fixture
def seeds(finished_seeds, tmp_path):
    return shutil.copytree(finished_seeds, tmp_path / "seeds")


def edit(run, **changes):
    (run / "run.json").write_text(json.dumps(run_of(run) | changes))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"steps": UPDATE + 1}, {}),
        ({}, {"steps": UPDATE + 1, "format": 1}),
        ({"steps": UPDATE + 1}, {"steps": None, "minutes": 1e-6, "seconds": 1}),
        ({"steps": UPDATE + 1, "exact": False}, {"steps": UPDATE + 1}),
    ],
)
def test_seeds_that_were_changed_in_part_resume_together(cli, seeds, first, second):
    edit(seeds / "seed-0", **first)
    edit(seeds / "seed-1", **second)
    assert cli("train", "--resume", seeds)[0] == 0
    assert [run_of(run)["steps_done"] for run in seeds.glob("seed-*")] == [2 * UPDATE] * 2
    assert json.loads((seeds / "summary.json").read_text())["seeds"] == [0, 1]


def test_runs_with_other_settings_get_no_mean(cli, seeds):
    edit(seeds / "seed-1", settings=run_of(seeds / "seed-1")["settings"] | {"gamma": 0.5})
    status, _, err = cli("train", "--resume", seeds)
    assert (status, "differ in more than their seeds" in err) == (2, True)


def test_the_same_command_goes_on_after_a_kill_before_the_first_recipe(cli, tmp_path):
    (tmp_path / "seeds/seed-0").mkdir(parents=True)
    (tmp_path / "seeds/.running").touch()
    assert cli(*COMMAND, "--out=seeds")[0] == 0
    assert sorted(each.name for each in (tmp_path / "seeds").iterdir()) == [
        *("seed-0", "seed-1", "summary.json")
    ]


def test_a_seed_that_fails_lets_the_others_go_on(cli, seeds):
    (seeds / "seed-0/checkpoint.safetensors").unlink()
    status, _, err = cli("train", "--resume", seeds, "--steps", UPDATE + 1)
    assert (status, "seed-0 failed" in err) == (2, True)
    assert run_of(seeds / "seed-1")["steps_done"] == 2 * UPDATE
    assert not (seeds / "summary.json").exists()


def test_the_printed_command_has_only_quotes_that_cmd_exe_strips():
    recipe = make_recipe(JACK, {}, changes={"opponents": ["self", "my bots.py:bot"]})
    command = resuming_command(Path("my runs"), recipe)
    assert command == 'card-envs train --resume "my runs" "--set=opponents=[self,my bots.py:bot]"'


@pytest.mark.skipif(sys.platform == "win32", reason="asks a POSIX shell")
@pytest.mark.parametrize("folder", ["a b", "it's", 'a "b"', "$HOME", "`ls`", "a\\", "牌"])
def test_a_posix_shell_reads_the_printed_folder_back(folder):
    command = resuming_command(Path(folder), make_recipe(JACK, {}))
    echo = command.replace("card-envs train --resume", "printf %s")
    assert subprocess.check_output(["sh", "-c", echo], encoding="utf-8") == folder
