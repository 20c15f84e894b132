import gc
import os
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
SLOW_SUITES = ("contract", "turns", "learning", "install", "gpu", "libraries")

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
    is_asked = "libraries" in _named_folders(config) or config.option.markexpr == "libraries"
    return 0 if is_asked else min(os.cpu_count(), 4)


def _folder_of(path):
    return path.relative_to(TESTS).parts[0] if TESTS in path.parents else None


def _named_folders(config):
    here = config.invocation_params.dir
    return {_folder_of(Path(os.path.abspath(here / each.split("::")[0]))) for each in config.args}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A slow suite runs if a path names it, or if `-m` selects it."""
    named, kept, left_out = _named_folders(config), [], []
    for item in items:
        if is_slow := (folder := _folder_of(item.path)) in SLOW_SUITES:
            item.add_marker(folder)
        is_asked = folder in named or config.option.markexpr
        (left_out if is_slow and not is_asked else kept).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=left_out)
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = [item.nodeid for item in left_out]


def pytest_testnodedown(node):
    """xdist does not pass on what its workers deselect. Each deselects the same."""
    if left_out := getattr(node, "workeroutput", {}).get("left_out"):
        node.config.pluginmanager.get_plugin("terminalreporter").stats["deselected"] = left_out


def pytest_terminal_summary(terminalreporter, config):
    is_plain = not config.option.markexpr and _named_folders(config) == {None}
    if is_plain and terminalreporter.stats.get("deselected"):
        terminalreporter.line(f"Left out: {', '.join(SLOW_SUITES)}. Run each by `pytest -m NAME`.")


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


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing a run's curve takes longer than a tiny run does."""
    monkeypatch.setattr("card_agents.training.run.picture_of", lambda figure, **signed: b"")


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


@pytest.fixture
def register():
    """Gives a game an id for one test."""
    import gymnasium

    import card_envs

    ids = []

    def run(game, env_id=None, **arguments):
        ids.append(env_id or f"Game{len(ids)}-v0")
        card_envs.register(ids[-1], game, **arguments)
        return ids[-1]

    yield run
    for each in ids:
        del card_envs.registry.ENTRIES[each], gymnasium.registry[each]
