import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len as width

from card_agents.kit import dialogue_for
from card_agents.storage.record import read_record
from card_envs.registry import setup_for
from tests.play import deals
from tests.play.deals import moves_in

TEN = ("TenAndHalf-v0", "--deck", deals.TEN_AND_HALF, "--seed", 0)
SPIDER = ("SpiderSolitaire-v0", "--deck", deals.SPIDER, "--save", "game.json")
JACK = ("JackFishing-v0", "--deck", deals.JACK_FISHING)
LANDLORD = ("DouDizhuNoBidding-v0", "--deck", deals.DOU_DIZHU, "--seat", 0, "--save", "game.json")


@pytest.mark.parametrize(("yes", "no"), [("y", "n"), ("Y", "N"), ("要牌", "不要"), ("ｙ", " No ")])
def test_ten_and_a_half_shows_both_hands_and_takes_either_case(play, yes, no):
    out = play(TEN, yes, no, "n")
    assert "> You     total 5  5S\n  Dealer  total 7  7H\n" in out
    assert "total 16 (bust)  7H 9D\nYou win!\nWon 1, lost 0\n" in out


def test_a_wrong_entry_says_why_and_asks_again(play):
    out = play(TEN, "maybe", b"\xff\xfe", "\x1b[2J[bold]", "x" * 5000, "hint", "n")
    assert out.count("is no move; the moves are 'hit' (or y) and 'stand' (or n)") == 4
    assert "\x1b" not in out and "[bold]" in out
    assert "Hint: hit" in out and "You lose." in out


def test_the_score_runs_over_games_which_each_get_a_file(play, tmp_path):
    out = play((*TEN, "--save", "game.json"), "y", "n", "what", "y", "n", "n")
    assert "Answer y or n." in out and "Won 1, lost 1" in out
    decks = [json.loads(path.read_text())["deck"] for path in sorted(tmp_path.glob("game*.json"))]
    assert len(set(decks)) == 2


@pytest.mark.parametrize(
    ("typed", "move"),
    [
        ("33 3 4", "3334"),
        ("10 j q k a", "TJQKA"),
        ("TJQKA", "TJQKA"),
        ("q", "Q"),
        ("BJ RJ", "BR"),
        ("小王 大王", "BR"),
        ("王炸", "BR"),
        ("5S 5h, ♣5", "555"),
        ("10D", "T"),
    ],
)
def test_dou_dizhu_takes_moves_as_people_type_them(play, typed, move):
    play(LANDLORD, typed)
    assert moves_in("game.json")[0] == move


@pytest.mark.parametrize("typed", ["p", "PASS", "不要"])
def test_dou_dizhu_passes_a_bid_and_a_turn(play, typed):
    deal = ("DouDizhu-v0", "--seed", 7, "--seat", 0, "--save", "game.json")
    play(deal, typed, typed)
    moves = moves_in("game.json")
    assert moves[0] == "bid 0" and "pass" in moves


def test_dou_dizhu_explains_in_chinese_and_hides_other_hands(play):
    out = play((*LANDLORD, "--lang", "zh"), "不要", "34", "2222222", "提示")
    for words in ("地主", "底牌", "小王 大王", "必须出牌", "不是有效的牌型", "缺少", "提示："):
        assert words in out
    assert len(re.findall(r"(?m)^ {4}\S", out)) == 1


@pytest.mark.parametrize(("language", "count"), [("en", " cards"), ("zh", " 张")])
def test_columns_line_up(play, language, count):
    out = play((*LANDLORD, "--lang", language))
    rows = [line for line in out.splitlines() if line[:2] in ("> ", "  ") and count in line]
    assert len(rows) == 3 and len({width(row.partition(count)[0]) for row in rows}) == 1


