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


def test_advise_shows_and_a_record_keeps_the_position_as_read(cli, monkeypatch):
    typed = json.dumps({"hands": [[3, 14, 30], "对4", "5♠"]})
    wanted = {"hands": ["3AR", "44", "5"], "seat": 0}
    assert json.dumps(wanted) in cli("advise", DOU, "--position", typed)[1]
    assert card_agents.advise(DOU, {"hands": ["3 RJ", "10"]}).position["hands"] == ["3R", "T"]
    assert card_agents.advise(TEN, {"player": "t"}).position == {"player": "10S", "dealer": ""}
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    cli("play", DOU, "--position", typed, "--save=p.json")
    assert json.loads(Path("p.json").read_text())["position"] == wanted


def game_against(opponent):
    position = {"player": "5S", "dealer": "3C"}
    return position, record(
        TEN, format=2, position=position, seed=0, players=[None, opponent], moves=["stand"]
    )


def test_analyse_judges_against_the_records_own_opponent(cli):
    losses = {}
    for opponent in ("dealer", "equilibrium", "random"):
        position, game = game_against(opponent)
        advice = card_agents.advise(TEN, position, env_options={"opponent": opponent})
        (choice,) = json.loads(cli("analyse", game, "--json")[1])
        assert (choice["best"], choice["value"]) == advice[0]
        assert (choice["exact"], choice["opponent"]) == (True, opponent)
        assert f"the other by {opponent}" in cli("analyse", game)[1]
        losses[opponent] = choice["loss"]
    assert losses["equilibrium"] == 0 < losses["dealer"]


@pytest.mark.parametrize("opponent", ["mine.py:Agent", "runs/gone", "ismcts", "optimal"])
def test_nothing_is_exact_without_the_records_opponent(cli, opponent):
    Path("mine.py").write_text("open('ran', 'w')")
    _, game = game_against(opponent)
    (choice,) = json.loads(cli("analyse", game, "--json")[1])
    assert (choice["exact"], choice["opponent"]) == (False, None)
    out = cli("analyse", game, "--trust")[1]
    assert (
        "exact" not in out
        and "not against the record's own opponents" in out
        and not Path("ran").exists()
    )


def test_an_endgame_is_exact_only_against_the_solver(cli):
    for other, exact in (("solver", True), ("rule", False)):
        players = [None, other, other]
        game = record(DOU, format=2, position=PUZZLE, seed=0, players=players, moves=["3", "5"])
        own, of_the_agent = json.loads(cli("analyse", game, "--json")[1])
        assert (own["exact"], own["opponent"]) == (exact, other)
        assert (of_the_agent["exact"], of_the_agent["opponent"]) == (False, None)


@pytest.mark.parametrize(("other", "agent"), [("trained-v1", "search"), ("rule", "trained")])
def test_estimates_are_against_the_records_opponents_too(cli, other, agent):
    moves = ["3456789TJQKA", "p", "p", "333444", "p", "p"]
    position = {"seat": 0, "hand": "3456789TJQKA333444BR", "bottom": "3BR", "moves": moves}
    players = [None, other, other]
    game = record(DOU, format=2, position=position, seed=0, players=players, moves=["B"])
    (choice,) = json.loads(cli("analyse", game, "--json")[1])
    assert (choice["agent"], choice["opponent"], choice["exact"]) == (agent, other, False)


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
    sample = json.loads((DATA / "record-format-2.json").read_text())
    assert json.loads(Path("p.json").read_text()) == sample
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
