import io

import pytest
import typer


@pytest.fixture(autouse=True)
def app_dir(tmp_path, monkeypatch):
    """Where unfinished games go, in place of the user's own folder."""
    monkeypatch.setattr(typer, "get_app_dir", lambda name: str(tmp_path / "app"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return tmp_path / "app"


@pytest.fixture
def play(cli, monkeypatch):
    """Runs `card-envs play` with these lines piped in, and returns what it printed."""

    def run(arguments, *lines):
        typed = b"".join(
            (line if isinstance(line, bytes) else line.encode()) + b"\n" for line in lines
        )
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        status, out, err = cli("play", *arguments)
        assert (status, err) == (0, "")
        return out

    return run