def test_the_language_follows_the_locale(play, monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert "要牌吗" in play(TEN) and "Another card?" in play((*TEN, "--lang", "en"))


def test_spider_counts_the_cards_itself_and_undoes(play):
    out = play(SPIDER, "u", "1 5", "1 3", "3-4", "发牌", "undo", "4 2 1")
    assert "there is no move to undo" in out and "5♠ cannot go on K♦" in out
    assert moves_in("game.json") == ["1 3 1", "3 4 2", "4 2 1"]


def test_spiders_hint_can_be_played(play):
    hint = play(SPIDER[:3], "hint").partition("Hint: ")[2].partition("\n")[0].partition(" (")[0]
    play(SPIDER, hint)
    assert moves_in("game.json") == [hint]


def test_a_hint_gives_the_chance_of_a_win(play):
    assert re.search(r"提示：.*\n胜率约 \d+%", play((*TEN, "--lang", "zh"), "提示"))
    for arguments in (TEN, SPIDER[:3], LANDLORD):
        assert re.search(r"Hint: .*\nChance of winning: about \d+%", play(arguments, "hint"))


def test_spider_says_when_nothing_more_can_be_achieved(play):
    out = play(("SpiderSolitaire-v0", "--seed", 12), *["deal"] * 5)
    assert out.count("No move can") == out.count("5. Deal\nNo move can turn a card") == 1


def test_undo_is_for_solitaire_alone(play):
    assert "only a solitaire has undo" in play(TEN, "undo")


def test_jack_fishing_shows_each_card_and_capture(play):
    english, chinese = (play((*JACK, "--lang", lang), "", "", "") for lang in ("en", "zh"))
    assert "You play 3S\nSeat 1 (top) matches 3H and takes 3S 3H\n" in english
    assert "You play JS and fish 9S 4S JS" in english
    assert "碰牌" in chinese and "钓走 9S 4S JS" in chinese


def test_auto_plays_some_moves_or_all(play):
    play((*JACK, "--save", "some.json"), "auto 5")
    assert len(moves_in("some.json")) == 10
    assert "You lose." in play(("JackFishing-v0", "--seed", 30), "auto")


def test_jack_fishing_takes_a_cards_number_or_name(play):
    play(("JackFishingChoice-v0", "--deck", deals.JACK_FISHING, "--save", "g.json"), "4", "2", "js")
    assert moves_in("g.json")[::2] == ["play 2", "play 2"]


def test_any_agent_can_be_the_opponent(play):
    out = play((*LANDLORD, "--opponent", "random", "--opponent", "rule"))
    assert "You, Seat 1 (random), Seat 2 (rule)" in out


def test_the_end_of_input_keeps_the_game_for_resume(play, app_dir):
    out = play(SPIDER[:3], "1 3")
    (kept,) = app_dir.glob("*/*.json")
    assert f"card-envs play --resume {kept}" in out
    play(("--resume", kept), "3 4")
    assert moves_in(kept) == ["1 3 1", "3 4 2"]


def test_a_game_not_begun_leaves_no_file(play, app_dir):
    play(SPIDER[:3], "quit")
    assert not app_dir.exists()


def test_ctrl_c_keeps_the_game(cli, monkeypatch, app_dir):
    class Interrupted(io.StringIO):
        def readline(self):
            if line := super().readline():
                return line
            raise KeyboardInterrupt

    monkeypatch.setattr("sys.stdin", Interrupted("1 3\n"))
    status, _, err = cli("play", *SPIDER[:3])
    assert (status, err) == (130, "")
    assert [moves_in(path) for path in app_dir.glob("*/*.json")] == [["1 3 1"]]


def test_resume_seats_the_same_players(play):
    play(("DouDizhu-v0", "--seed", 1, "--seat", 2, "--opponent", "random", "--save", "game.json"))
    assert "Seat 0 (random), Seat 1 (random), You" in play(("--resume", "game.json"))


def test_a_record_has_each_agents_settings_and_resumes_with_them(play):
    play((*TEN, "--opponent", "ismcts", "--set", "simulations=5", "--save", "game.json"))
    assert read_record(Path("game.json")).players == (None, "ismcts@simulations=5")
    resume = ("--resume", "game.json")
    assert "Dealer (ismcts@simulations=5)" in play(resume)
    assert "Dealer (ismcts@simulations=7)" in play((*resume, "--set", "simulations=7"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["play", "Poker-v0"], "the choices are 'TenAndHalf-v0'"),
        (["play", "DouDizhu-v0", "--opponent", "nobody"], "unknown agent 'nobody'"),
        (["play", "DouDizhu-v0", "--seat", "3"], "seat cannot be 3"),
        (["play", "DouDizhu-v0", "--option", "opponent=none"], "an agent's name"),
        (["play", "SpiderSolitaire-v0", "--opponent", "random"], "unknown option 'opponent'"),
        (["play", "TenAndHalf-v0", "--lang", "fr"], "the choices are 'en', 'zh'"),
        (["play", "--resume", deals.RECORDS / "dou_dizhu.json"], "is over"),
        (["play", "TenAndHalf-v0", "--resume", deals.RECORDS / "dou_dizhu.json"], "of DouDizhu"),
        (["watch", "TenAndHalf-v0", "--pace", "nan"], "--pace is from 0"),
        (["watch", "TenAndHalf-v0", "--seed", "-1"], "--seed must be"),
        (["watch", "TenAndHalf-v0", "--window", "--gif", "a.gif"], "not both"),
        (["deal", "--seed", "1", "--deck", "AS"], "not both"),
    ],
)
def test_bad_arguments_are_named(cli, arguments, message):
    status, _, err = cli(*arguments)
    assert status == 2 and message in err


