import json
import re
from pathlib import Path

import gymnasium
import pytest

from card_agents.evaluation import Terms, playing
from card_agents.evaluation.scoresheet import Scoresheet
from card_agents.play.saving import RecordFile, save_evaluated
from card_agents.storage.record import LARGEST_RECORD, read_record
from tests.play.deals import RECORDS, moves_in
from tests.support import first_legal

SAMPLE = RECORDS / "dou_dizhu.json"


def changed(**entries):
    Path("changed.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | entries))
    return "changed.json"


def replay_evaluation(cli, agent, env_id):
    terms = Terms(env_id=env_id, episodes=1, keeps_games=True)
    for sheet in map(Scoresheet, terms.against_the_opponent([agent])):
        playing.play([sheet], terms)
        save_evaluated(sheet.match, [*sheet.games.values()], Path("games"))
    return [cli("replay", "--check", path)[1] for path in sorted(Path("games").iterdir())]


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("ten_and_half", "Drawn after 7 moves."),
        ("spider", "Won after 103 moves."),
        ("dou_dizhu", "Won by Seat 1 and Seat 2 after 24 moves."),
        ("jack_fishing", "Won by Seat 1 after 63 moves."),
    ],
)
def test_format_1_opens_for_ever(cli, name, ending):
    """The samples are never to be written again."""
    status, out, _ = cli("replay", RECORDS / f"{name}.json")
    assert status == 0 and out.endswith(f"{ending}\n")


@pytest.mark.parametrize(
    ("name", "position", "shown"),
    [
        ("endgame_as_typed", {"hands": ["3A", "4B J", "55R J"], "seat": 0}, "55 J R"),
        (
            "table_as_typed",
            {"seat": 1, "hand": "A2K455667789TJ3B J", "bottom": "KAR", "moves": ["3"]},
            "Won by Seat 0 after 21 moves.",
        ),
    ],
)
def test_a_position_with_two_readings_replays_as_it_was_played(cli, name, position, shown):
    """Release 0.2.0 wrote the samples."""
    status, out, _ = cli("replay", RECORDS / f"{name}.json")
    assert status == 0 and shown in out
    Path("again.json").write_bytes(read_record(RECORDS / f"{name}.json").encode())
    assert json.loads(Path("again.json").read_text())["position"] == position
    assert cli("replay", "again.json")[1] == out


def test_a_watched_game_is_the_seeds_deal_and_replays_alike(cli):
    _, watched, _ = cli(
        "watch", "DouDizhu-v0", "--agent", "random", "--seed", 5, "--save", "g.json"
    )
    env = gymnasium.make("DouDizhu-v0", opponent=None)
    env.reset(seed=5)
    assert read_record(Path("g.json")).deck == env.unwrapped.deck()
    replayed = cli("replay", "g.json")[1]
    assert "Won by" in replayed and replayed in watched


def test_a_watched_game_names_the_network_that_played(cli):
    cli("watch", "TenAndHalf-v0", "--agent", "trained@deterministic=false", "--save", "g.json")
    agent, opponent = read_record(Path("g.json")).players
    assert re.fullmatch(r"trained-v\d+@deterministic=false", agent) and opponent == "dealer"


def test_no_key_is_printed_or_stored(cli, play):
    Path("keyed.py").write_text("def bot(api_key=None): return lambda seen, mask: 0")
    name, deal = "keyed.py:bot@api_key=sk-12345", ("TenAndHalf-v0", "--seed", 4)
    typed = ("--opponent", "keyed.py:bot", "--set", "api_key=sk-12345")
    texts = [
        cli("watch", *deal, "--agent", name, "--save", "watched.json")[1],
        play((*deal, *typed, "--save", "g.json")),
        cli("analyse", RECORDS / "ten_and_half.json", "--agent", name)[1],
        cli("replay", changed(players=[name, None, None]))[1],
        *(Path(each).read_text() for each in ("watched.json", "g.json")),
    ]
    assert all("keyed.py:bot@api_key=***" in text and "sk-12345" not in text for text in texts)


