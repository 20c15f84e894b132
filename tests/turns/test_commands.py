import io
import json
from pathlib import Path

import pytest

import card_agents
from tests.support import DATA
from tests.turns.support import DOU, ENDGAME, SPIDER, TABLE, TEN, in_mid_game, spider_position

PUZZLE = {"hands": ["3344K", "5A", "6"], "seat": 0}


def record(env_id, **fields):
    Path("game.json").write_text(json.dumps({"format": 1, "id": env_id} | fields))
    return "game.json"


def test_advise_takes_text_or_a_file(cli):
    position = {"player": "5S 2H", "dealer": "9C"}
    Path("p.json").write_text(json.dumps(position), "utf-16")
    wanted = [{"move": m, "value": v, "exact": True} for m, v in card_agents.advise(TEN, position)]
    for given in (json.dumps(position), "p.json"):
        assert json.loads(cli("advise", TEN, "--position", given, "--json")[1]) == wanted
    assert "要牌" in cli("advise", TEN, "--position=p.json", "--lang=zh")[1]
    assert "A winning line" in cli("advise", DOU, "--position", json.dumps(ENDGAME))[1]
    for given, cause in (("q.json", "cannot read"), ('{"player": "5S 5S"}', "more often")):
        status, _, error = cli("advise", TEN, "--position", given)
        assert (status, cause in error, error.count("\n")) == (2, True, 1)


def test_analyse_gives_each_choices_exact_loss(cli):
    env = in_mid_game(TEN, 0, 0)
    env.reset(options={"position": {"player": "5S 2H", "dealer": "9C"}})
    game = record(TEN, deck=env.deck(), moves=["y", "hit", "stand", "stand", "stand"])
    choices = json.loads(cli("analyse", game, "--json")[1])
    assert [(each["number"], each["seat"]) for each in choices] == [*enumerate([1, 0, 1, 0, 1], 1)]
    values = dict(card_agents.advise(TEN, {"player": "5S 2H", "dealer": "9C"}))
    assert choices[3]["best"] == "hit" and choices[3]["loss"] == values["hit"] - values["stand"]
    assert choices[0]["move"] == "hit" and all(each["exact"] for each in choices)
    worst = cli("analyse", game, "--seat=0")[1].partition("The worst choices:")[2]
    assert worst.splitlines()[2].split()[:4] == ["4", "Player", "stand", "hit"]
    assert "The values are exact" in worst
    assert "精确值" in cli("analyse", game, "--lang=zh", "--moves=4")[1]
    assert cli("analyse", game, "--moves=9-3")[0] == 2


def test_analyse_judges_only_by_what_the_seat_knew(cli):
    env = in_mid_game(DOU, 1, 30)
    moves, seat, results = [move for _, move in env.history()], env.turn().seat, []
    for deck in (env.deck(), env.turn().sample(0).deck()):
        game = record(DOU, deck=deck, moves=moves)
        results.append(
            json.loads(cli("analyse", game, "--json", f"--seat={seat}", "--moves=12-")[1])
        )
    assert results[0] == results[1] != []
    assert not any(each["exact"] for each in results[0])


def test_a_puzzle_is_played_saved_resumed_and_analysed(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n3\n"))
    out = cli("play", DOU, "--position", json.dumps(PUZZLE), "--save=p.json", "--seed=3")[1]
    assert "Hint: 33" in out and "(solver)" in out and "You lose" in out
    assert Path("p.json").read_text() == (DATA / "record-format-2.json").read_text()
    first = json.loads(cli("analyse", "p.json", "--json")[1])[0]
    assert (first["best"], first["loss"], first["exact"]) == ("33", 2, True)
    assert cli("replay", DATA / "record-format-2.json", "--check")[1].startswith("Won by Seat 1")


@pytest.mark.parametrize("env_id", [DOU, SPIDER])
def test_play_goes_on_from_a_position(cli, monkeypatch, env_id):
    env = in_mid_game(env_id, 0, 20)
    position, move = (TABLE, "4") if env_id == DOU else (spider_position(env), env.legal_moves()[0])
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{move}\n"))
    first = cli("play", env_id, "--position", json.dumps(position), "--save=p.json")[1]
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    again = cli("play", "--resume=p.json")[1]
    assert json.loads(Path("p.json").read_text())["moves"][0] == move
    assert first.splitlines()[-9:-2] == again.splitlines()[-9:-2]
