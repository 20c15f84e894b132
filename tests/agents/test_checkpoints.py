"""No finished game is lost: checkpoints, and the files of an evaluation that fails."""

import csv
import errno
import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch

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
    terms = {"env_id": NO_BIDDING, "episodes": 60}
    whole = card_agents.evaluate(agent := kind(batched), **terms)
    with pytest.raises(KeyboardInterrupt):
        card_agents.evaluate(kind(batched, agent.answers), checkpoint=tmp_path, **terms)
    resumed = card_agents.evaluate(rest := kind(batched), checkpoint=tmp_path, **terms)
    assert resumed == whole and str(frozen(resumed.per_deal)) == str(frozen(whole.per_deal))
    # A batch that shares random numbers is played again whole.
    assert rest.answers < agent.answers / 5 or (batched and kind is FlakyByChance)


@pytest.mark.parametrize("agent", [Flaky(), FlakyByChance(True), "random", "trained"])
def test_more_episodes_extend_a_checkpoint_and_fewer_read_a_part(tmp_path, agent):
    for episodes in (5, 30, 12, 30):
        terms = {"env_id": TEN, "episodes": episodes, "exact": False}
        whole = card_agents.evaluate(agent, **terms)
        assert card_agents.evaluate(agent, checkpoint=tmp_path, **terms) == whole


def test_a_longer_checkpoint_plays_only_its_new_deals_and_a_tenth(tmp_path):
    terms = {"env_id": TEN, "exact": False, "checkpoint": tmp_path}
    card_agents.evaluate(Flaky(), episodes=200, **terms)
    card_agents.evaluate(agent := Flaky(), episodes=250, **terms)
    assert 60 < agent.answers <= 20 + 50  # it stands at once, if the deal has not ended the game


def test_only_a_few_batches_that_share_random_numbers_are_played_again(tmp_path):
    terms = {"env_id": TEN, "episodes": 8 * 2048, "exact": False, "checkpoint": tmp_path}
    whole = card_agents.evaluate(first := FlakyByChance(True), **terms)
    assert card_agents.evaluate(again := FlakyByChance(True), **terms) == whole
    assert first.answers / 10 < again.answers < first.answers / 3


def test_an_agent_may_change_while_its_weights_are_walked(tmp_path):
    class Entry:
        def __reduce__(self):
            if agent.answers:  # as a game in another thread would
                agent.cache[len(agent.cache)] = None
            return tuple, ()

    agent = Flaky()
    agent.cache = {0: Entry(), 1: None}
    result = card_agents.evaluate(agent, TEN, episodes=5, exact=False, checkpoint=tmp_path)
    assert result.games == 5 and len(agent.cache) > 2


def test_compare_and_tournament_resume_too(tmp_path):
    for number, run in enumerate(
        [
            lambda agent, **terms: card_agents.compare("rule", agent, NO_BIDDING, **terms),
            lambda agent, **terms: card_agents.tournament(["rule", agent], NO_BIDDING, **terms),
        ]
    ):
        terms = {"episodes": 30, "checkpoint": tmp_path / str(number)}
        whole = run(agent := Flaky(), episodes=30)
        with pytest.raises(KeyboardInterrupt):
            run(Flaky(fails_at=agent.answers), **terms)
        assert run(rest := Flaky(), **terms) == whole and rest.answers < agent.answers / 3


