"""The installed package does its main job away from the checkout, and writes nothing in itself."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

SOURCES = ("card_envs", "agents", "build_backend.py", "pyproject.toml", "README.md", "LICENSE")


def run(*command, **arguments):
    return subprocess.check_output(list(map(str, command)), text=True, **arguments)


def copy_of_sources(folder):
    folder.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    run("git", "init", "-q", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-qm.", cwd=source)
    return f"git+{source.as_uri()}"


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts or path.suffix != ".pyc"}


@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_read_only_install_trains_and_evaluates(tmp_path, package):
    source, site = copy_of_sources(tmp_path / "source"), tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package(source))
    assert files_in(site / "card_envs") == files_in(source / "card_envs")
    assert files_in(site / "card_agents") == files_in(source / "agents")
    assert not (site / "agents").exists()
    installed = files_in(site)
    for path in (*site.rglob("*"), site):
        path.chmod(path.stat().st_mode & ~0o222)
    variables = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    there = {"cwd": tmp_path, "env": os.environ | variables}
    where = run(sys.executable, "-c", "import card_agents; print(card_agents.__file__)", **there)
    assert where.startswith(str(site))
    command = site / "bin" / "card-envs"
    run(command, "train", "--steps", 49_000, "--out", "run", **there)
    results = run(
        command, "evaluate", "TenAndHalf-v0", "--agent", "run", "trained", "--json", **there
    )
    short, shipped = (result["exact"]["expected_reward"] for result in json.loads(results))
    assert 0.08 < short < shipped and shipped > 0.105
    assert files_in(site) == installed


def test_an_editable_install_in_a_chinese_folder_is_found_in_any_locale(tmp_path):
    source, site = copy_of_sources(tmp_path / "纸牌 é"), tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, "-e", source)
    code = "import site, sys; site.addsitedir(sys.argv[1]); print(sys.path[-1])"
    # As on Windows, file names may have any letter, and the locale's encoding is another.
    variables = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "1"}
    added = run(sys.executable, "-S", "-c", code, site, env=variables, encoding="utf-8")
    assert (source / "agents").samefile(f"{added.strip()}/card_agents")


def with_example(package, most_lines, tmp_path):
    """Install and check an example's game. Returns what runs `card-envs` beside it."""
    source = shutil.copytree(ROOT / "examples" / package, tmp_path / "source")
    lines = [
        path.read_text().count("\n") for path in (*source.rglob("*.py"), *source.glob("*.toml"))
    ]
    assert sum(lines) <= most_lines
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", source)
    variables = {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    there = {"cwd": tmp_path, "env": os.environ | variables}

    def command(arguments, typed=""):
        program = sys.executable, "-m", "card_agents.cli"
        with (tmp_path / "stderr").open("w") as stderr:
            return run(*program, *arguments.split(), input=typed, stderr=stderr, **there)

    env_id = package.title().replace("_", "") + "-v0"
    code = f"import {package}, card_envs; card_envs.check_game({env_id!r})"
    run(sys.executable, "-c", code, **there)
    return command


def test_a_game_in_another_package_gets_every_command(tmp_path):
    command, notices = with_example("kuhn_poker", 200, tmp_path), tmp_path / "stderr"
    assert "KuhnPoker-v0" in command("list")
    command("train KuhnPoker-v0 --steps 60000 --out run")
    assert "compiling" in notices.read_text()
    results = command(
        "evaluate KuhnPoker-v0 --agent random run --episodes 100000 --json --workers 2"
    )
    assert "compiling" not in notices.read_text()
    random, trained = (result["mean_reward"] for result in json.loads(results))
    # The best answer to random play earns a half.
    assert (random, trained) == pytest.approx((1 / 8, 1 / 2), abs=0.02)
    played = command("play KuhnPoker-v0 --deck KS,JS,QS --save game.json --lang en", "Bet\nn\n")
    assert "Seat 1: ##" in played and "You win!" in played
    assert "Won by Seat 0 after 2 moves" in command("replay game.json --lang en")
    assert "Won by" in command("watch KuhnPoker-v0 --agent run --lang en")


def test_euchre_gets_every_command(tmp_path):
    command = with_example("euchre", 350, tmp_path)
    assert "Euchre-v0" in command("list")
    assert "Upcard" in command("deal Euchre-v0 --seed 1")
    command("train Euchre-v0 --algo selfplay --steps 400000 --set opponents=[self,past] --out run")
    command("train Euchre-v0 --steps 4096 --out masked")
    command("plot run --out curve.png")
    assert (tmp_path / "curve.png").stat().st_size > 1000
    standings = json.loads(command("tournament Euchre-v0 --agent run masked random --json"))
    assert standings["reward_table"]["run"]["random"]["interval"][0] > 0.5
    results = command("evaluate Euchre-v0 --agent run --option seat=None --save games --json")
    assert json.loads(results)[0]["games"] == len([*tmp_path.glob("games/*")]) == 200
    assert "points" in command("play Euchre-v0 --opponent run --lang en", "auto\nn\n")
    assert "Won by" in command("watch Euchre-v0 --agent run --save game.json --lang en")
    assert "Won by" in command("replay game.json --lang en")
    assert "estimates by ismcts" in command("analyse game.json --lang en")
    command("replay game.json --gif game.gif")
    assert (tmp_path / "game.gif").stat().st_size > 1000


def test_a_callers_mypy_sees_the_types(tmp_path):
    code = "import card_agents, card_envs; reveal_type(card_agents.evaluate('a', 'b').win_rate)"
    assert 'float"' in run(sys.executable, "-m", "mypy", "-c", code, cwd=tmp_path)