def test_the_command_line_and_an_env_that_could_draw_load_no_pygame():
    code = (
        "import sys, gymnasium, card_agents.cli;"
        "env = gymnasium.make('TenAndHalf-v0', render_mode='rgb_array');"
        "print(sorted({'pygame', 'torch'} & set(sys.modules)));"
        "env.reset(); env.render()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"


def test_a_game_is_named_by_its_start_and_play_alone_lists_them(play):
    assert "DouDizhuNoBidding-v0" in play(())
    assert play(["spider"]).startswith("Spider Solitaire\n")
    assert "Your bid" in play(["Dou-Dizhu", "--seat", 0])


def test_spider_restarts_its_deal_and_keeps_the_game_given_up(play, app_dir):
    out = play(["SpiderSolitaire-v0", "--seed", 1], "d", "restart")
    first, dealt, again = re.findall(r"(?s)Runs: .*?Your move", out)
    assert (first == again != dealt, "8♦   9♠" in first) == (True, True)
    assert [read_record(path).moves for path in app_dir.glob("*/*")] == [("deal",)]


def test_dou_dizhu_counts_the_unseen_cards_and_writes_a_hand_as_it_does_moves(play):
    out = play(["DouDizhuNoBidding-v0", "--seat", 0, "--seed", 3], "4")
    ranks, counts, hand = re.findall(r"Unseen(.*)\n(.*)\n.*\n> You .*\n(.*)", out)[-1]
    played = "".join(re.findall(r"(?m)^(?:You|Seat . \(rule\)) plays? (\w+)$", out))
    assert len(played) == 3
    for rank, count in zip(ranks.split(), counts.replace("-", "0").split(), strict=True):
        assert int(count) + (hand + played).count(rank) == (1 if rank in "BR" else 4)


@pytest.mark.parametrize(
    ("told", "addressed"),
    [
        ("Seat 1 matches 5S and takes 5D", "You match 5S and take 5D"),
        ("Seat 1 is the landlord", "You are the landlord"),
        ("Seat 1 does not bid\nSeat 1 passes", "You do not bid\nYou pass"),
        ("> Seat 1  3 cards\n  Seat 10  4 cards", "> You     3 cards\n  Seat 10  4 cards"),
        ("Seat 0 (Seat 1) plays 3", "Seat 0 (Seat 1) plays 3"),
    ],
)
def test_the_person_is_addressed_as_you(told, addressed):
    words = dialogue_for(setup_for("DouDizhu-v0").game, "en")
    words.you = 1
    assert words.addressed(told) == addressed
