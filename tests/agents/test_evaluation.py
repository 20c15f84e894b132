import json
from dataclasses import asdict
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors
from sb3_contrib import MaskablePPO

import card_agents
from card_agents.cli import main
from tests.support import IDS, first_legal


@pytest.mark.parametrize("env_id", [each for each in IDS if "DouDizhu" not in each])
def test_the_figures_are_those_of_a_plain_loop(env_id):
    env, rewards, wins, cut_offs, steps = gymnasium.make(env_id), [], 0, 0, 0
    for seed in range(30, 34):
        (observation, info), over, cut_off = env.reset(seed=seed), False, False
        rewards.append(0)
        while not (over or cut_off):
            action = first_legal(observation, info["action_mask"])
            observation, reward, over, cut_off, info = env.step(action)
            rewards[-1] += reward
            steps += 1
        wins, cut_offs = wins + info["is_success"], cut_offs + (not over)
    result = card_agents.evaluate(first_legal, env_id, episodes=4, seed=30)
    assert (result.mean_reward, result.wins, result.unfinished) == (
        np.mean(rewards),
        wins,
        cut_offs,
    )
    assert result.figures["moves"].mean == steps / 4


def test_dou_dizhu_plays_each_deal_from_every_side():
    plain = card_agents.evaluate("rule", "DouDizhuNoBidding-v0", episodes=50)
    # A player against itself wins each deal from exactly one side.
    assert (plain.games, plain.wins, plain.losses) == (100, 50, 50)
    rates = [plain.figures[f"{side}_win_rate"].mean for side in ("landlord", "peasant")]
    assert sum(rates) == pytest.approx(1)
    bidding = card_agents.evaluate("rule", "DouDizhu-v0", episodes=50)
    assert (bidding.games, bidding.figures["score"].mean) == (150, 0)


def test_any_number_of_workers_gives_one_result():
    agent = card_agents.make("random", "JackFishingChoice-v0")
    agent.slow = True
    one, two = (
        card_agents.evaluate(agent, "JackFishingChoice-v0", episodes=14, workers=workers)
        for workers in (1, 2)
    )
    assert one == two


def test_an_sb3_model_is_given_the_masks():
    model = MaskablePPO("MlpPolicy", card_agents.make_vec_env("DouDizhu-v0", 2), n_steps=32)
    assert card_agents.evaluate(model, "DouDizhu-v0", episodes=5).illegal == 0
    with pytest.raises(ValueError, match="made for another env"):
        card_agents.evaluate(model, "TenAndHalf-v0")


def test_illegal_actions_are_counted_as_losses():
    result = card_agents.evaluate(lambda observation, mask: 2, "JackFishing-v0", episodes=5)
    assert (result.illegal, result.losses, result.mean_reward) == (5, 5, -1)


def test_the_command_prints_the_functions_figures(cli, tmp_path):
    env_id, names = "JackFishingChoice-v0", ("greedy", "random")
    arguments = ["--episodes", 9, "--seed", 3, "--option", "deal=halves", "--json"]
    status, out, _ = cli("evaluate", env_id, "--agent", *names, *arguments)
    results = [
        card_agents.evaluate(name, env_id, episodes=9, seed=3, env_options={"deal": "halves"})
        for name in names
    ]
    printed = json.loads(out)
    assert [each.pop("difference") is None for each in printed] == [True, False]
    assert (status, printed) == (0, json.loads(json.dumps(list(map(asdict, results)))))
    _, out, _ = cli("evaluate", "TenAndHalf-v0", "--agent", "dealer", "--chart", "chart.png")
    assert "-0.034992" in out
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_list_shows_every_id(cli):
    status, out, _ = cli("list")
    assert status == 0
    assert [line for line in out.splitlines() if line.endswith("-v0")][: len(IDS)] == IDS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Poker-v0", "unknown id 'Poker-v0'; the choices are 'TenAndHalf-v0'"),
        ("TenAndHalf-v0 --agent [bold]x\x1b[2J", r"unknown agent '[bold]x\x1b[2J'"),
        ("TenAndHalf-v0 --opponent nobody", "unknown agent 'nobody'"),
        ("TenAndHalf-v0 --option seat=2", "seat cannot be 2; the choices are 0, 1, None"),
        ("TenAndHalf-v0 --option seat", "--option takes KEY=VALUE"),
        ("TenAndHalf-v0 --option suits=1", "unknown option 'suits'"),
        ("TenAndHalf-v0 --option opponent=none", "needs an opponent"),
        ("TenAndHalf-v0 --option seat=1 --agent trained", "trained for seat 0 alone"),
        ("TenAndHalf-v0 --episodes 0", "episodes must be a whole number"),
        ("TenAndHalf-v0 --seed -1", "seed must be a whole number"),
        ("TenAndHalf-v0 --set nodes=5", "unknown setting 'nodes'"),
        ("SpiderSolitaire-v0 --agent random --opponent random", "unknown option 'opponent'"),
        ("JackFishing-v0 --chart x.png", "only TenAndHalf-v0"),
    ],
)
def test_bad_input_gets_a_message(cli, arguments, message):
    status, out, err = cli("evaluate", *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_flags_as_people_type_them(cli):
    _, out, _ = cli(
        "evaluate", "JackFishing-v0", "--agent=greedy", "top", "--episodes=2e1", "--json"
    )
    assert [(each["agent"], each["games"]) for each in json.loads(out)] == [
        ("greedy", 20),
        ("top", 20),
    ]
    assert cli("evaluate", "JackFishing-v0", "--episodes", "2.55e1")[0] == 2


def test_a_chart_never_replaces_a_file(cli, tmp_path):
    (tmp_path / "mine.png").write_text("mine")
    for name, message in [("mine.png", "already exists"), ("mine", "exists"), ("a.doc", "'svg'")]:
        status, _, err = cli("evaluate", "TenAndHalf-v0", "--agent", "dealer", "--chart", name)
        assert (status, message in err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("command", ["evaluate", "watch"])
def test_damaged_shipped_weights_are_reported(cli, monkeypatch, command):
    def open_damaged(path, framework, safe_open=safetensors.safe_open):
        data = bytearray(Path(path).read_bytes())
        data[-4] ^= 1
        Path("damaged").write_bytes(data)
        return safe_open("damaged", framework)

    monkeypatch.setattr(safetensors, "safe_open", open_damaged)
    status, _, err = cli(command, "JackFishingChoice-v0")
    assert status == 2
    assert "card-envs is damaged" in err and "weights.safetensors does not match" in err


def test_a_bug_of_ours_is_not_shown_as_bad_input(monkeypatch):
    monkeypatch.setattr("card_agents.evaluation.figures.estimate", lambda *arguments: int("bug"))
    with pytest.raises(ValueError, match="invalid literal"):
        main(["evaluate", "JackFishing-v0", "--agent", "top", "--episodes", "2"])


@pytest.mark.parametrize(
    "command", ["train", "evaluate", "tournament", "play", "watch", "replay", "deal"]
)
def test_every_command_has_help(cli, command):
    status, out, _ = cli(command, "--help")
    assert (status, f"Usage: card-envs {command}" in out) == (0, True)
