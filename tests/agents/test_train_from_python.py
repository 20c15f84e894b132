"""`card_agents.train`, a user's own network, and the settings under Stable-Baselines3's names."""

import csv
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from torch.distributions import Categorical

import card_agents
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from tests.support import JACK, run_of

TEN = "TenAndHalf-v0"
SMALL = {"n_envs": 32, "n_steps": 4, "batch_size": 64, "curve_episodes": 20, "final_episodes": 30}
NET = """
from pathlib import Path
from torch import nn

Path("imported").touch()

class Net(nn.Module):
    def __init__(self, size, actions):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(size, 8), nn.BatchNorm1d(8), nn.Dropout(0.1))
        self.scores = nn.Linear(8, actions)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(2))

    def forward(self, observations):
        return self.scores(self.hidden(observations))

def other(size, actions):
    return nn.Linear(size, actions)
"""


@pytest.fixture(autouse=True)
def quick(cli, no_pictures, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("net.py").write_text(NET)


def train(env_id=TEN, **arguments):
    return card_agents.train(
        env_id, **{"steps": 512, "settings": SMALL, "exact": False} | arguments
    )


def test_the_function_and_the_command_make_the_same_run(cli):
    points, threads = [], torch.get_num_threads()
    result = train(seed=3, callback=points.append, settings=SMALL | {"layers": (np.int64(8),)})
    flags = [f"--set={name}={value}" for name, value in (SMALL | {"layers": [8]}).items()]
    assert cli("train", "--steps=512", "--seed=3", "--no-exact", "--out=run", *flags)[0] == 0
    for name in ("weights.safetensors", "evaluation.json"):
        assert (result.folder / name).read_bytes() == Path("run", name).read_bytes()
    rows = csv.DictReader(Path(result.folder, "curve.csv").read_text().splitlines())
    assert points == [{name: float(value) for name, value in row.items()} for row in rows]
    again = card_agents.evaluate(result.agent, TEN, episodes=30, exact=False)
    assert (result.finished, result.evaluation.mean_reward) == (True, again.mean_reward)
    assert result.evaluation.exact is None and torch.get_num_threads() == threads


def test_a_sweep_can_give_the_length_as_a_numpy_number():
    assert run_of(train(steps=np.int64(128), out="run").folder)["steps"] == 128


@pytest.mark.parametrize("raises", [False, True])
def test_a_run_that_its_callback_ends_can_be_resumed(raises):
    def callback(point):
        if raises and point["steps"] >= 256:
            raise TimeoutError
        return np.int64(point["steps"]) < 256

    if raises:
        with pytest.raises(TimeoutError):
            train(out="run", callback=callback)
    else:
        stopped = train(out="run", callback=callback)
        assert (stopped.finished, stopped.evaluation.games) == (False, 30)
    assert run_of(Path("run"))["steps_done"] == 256 and not Path("run/evaluation.json").exists()
    points = []
    assert card_agents.train(TEN, resume="run", callback=points.append).finished
    assert [point["steps"] for point in points] == [384, 512]
    assert card_agents.train(resume="run").evaluation.games == 30
    with pytest.raises(ValueError, match="keeps its --set gamma"):
        card_agents.train(resume="run", settings={"gamma": 0.5})


@pytest.mark.parametrize(
    ("env_id", "algo", "more"),
    [
        (TEN, "ppo", {}),
        (JACK, "ppo", {}),
        (TEN, "imitate", {}),
        (TEN, "selfplay", {"opponents": ["self", "past"]}),
    ],
)
def test_an_own_network_learns_plays_and_resumes(env_id, algo, more, monkeypatch):
    monkeypatch.setattr("card_agents.players.policy._ROUNDING", 0)  # as a bare module plays
    network = card_agents.players.catalog.load_network("net.py:Net")
    first = train(env_id, algo=algo, network=network, out="run", settings=SMALL | more)
    assert run_of(first.folder)["network"] == f"{Path('net.py').resolve()}:Net"
    longer = card_agents.train(resume="run", steps=1024, network="net.py:Net")
    assert (first.agent.weights["0.scores.bias"] != longer.agent.weights["0.scores.bias"]).all()

    plain = torch.nn.Sequential(
        network(
            *gymnasium.make(env_id).observation_space.shape,
            len(longer.agent.weights["0.scores.bias"]),
        )
    )
    plain.load_state_dict({name: torch.tensor(each) for name, each in longer.agent.weights.items()})
    # Jack Fishing's long games meet ties that the size of a batch decides.
    is_alike = env_id == TEN and algo != "selfplay"  # and self-play's agent samples
    agents = [card_agents.make("run", env_id, network=network), "run", *[plain] * is_alike]
    results = [
        card_agents.evaluate(a, env_id, episodes=30, exact=False, trust=True) for a in agents
    ]
    assert [each.figures for each in results] == [longer.evaluation.figures] * len(results)
    assert longer.agent.deterministic is (algo != "selfplay")
    if algo != "imitate":
        gymnasium.make(env_id, seat=1, opponent="run", trust=True).reset(seed=0)


def test_a_folder_never_imports_its_network_unasked(cli):
    flags = [f"--set={name}={value}" for name, value in SMALL.items()]
    assert (
        cli("train", JACK, "--algo=ppo", "--steps=1", "--network=net.py:Net", "--out=run", *flags)[
            0
        ]
        == 0
    )
    Path("imported").unlink()
    Path("net.py").write_text(f"{NET}\n")  # or it would count as loaded already
    evaluate = ["evaluate", JACK, "--agent=run", "--episodes=2"]
    for command in (evaluate, ["train", "--resume=run"], ["watch", JACK, "--opponent=run"]):
        status, _, err = cli(*command)
        assert (status, "needs the code of its network" in err) == (2, True)
    assert cli("plot", "run", "--out=chart.png")[0] == 0 and not Path("imported").exists()
    assert cli(*evaluate, "--trust")[:2] == (0, cli(*evaluate, "--set=network=net.py:Net")[1])
    assert cli("train", "--resume=run", "--steps=200", "--trust")[0] == 0
    assert "not those of this network" in cli(*evaluate, "--set=network=net.py:other")[2]


def giving(change):
    def make(size, actions):
        module = torch.nn.Linear(size, actions)
        module.register_forward_hook(lambda module, inputs, logits: change(logits))
        return module

    return make


def test_a_stored_run_whose_network_gives_probabilities_still_plays_and_resumes():
    first = train(out="run", network=giving(lambda x: x))
    network = giving(lambda x: x.softmax(1))
    agent = card_agents.make("run", TEN, network=network)
    assert card_agents.evaluate(agent, TEN, episodes=30, exact=False).wins == first.evaluation.wins
    assert card_agents.train(resume="run", steps=640, network=network).finished


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": lambda size, n: torch.nn.Linear(size, n + 1)}, r"\(3, 2\), but gave \(3, 3\)"),
        ({"network": lambda size, n: torch.nn.Linear(size + 1, n)}, "but raised"),
        ({"network": lambda size, n: torch.nn.Bilinear(size, n, 1)}, r"module\(observations\)"),
        ({"network": lambda size: None}, r"\(observation_size, actions\), which .* is not"),
        ({"network": giving(lambda x: Categorical(logits=x))}, "Categorical; return the logits"),
        ({"network": giving(lambda x: (x, x[:, 0])), "algo": "imitate"}, "tuple; return the log"),
        ({"network": giving(lambda x: x.softmax(1)), "algo": "selfplay"}, "probabilities; return"),
        ({"network": lambda size, n: None}, "must give a torch module"),
        ({"network": torch.nn.Linear(59, 2)}, "not its result"),
        ({"network": "net.py"}, "named as FILE.py:NAME"),
        ({"network": "net.py:Net", "algo": "dqn", "settings": {}}, "can be trained by ppo"),
        ({"env_options": {"opponent": print}}, "give an agent by its name"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(out="run", **arguments)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("ppo", {"n_envs": 4, "batch_size": 8, "vf_coef": 0.25, "max_grad_norm": 2.0}),
        ("a2c", {"n_envs": 4, "vf_coef": 0.25, "max_grad_norm": 2.0}),
        ("dqn", {"n_envs": 4, "gradient_steps": 2, "learning_starts": 50, "max_grad_norm": 2.0}),
        ("qrdqn", {"n_envs": 4, "gradient_steps": -1, "batch_size": 4, "max_grad_norm": 2.0}),
    ],
)
def test_sb3s_settings_reach_its_model(algo, settings):
    frequency = {"train_freq": 5} if "dqn" in algo else {}
    trainer = Run(make_recipe(TEN, {}, algo, changes=settings | frequency), []).trainer
    assert {name: getattr(trainer.model, name) for name in settings} == settings
    assert trainer.advance(0.0) == trainer.model.num_timesteps
    assert not frequency or trainer.model.train_freq.frequency == 5
