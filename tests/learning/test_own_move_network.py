"""A run of a user's network that scores moves, through the commands."""

from pathlib import Path

import pytest

from tests.agents import move_networks
from tests.support import JACK, run_of

SMALL = ["--steps=1", "--set=envs=16", "--set=curve_episodes=1", "--set=final_episodes=4"]


@pytest.mark.parametrize(("env_id", "features"), [("DouDizhu-v0", "engineered"), (JACK, "raw")])
def test_every_command_takes_it(cli, no_pictures, env_id, features):
    own = f"--network={move_networks.__file__}:Reader", f"--set=features={features}"
    first, second = "runs/seed-0", "runs/seed-1"
    agent = env_id, f"--agent={first}"
    for command in (
        ("train", env_id, *own, *SMALL, "--seeds", 0, 1, "--out=runs"),
        ("train", "--resume=runs", "--steps=600"),
        ("train", env_id, *SMALL, f"--set=opponents=[{first}]", f"--option=opponent={second}"),
        ("train", env_id, *SMALL, "--algo=imitate", f"--teacher={first}"),
        ("evaluate", *agent, f"--opponent={second}", "--episodes=4"),
        ("tournament", *agent, "--agent=random", "--episodes=4"),
        ("exploitability", *agent, "--minutes=0.001", "--episodes=2"),
        ("watch", *agent, "--pace=0", "--seed=0"),
    ):
        status, _, errors = cli(*command, "--trust")
        assert status == 0, (command, errors)
    assert run_of(Path(second))["steps_done"] >= 600
