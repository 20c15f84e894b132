import gc
import os

import pytest

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
# Numba makes countless objects, and with torch loaded each collection is slow.
gc.set_threshold(100_000, 20, 20)
if "PYTEST_XDIST_WORKER" in os.environ:
    # Threads that wait for each other are many times slower while the other workers hold the cores.
    for variable in ("CARD_ENVS_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


def pytest_xdist_auto_num_workers(config):
    """The other libraries' tests use every core themselves."""
    return 0 if any("libraries" in each for each in config.args) else min(os.cpu_count(), 4)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `card-envs` in an empty folder. Returns the exit status, stdout and stderr."""
    from card_agents.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        return leaving.value.code, *capsys.readouterr()

    return run


def _example(monkeypatch, package, env_id, game):
    """An example's id, registered as if its package were installed."""
    import gymnasium

    import card_envs
    from tests.support import ROOT

    monkeypatch.syspath_prepend(ROOT / "examples" / package)
    card_envs.register(env_id, f"{package}.game:{game}")
    yield env_id
    del card_envs.registry.ENTRIES[env_id], gymnasium.registry[env_id]


@pytest.fixture
def kuhn_poker(monkeypatch):
    yield from _example(monkeypatch, "kuhn_poker", "KuhnPoker-v0", "KuhnPoker")


@pytest.fixture
def leduc(monkeypatch):
    yield from _example(monkeypatch, "leduc", "Leduc-v0", "Leduc")


@pytest.fixture
def euchre(monkeypatch):
    yield from _example(monkeypatch, "euchre", "Euchre-v0", "Euchre")