def test_a_tournament_holds_no_file_open_for_each_pair(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with open(__file__) as file:
        resource.setrlimit(resource.RLIMIT_NOFILE, (file.fileno() + 30, limits[1]))
    try:
        agents = {f"below {n}": partial(hit_below, limit=n) for n in range(12)}
        standings = card_agents.tournament(agents, TEN, episodes=1, checkpoint=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(standings.ratings) == 12 and len([*tmp_path.glob("games-*")]) == 66


def test_the_exact_figures_are_those_of_the_agent_as_it_is_now(tmp_path):
    class Rare(Flaky):
        def act(self, observation, action_mask):
            return (observation[:, :23].argmax(axis=1) == self.fails_at).astype(int)

    terms = {"env_id": TEN, "episodes": 1, "checkpoint": tmp_path}
    first, second = (card_agents.evaluate(Rare(True, total), **terms) for total in (99, 20))
    assert second.exact.expected_reward < first.exact.expected_reward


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
    kept = [json.loads(each) for each in Path("kept/games-0.jsonl").read_text().splitlines()]
    assert [deal for line in kept for deal in line["deals"]] == [*range(20)]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_sigterm_keeps_what_ctrl_c_keeps(cli, whole):
    Path("fault").write_text("os.kill(os.getpid(), 15)")
    command = [*COMMAND, "--per-deal", "games.csv", "--transcripts", "chats.jsonl"]
    assert subprocess.run([sys.executable, "-m", "card_agents.cli", *command]).returncode == -15
    seeds = {json.loads(each)["seed"] for each in Path("chats.jsonl").read_text().splitlines()}
    assert len(seeds) > 5 and seeds <= {int(row["seed"]) for row in rows_in("games.csv")}


def test_a_full_disk_does_not_cost_the_figures(cli, whole, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    status, out, err = cli(*COMMAND, "--per-deal", "games.csv", "--save", "records")
    assert (status, out) == (2, whole[0]) and "No space left" in err
    status, out, err = cli("tournament", TEN, "--agent", "dealer", "random", "--transcripts", "t")
    assert status == 2 and "Bradley" in out and "No space left" in err
    assert card_agents.evaluate("dealer", TEN, exact=False, transcripts="t").games == 100


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed 0, not 1"),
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
    with pytest.raises(ValueError, match="not 'trained-v1@deterministic=false'"):
        card_agents.evaluate(card_agents.make("trained", TEN, deterministic=False), **terms)
    next(iter(agent.weights.values())).flat[0] += 1
    with pytest.raises(ValueError, match="it has weights"):
        card_agents.evaluate(agent, **terms)


def test_a_folder_of_other_files_or_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(ValueError, match="neither empty nor a checkpoint"):
        card_agents.evaluate("dealer", TEN, checkpoint=tmp_path)
    (tmp_path / "checkpoint.json").write_text('{"format": 3}')
    with pytest.raises(ValueError, match="upgrade card-envs"):
        card_agents.evaluate("dealer", TEN, checkpoint=tmp_path)


def quitter(observation, mask):
    return mask.argmin() if observation.sum() * 1000 % 20 < 1 else mask.argmax()


def hit_below_six(observation, mask):
    return hit_below(observation, mask, 12)


@pytest.mark.parametrize(
    ("sample", "agent", "env_id", "episodes"),
    [
        ("checkpoint_format_1", Flaky(), NO_BIDDING, 3),
        ("checkpoint_format_1_forfeits", quitter, NO_BIDDING, 4),
        ("checkpoint_format_1_trails", hit_below_six, TEN, 4),
        ("checkpoint_format_2", hit_below_six, TEN, 4),
    ],
)
def test_a_stored_checkpoint_gives_todays_result(tmp_path, sample, agent, env_id, episodes):
    folder = shutil.copytree(DATA / sample, tmp_path / "kept")
    for count in (episodes, episodes + 2, episodes + 2):
        terms = {"env_id": env_id, "episodes": count, "exact": False}
        whole = card_agents.evaluate(agent, **terms)
        assert card_agents.evaluate(agent, checkpoint=folder, **terms) == whole


def test_a_stored_checkpoint_is_used_and_checked(tmp_path):
    folder = shutil.copytree(DATA / "checkpoint_format_1_trails", tmp_path / "kept")
    terms = {"env_id": TEN, "episodes": 4, "exact": False, "checkpoint": folder}
    other = partial(hit_below, limit=0)
    other.__name__ = "hit_below_six"
    with pytest.raises(ValueError, match="goes differently"):
        card_agents.evaluate(other, **terms)
    other.repeats = False
    assert card_agents.evaluate(other, **terms).figures["regret"].mean == pytest.approx(0.24475975)


def test_a_stored_tournament_resumes(tmp_path):
    folder = shutil.copytree(DATA / "checkpoint_format_1_tournament", tmp_path / "kept")
    for episodes in (2, 3, 3):
        agents, terms = {"a": "rule", "b": "random"}, {"episodes": episodes, "checkpoint": folder}
        assert card_agents.tournament(agents, NO_BIDDING, **terms).cross_table["a"]["b"].mean == 1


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
    terms = {"env_id": TEN, "episodes": 20, "exact": False, "checkpoint": tmp_path}
    assert card_agents.evaluate(**matches[0], **terms) == card_agents.evaluate(
        **matches[0], **terms
    )
    with pytest.raises(ValueError, match="another match"):
        card_agents.evaluate(**matches[1], **terms)


def test_an_edited_file_is_another_agent(cli):
    Path("flaky.py").write_text(FLAKY)
    assert cli(*COMMAND, "--checkpoint", "kept")[0] == 0
    Path("flaky.py").write_text(FLAKY.replace("< 12", "< 3"))
    status, out, err = cli(*COMMAND, "--checkpoint", "kept")
    assert (status, out) == (2, "") and "goes differently" in err


class Holder(Flaky):
    def __init__(self, anything):
        super().__init__()
        self.anything, self.lock, self.rng = anything, threading.Lock(), np.random.default_rng()
        self.latest = np.random.default_rng().random(3)

    def act(self, observation, action_mask):
        self.latest = observation
        return 0


def network(weight):
    module = torch.nn.Linear(1, 1, bias=False)
    module.weight.data[:] = weight
    return module


@pytest.mark.parametrize(
    "holding",
    [
        lambda weight: {"state": [np.full(2, weight)]},
        lambda weight: SimpleNamespace(model=network(weight), file=sys.stdout),
        lambda weight: partial(np.dot, np.full(2, weight)),
        lambda weight: (lambda table: lambda: table)(np.full(2, weight)),
    ],
)
def test_weights_are_found_wherever_they_are_held_and_scratch_is_not(tmp_path, holding):
    terms = {"env_id": TEN, "episodes": 3, "exact": False, "checkpoint": tmp_path}
    first = card_agents.evaluate(Holder(holding(1)), **terms)
    assert card_agents.evaluate(Holder(holding(1)), **terms) == first
    with pytest.raises(ValueError, match="it has weights"):
        card_agents.evaluate(Holder(holding(2)), **terms)


def test_an_agent_that_cannot_repeat_its_games_says_so(tmp_path):
    rng, terms = np.random.default_rng(0), {"episodes": 20, "exact": False, "checkpoint": tmp_path}

    def coin(observation, mask):
        return rng.integers(2)

    first = card_agents.evaluate(coin, TEN, **terms)
    with pytest.raises(ValueError, match="repeats = False"):
        card_agents.evaluate(coin, TEN, **terms)
    coin.repeats = False
    assert card_agents.evaluate(coin, TEN, **terms) == first


class Unseeded:
    repeats, batched = False, False

    def __init__(self, table):
        self.table, self.answers = table, 0

    def act(self, observation, action_mask):
        self.answers += 1
        return int(np.random.default_rng().random() < 0.3)


def test_an_opponent_that_does_not_repeat_leaves_the_agent_checked(tmp_path):
    terms = {"env_id": TEN, "episodes": 30, "exact": False, "checkpoint": tmp_path}
    first = card_agents.evaluate(partial(hit_below, limit=12), opponent=Unseeded({}), **terms)
    again = card_agents.evaluate(
        partial(hit_below, limit=12), opponent=(idle := Unseeded({})), **terms
    )
    assert again == first and not idle.answers
    with pytest.raises(ValueError, match="goes differently"):
        card_agents.evaluate(partial(hit_below, limit=3), opponent=Unseeded({}), **terms)


@pytest.mark.parametrize("row", [list, np.array, max])
def test_the_table_of_an_agent_that_does_not_repeat_is_its_weights(tmp_path, row):
    terms = {"env_id": TEN, "episodes": 3, "exact": False, "checkpoint": tmp_path}
    low, high = row([0.0, 1.0]), row([2.0, 0.0])
    for _ in range(2):
        card_agents.evaluate(Unseeded({(1, 2): low, (1, 3): high}), **terms)
    with pytest.raises(ValueError, match="it has weights"):
        card_agents.evaluate(Unseeded({(1, 2): high, (1, 3): low}), **terms)
