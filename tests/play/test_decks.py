import json
from pathlib import Path

import numpy as np
import pytest

from card_agents.storage.decks import LARGEST_DECK_FILE, read_deck, read_decks
from card_agents.storage.text import read_text
from card_envs.core.cards import NAMES
from card_envs.dou_dizhu import DouDizhu
from card_envs.registry import setup_for
from tests.support import shuffled_deck

DECK = " ".join(NAMES)
SYMBOLS = dict(zip("SHCD", "♠♥♣♦", strict=True))
WITH_SYMBOLS = [SYMBOLS[name[-1]] + name[:-1] for name in NAMES[:52]] + ["小王", "大王"]
IN_CHINESE = [*NAMES[:52], "小王", "大王"]


@pytest.mark.parametrize(
    "text",
    [
        DECK.lower().replace("10", "t"),
        "，".join(WITH_SYMBOLS) + "。",
        json.dumps(NAMES),
        f"# my deck\n{DECK}.\n",
    ],
)
def test_a_deck_as_text(text):
    assert read_deck(text, DouDizhu()) == DECK


@pytest.mark.parametrize(
    ("cards", "encoding"),
    [
        *((WITH_SYMBOLS, name) for name in ("utf-8", "utf-8-sig", "utf-16")),
        (["\ufeffAS", *WITH_SYMBOLS[1:]], "utf-16-be"),
        (IN_CHINESE, "gbk"),
        (WITH_SYMBOLS, "gb18030"),
    ],
)
@pytest.mark.parametrize("between", ["\r\n", " "])
def test_a_deck_in_a_file(tmp_path, cards, encoding, between):
    (tmp_path / "deck").write_bytes(between.join(cards).encode(encoding))
    assert read_deck(str(tmp_path / "deck"), DouDizhu()) == DECK


@pytest.mark.parametrize("between", ["，", "\ufe0f "], ids=["Chinese comma", "emoji"])
def test_cards_in_utf_8_are_not_taken_for_gbk(tmp_path, between):
    cards, rng = [name[:-1] + SYMBOLS[name[-1]] for name in NAMES[:52]], np.random.default_rng(0)
    for text in (between.join(rng.permutation(each)) for each in [cards, WITH_SYMBOLS] * 10):
        (tmp_path / "deck").write_text(text + between, "utf-8")
        assert read_text(tmp_path / "deck", "deck", LARGEST_DECK_FILE) == text + between


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (DECK.replace("RJ", "王").encode(), "deck.txt: card 54 of the deck, '王', is unknown"),
        (DECK.replace("2S", "AS").encode(), "AS is repeated (card 5 is one too many"),
        (b"\xff\xff\xff", "not text in UTF-8, UTF-16 or GBK"),
        (b" " * (LARGEST_DECK_FILE + 1), "the limit is 64 KiB"),
    ],
    ids=["ambiguous", "repeated", "binary", "too large"],
)
def test_a_faulty_file_is_refused(cli, contents, message):
    Path("deck.txt").write_bytes(contents)
    status, _, err = cli("deal", "--deck", "deck.txt")
    assert status == 2 and message in err


@pytest.mark.parametrize("command", ["deal", "play", "watch"])
def test_a_missing_file_is_not_taken_for_a_card(cli, command):
    assert (
        "there is no file 'my deck.txt'" in cli(command, "DouDizhu-v0", "--deck", "my deck.txt")[2]
    )


def test_deal_shows_three_sorted_hands_and_the_bottom_cards(cli):
    lines = cli("deal", "--deck", " ".join(reversed(NAMES)), "--lang", "zh")[1].splitlines()
    assert lines[-7] == "底牌：AS AH AC"
    assert lines[-5].strip() == "大王 2H KC QS QD JH 10C 9S 9D 8H 7C 6S 6D 5H 4C 3S 3D"
    assert lines[-3].split()[0] == "小王" and len(lines[-1].split()) == 17


def test_deal_names_the_seed_that_repeats_it(cli):
    out = cli("deal")[1]
    seed = out.partition("seed ")[2].partition(":")[0]
    assert cli("deal", "--seed", seed)[1] == out != cli("deal", "--seed", int(seed) + 1)[1]


HANDS, BOTTOM = [list(NAMES[seat:51:3]) for seat in range(3)], list(NAMES[51:])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([*HANDS, BOTTOM]),
        json.dumps([HANDS[0] + BOTTOM, *HANDS[1:]]),
        "".join(f"【{'，'.join(hand)}】\n" for hand in HANDS) + " ".join(BOTTOM),
    ],
)
def test_hands_in_brackets_are_read_as_hands(text, caplog):
    assert read_deck(text, DouDizhu()) == DECK
    assert "read as a hand for each seat" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([NAMES[:18], NAMES[18:36], NAMES[36:]]),
        "\n".join(" ".join(NAMES[start : start + 17]) for start in range(0, 54, 17)),
        " | ".join(map(" ".join, np.split(np.array(NAMES), [19, 34, 51]))),
    ],
)
def test_groups_that_may_be_hands_or_a_deck_are_refused(text):
    with pytest.raises(ValueError, match="may be hands, or one deck; put each hand in brackets"):
        read_deck(text, DouDizhu())


def test_the_deck_that_deal_prints_reads_back(cli):
    out = cli("deal", "--seed", 1)[1]
    printed = out.partition(":\n")[2].partition("\n\n")[0]
    assert read_deck(printed, DouDizhu()) == " ".join(printed.split())


@pytest.mark.parametrize(
    "heading",
    ["Deals of 2024-03-01 12:30:45", ",".join(map(str, range(54))), "card 1;card 2;card 3", "deck"],
)
def test_a_heading_is_skipped(tmp_path, heading):
    (tmp_path / "decks").write_text(f"{heading}\n{DECK}\n")
    assert [deck.cards for deck in read_decks(tmp_path / "decks", DouDizhu())] == [[*range(54)]]


@pytest.mark.parametrize(
    "line",
    [
        "".join(NAMES),
        " ".join(map(str, range(53, -1, -1))),
        " ".join(["ace-of-spades"] * 54),
        "33345667789TJQKKA2BR",
        "33345667789TJQKKA2BR? 3445567889TTJQKA2? 4567899TJJQQKAA22?",
    ],
    ids=range(5),
)
def test_a_faulty_first_deal_is_no_heading(tmp_path, line):
    (tmp_path / "decks").write_text(f"{line}\n{DECK}\n")
    with pytest.raises(ValueError, match="line 1: "):
        read_decks(tmp_path / "decks", DouDizhu())


def test_a_first_deal_in_chinese_is_kept(tmp_path):
    hands = "33345667789TJQKKA2小王大王 对4355678对T89JQKA2 4567899TJJQQKAA对2"
    (tmp_path / "decks").write_text(f"{hands}\n{DECK}\n", "utf-8")
    assert len(read_decks(tmp_path / "decks", DouDizhu())) == 2


def test_a_table_in_mid_game_is_not_taken_for_a_deck_in_silence(caplog):
    cards, game = shuffled_deck("SpiderSolitaire-v0", 0), setup_for("SpiderSolitaire-v0").game

    def in_lines(sizes):
        return "\n".join(" ".join(line) for line in np.split(cards, np.cumsum(sizes)))

    assert read_deck(in_lines([13] * 7), game) == " ".join(cards) and not caplog.text
    read_deck(in_lines([12, 9, 14, 7, 10, 11, 8, 13, 9]), game)
    assert "not read as the columns" in caplog.text
    with pytest.raises(ValueError, match="a table with cards face down"):
        read_deck("## ## 5S 4S\n## KH", game)
