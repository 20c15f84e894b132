"""A name is the whole agent, and a result says who played."""

import json
from importlib.metadata import version
from pathlib import Path

import gymnasium
import pytest

import card_agents
from card_agents.players.catalog import runs_code
from card_agents.players.catalog.names import Label, split_name
from card_envs.core.checks import without_secrets
from card_envs.ten_and_half import TenAndHalf

TEN = "TenAndHalf-v0"
MINE = """
class Below:
    batched = False

    def __init__(self, limit=12, api_key=None):
        self.limit = limit

    def act(self, observation, mask):
        return int(observation[:23].argmax() < self.limit)

first = second = Below()
"""


@pytest.fixture
def mine(cli):
    Path("mine.py").write_text(MINE)


def results(cli, *arguments):
    status, out, err = cli("evaluate", TEN, "--episodes", 200, "--no-exact", "--json", *arguments)
    assert status == 0, err
    return json.loads(out)


def test_provenance_repeats_the_match(cli, mine):
    arguments = "--agent", "trained", "mine.py:Below", "--set", "limit=5"
    for result in results(cli, *arguments, "--opponent", "mine.py:Below@limit=9"):
        told = result["provenance"]
        assert told["version"] == version("card-envs")
        assert told["agent"] in ("trained-v1", "mine.py:Below@limit=5")
        (again,) = results(cli, "--agent", told["agent"], "--opponent", told["opponent"])
        assert (again["figures"], again["wins"]) == (result["figures"], result["wins"])


def test_one_agent_meets_itself_under_other_settings(mine):
    names = ["mine.py:Below@limit=0", "mine.py:Below@limit=12"]
    standings = card_agents.tournament(names, TEN, episodes=300)
    assert standings.cross_table[names[1]][names[0]].interval[0] > 0.5
    assert gymnasium.make(TEN, opponent=names[0]).unwrapped.batch.opponent.limit == 0


def test_two_names_for_one_object_each_keep_their_own(cli, mine):
    names = ["mine.py:first", "mine.py:second"]
    assert [each["agent"] for each in results(cli, "--agent", *names)] == names
    both = card_agents.compare(
        *(card_agents.make(each, TEN) for each in names), TEN, episodes=2, exact=False
    )
    assert [both.a.agent, both.b.agent] == names


def test_an_existing_path_is_not_split(cli):
    Path("lr@x=1").mkdir()
    Path("lr@x=1/mine.py").write_text(MINE)
    assert split_name("lr@x=1") == ("lr@x=1", {})
    assert split_name("chat-model:a@2024/b@t=0") == ("chat-model:a@2024/b", {"t": 0})
    assert card_agents.make("lr@x=1/mine.py:Below@limit=3", TEN).limit == 3


@pytest.mark.parametrize(
    "value",
    [5, 0.5, True, None, "5", "none", " a", "a@b=c", [1, "x"], {"a": "@b=1"}, "http://x/v1"],
)
def test_a_written_setting_reads_back(value):
    assert split_name(Label("", "name", {"k": value, "z": 1}).full) == (
        "name",
        {"k": value, "z": 1},
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("dealer@nodes=5", "unknown setting"),
        ("ismcts@seed=1@seed=2", "twice"),
        ("mine.py:first@deterministic=false", "no model"),
    ],
)
def test_a_wrong_setting_is_refused(mine, name, cause):
    with pytest.raises(ValueError, match=cause):
        card_agents.make(name, TEN)


def test_a_stored_name_runs_no_code_through_its_settings():
    assert not runs_code("ismcts@simulations=5", TenAndHalf())
    for name in (
        "mine.py:Below@limit=1",
        "ismcts@x=mine.py:f",
        "a.zip@frame_stack=2",
        "best-response:m:f@x=1",
    ):
        assert runs_code(name, TenAndHalf())


@pytest.mark.parametrize(
    "settings",
    [
        "base_url=http://me:hunter2@x/v1",
        "base_url=http://x/v1?api-key=hunter2&v=1",
        "api_key=hunter2",
        'extra_body={"accessToken" : "hunter2hunter2"}',
        "extra_body={api_key:hunter2}",
        "base_url=http://x/v1?sig=hunter2",
    ],
)
def test_a_secret_is_taken_out_of_a_name(settings):
    shown = without_secrets(f"m@{settings}@max_tokens=5")
    assert "hunter2" not in shown and shown.endswith("@max_tokens=5")


@pytest.mark.parametrize("name", ["m@sort_key=b", 'm@x={"stop_token":5,"top_k":3}', "secret:Bot"])
def test_a_harmless_setting_stays(name):
    assert without_secrets(name) == name


def test_no_output_has_a_key(cli, mine):
    name, files = (
        "mine.py:Below@api_key=hunter2",
        "--per-deal a --transcripts b --checkpoint c --save d",
    )
    said = cli(
        "evaluate",
        TEN,
        "--agent",
        name,
        "--opponent",
        name,
        "--episodes",
        2,
        "--no-exact",
        *files.split(),
    )
    said += cli("watch", TEN, "--agent", name, "--opponent", name, "--pace", 0, "--save", "e")
    said += cli(
        "train",
        TEN,
        "--option",
        f"opponent={name}",
        "--steps",
        1,
        "--out",
        "f",
        "--set",
        "final_episodes=2",
        "--no-exact",
    )
    assert said[::3] == (0, 0, 0)
    written = [each.read_bytes() for each in Path().rglob("*") if each.is_file()]
    assert "hunter2" not in str(said) and not any(b"hunter2" in each for each in written)
