import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT


def test_stable_baselines3(gain_of):
    assert gain_of("sb3_ppo.py") > 0.15


def test_maskable_ppo(gain_of):
    assert gain_of("sb3_maskable_ppo.py") > 0.2


@pytest.mark.parametrize(("mode", "envs"), [("vector_entry_point", 64), ("sync", 32), ("async", 4)])
def test_single_file_ppo(gain_of, mode, envs):
    assert gain_of("single_file_ppo.py", "--mode", mode, "--envs", str(envs)) > 0.2


def test_ppo_on_a_device(gain_of):
    assert gain_of("device_ppo.py") > 0.4


@pytest.mark.parametrize("kind", ["gymnasium", "pettingzoo"])
def test_torchrl(gain_of, kind):
    pytest.importorskip("torchrl")
    assert gain_of("torchrl_policy_gradient.py", kind) > 0.15


def test_tree_search(gain_of):
    assert gain_of("tree_search.py") > 0.3


def test_deep_monte_carlo(gain_of):
    assert gain_of("deep_monte_carlo.py") > 1


def test_a_transformer_in_our_trainer(gain_of):
    assert gain_of("dou_dizhu_transformer.py", "--steps", "200000") > 0.1


def test_tabular_q_learning(gain_of):
    assert gain_of("tabular_q_learning.py") > 0.55


def test_tianshou(gain_of):
    pytest.importorskip("tianshou")
    assert gain_of("tianshou_dqn.py") > 0.2


def test_the_zoo(gain_of):
    pytest.importorskip("rl_zoo3")
    assert gain_of("zoo_ppo.py") > 0.4


def test_minari(gain_of, monkeypatch, tmp_path):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert gain_of("minari_dataset.py") > 0.3


def test_optuna(gain_of):
    pytest.importorskip("optuna")
    assert gain_of("optuna_sweep.py") > 0.4


def test_open_spiels_cfr(gain_of, monkeypatch, tmp_path):
    pytest.importorskip("pyspiel")
    source = shutil.copytree(ROOT / "examples" / "leduc", tmp_path / "source")
    install = sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site"
    subprocess.run([*install, source], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert gain_of("open_spiel_cfr.py") > 0.4


def test_the_network_for_spider(tmp_path):
    command = [sys.executable, ROOT / "examples" / "spider_network.py", "--steps", "200000"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"wins ([\d.]+)% \(", done.stdout)[1]) > 60  # `random` wins 4%


def test_the_table_of_baselines(tmp_path):
    ids = ["--ids", "SpiderColumns1Suit-v0", "TenAndHalf-v0"]
    command = [sys.executable, ROOT / "benchmarks" / "baselines.py", "--models", tmp_path, *ids]
    command += ["--minutes", "0.02", "--seeds", "0", "1", "--episodes", "50"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    spider, ten = (line.split(" | ") for line in done.stdout.splitlines()[2:])
    wins = [float(cell.partition("%")[0]) for cell in spider[2:]]
    assert wins[0] < wins[1] < wins[3]
    assert (ten[3], ten[5]) == ("-0.0350", "+0.1098 |")
    assert len([*tmp_path.glob("*.zip")]) == 4


def test_the_notebook_ends_in_a_table_and_a_figure(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "examples" / "report.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    table, figure = (cell.outputs[-1].data for cell in notebook.cells[-2:])
    rewards = re.search(r"reward</td><td>(.{9})</td><td>(.{9})<br>", table["text/html"]).groups()
    assert min(map(float, rewards)) > 0.09
    assert "image/png" in figure
