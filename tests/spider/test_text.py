import gymnasium
import pytest

from card_envs.core.language import IllegalMove
from card_envs.spider import Spider
from tests.spider.model import action_of
from tests.spider.positions import ONE_SUIT, Position

COLUMNS = "2D 3D|9H 8S 7S 6S", "8H", "KC", "AD", "", "4C|10D"
STOCK = " ".join(["5H"] * 10)


def test_every_action_has_its_own_text():
    texts = [Spider().move_text([action]) for action in range(1081)]
    assert list(map(action_of, texts)) == list(range(1081))


@pytest.mark.parametrize(
    ("typed", "move"),
    [("1 2", "1 2 2"), ("1 5", "1 5 3"), (" 1, 5, 1 ", "1 5 1"), ("１　２", "1 2 2")],
)
def test_the_count_may_be_left_out(typed, move):
    table = Position(*COLUMNS)
    assert table.game.actions_for(table.state, typed) == [action_of(move)]


@pytest.mark.parametrize(
    ("typed", "english", "chinese"),
    [
        ("hello", "is no move", "无法识别"),
        ("1 2 3 4", "is no move", "无法识别"),
        ("1 " + "9" * 5000, "is no move", "无法识别"),
        ("0 2", "no column 0", "没有第 0 列"),
        ("1 11 1", "no column 11", "没有第 11 列"),
        ("2 2", "another column", "不能相同"),
        ("5 1", "column 5 is empty", "空列"),
        ("1 5 0", "at least one", "至少"),
        ("1 5 4", "at most 3, not 4", "最多只能移动 3 张"),
        ("1 2 1", "6S cannot go on 8H: it goes on a card one rank higher", "恰好大 1"),
        ("1 4", "nothing goes on an ace", "A 上不能放牌"),
        ("3 6", "a king goes only to an empty column", "K 只能移到空列"),
        ("Deal", "column 5 is empty; fill", "填满空列"),
    ],
)
def test_a_refused_move_says_why(typed, english, chinese):
    table = Position(*COLUMNS, stock=STOCK)
    with pytest.raises(IllegalMove, match=english) as refusal:
        table.game.actions_for(table.state, typed)
    assert chinese in refusal.value.reason("zh")


def test_reasons_that_depend_on_the_game():
    table = Position(*COLUMNS, build="same_suit")
    with pytest.raises(IllegalMove, match="7S cannot go on 8H: it goes on 8S"):
        table.game.actions_for(table.state, "1 2 2")
    with pytest.raises(IllegalMove, match="the stock is empty"):
        table.game.actions_for(table.state, "deal")


def test_the_table_as_text():
    table = Position(*COLUMNS, stock=STOCK, finished="SH")
    english, chinese = (table.game.text(table.state, 0, each).split("\n") for each in ("en", "zh"))
    assert english == [
        "Runs: 2/8   Deals left: 1",
        "    1    2    3    4    5    6    7    8    9   10",
        "   ##   8H   KC   AD        ##",
        "   ##                      10D",
        "   9H",
        "   8S",
        "   7S",
        "   6S",
    ]
    assert chinese == ["已完成：2/8   剩余发牌：1 次", *english[1:]]


def test_a_recorded_game_replays():
    env, again = (gymnasium.make(ONE_SUIT).unwrapped for _ in range(2))
    seen, info = env.reset(seed=3)
    env.action_space.seed(3)
    for _ in range(40):
        seen, *_, info = env.step(env.action_space.sample(info["action_mask"]))
    again.reset(options={"deck": env.deck()})
    replayed = [again.step(*again.actions_for(move))[0] for _, move in env.history()]
    assert len(replayed) == 40 and (replayed[-1] == seen).all()