def test_watch_pauses_for_each_move(cli, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    cli("watch", "TenAndHalf-v0", "--agent", "dealer", "--seed", 4, "--pace", 2.5)
    assert pauses == [2.5] * 7


def test_replay_names_the_first_illegal_move(cli):
    path = changed(moves=["bid 3", "44", "33", "nonsense"])
    status, _, err = cli("replay", path)
    assert status == 2 and "move 3, '33', is illegal: 33 (pair) does not beat 44" in err
    assert "第 3 步" in cli("replay", path, "--lang", "zh")[2]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"format": 3}, "upgrade card-envs"),
        ({"format": True}, "has no format number"),
        ({"id": "os:system"}, "unknown id"),
        ({"options": {"opponent": "random"}}, "unknown option 'opponent'"),
        ({"options": {"bidding": 1}}, "bidding cannot be 1"),
        ({"options": []}, "got `array` - at `$.options`"),
        ({"players": ["rule"]}, "each of 3 seats"),
        ({"deck": "AS"}, "the deck has 1 cards"),
        ({"deck": None}, "got `null` - at `$.deck`"),
        ({"moves": "bid 3"}, "got `str` - at `$.moves`"),
        ({"moves": ["bid 3", 44]}, "got `int` - at `$.moves[1]`"),
        ({"moves": [*moves_in(SAMPLE), "pass"]}, "move 25, 'pass', is illegal: the game is over"),
        ({"forfeit": True}, "no action is illegal"),
        ({"mvoes": []}, "unknown field `mvoes`"),
    ],
)
def test_a_faulty_record_is_refused(cli, entries, message):
    status, _, err = cli("replay", changed(**entries))
    assert status == 2 and "changed.json" in err and message in err


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "not valid JSON"),
        (SAMPLE.read_bytes()[:200], "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"format": 1, "format": 1}', "given twice"),
        (b" " * (LARGEST_RECORD + 1), "the limit is 1,024 KiB"),
    ],
    ids=["empty", "cut short", "nested", "key twice", "too large"],
)
def test_a_file_that_is_no_record_is_refused(cli, contents, message):
    Path("file.json").write_bytes(contents)
    status, _, err = cli("replay", "file.json")
    assert status == 2 and message in err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_survives_notepad(tmp_path, encoding):
    (tmp_path / "r.json").write_text(SAMPLE.read_text(), encoding, newline="\r\n")
    assert read_record(tmp_path / "r.json") == read_record(SAMPLE)


def test_a_players_name_stays_text(cli):
    out = cli("replay", changed(players=["\x1b[2J[red]", None, "rule"]))[1]
    assert "\x1b" not in out and "[red]" in out


@pytest.mark.parametrize("flag", ["--save", "--gif"])
def test_no_file_is_overwritten(cli, flag):
    Path("mine").write_text("mine")
    status, _, err = cli("watch", "TenAndHalf-v0", "--agent", "dealer", flag, "mine")
    assert status == 2 and "already exists" in err and Path("mine").read_text() == "mine"


def test_a_file_that_someone_else_changed_is_left_alone(tmp_path):
    file, record = RecordFile(tmp_path / "game.json"), read_record(SAMPLE)
    file.save(record)
    (tmp_path / "game.json").write_text("theirs")
    file.save(record)
    assert (tmp_path / "game.json").read_text() == "theirs"
    assert read_record(tmp_path / "game-2.json") == record


def test_evaluate_saves_each_game_with_its_result(cli):
    arguments = ("DouDizhuNoBidding-v0", "--agent", "random", "--episodes", 5, "--json")
    (result,) = json.loads(cli("evaluate", *arguments, "--save", "games")[1])
    paths, wins = list(Path("games").iterdir()), 0
    for path in paths:
        seat = read_record(path).players.index("random")
        wins += f"Seat {seat}" in cli("replay", "--check", path)[1]
    assert (len(paths), wins) == (10, result["wins"])
    cli("evaluate", *arguments, "--save", "games")
    assert len(list(Path("games").iterdir())) == 20


def test_a_game_lost_by_an_illegal_action_replays(cli):
    endings = replay_evaluation(cli, lambda seen, mask: mask.argmin(), "DouDizhuNoBidding-v0")
    assert [ending.partition(" (")[0] for ending in endings] == [
        f"Lost by an illegal action of Seat {seat}" for seat in (0, 1)
    ]


def test_a_game_cut_off_by_the_step_limit_replays_and_a_person_can_go_on(cli, play):
    endings = replay_evaluation(cli, first_legal, "SpiderSolitaire1Suit-v0")
    assert endings == ["Unfinished at the step limit after 1,000 moves.\n"]
    (path,) = Path("games").iterdir()
    assert "1001. " in play(("--resume", path), moves_in(path)[-2])


def test_a_place_that_cannot_be_written_is_refused_before_the_game(cli):
    Path("file").touch()
    status, out, err = cli("watch", "TenAndHalf-v0", "--agent", "dealer", "--gif", "file/a.gif")
    assert (status, out) == (2, "") and "is not a folder" in err


def test_a_short_name_in_utf_8_is_not_taken_for_gbk(tmp_path):
    fields = json.loads(SAMPLE.read_text()) | {"players": ["Zoë", None, None]}
    (tmp_path / "game.json").write_text(json.dumps(fields, ensure_ascii=False), "utf-8")
    assert read_record(tmp_path / "game.json").players[0] == "Zoë"
