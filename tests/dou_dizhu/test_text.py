import pytest

from card_envs.core.language import IllegalMove
from card_envs.dou_dizhu import DouDizhu
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, all_seats, deck_with, play

DECK = deck_with("33344455667TTJ2BR", "456789TJQQKKAA222", bottom="89J")


@pytest.mark.parametrize(
    ("typed", "move"),
    [
        ("4333", "3334"),
        ("rb", "BR"),
        ("10 10", "TT"),
        ("小王 大王", "BR"),
        ("３３", "33"),
        ("j,t,9,8,7", "789TJ"),
        ("BJ RJ", "BR"),
        ("bjrj", "BR"),
        ("XD", "BR"),
        ("王炸！", "BR"),
        ("333X", "333B"),
        ("333 D", "333R"),
        ("333 BJ", "333B"),
        ("333444BJ", "333444JB"),
        ("3S 3H", "33"),
        ("3S 3H 3D", "333"),
        ("10D", "T"),
        ("S3 D3 h3", "333"),
        ("7 8 9 10 11", "789TJ"),
        ("[3, 3, 3, 17]", "3332"),
        ("20 30", "BR"),
        ("34567D", "34567"),
        ("♠️3 ♥️3", "33"),
        ("对3", "33"),
        ("对33", "33"),
        ("一对10", "TT"),
        ("333带7", "3337"),
        ("出三个三带对5。", "33355"),
        ("3个4带小王", "444B"),
    ],
)
def test_ranks_may_come_in_any_order_case_or_spelling(typed, move):
    env, *_ = all_seats(NO_BIDDING, DECK)
    play(env, typed)
    assert env.history() == [(0, move)]


@pytest.mark.parametrize(
    ("before", "move", "english", "chinese"),
    [
        ((), "33", "is no bid", "叫分阶段"),
        ((), "bid 4", "the choices are 'bid 0', 'bid 1'", "可选"),
        (("bid 2",), "bid 1", "higher than 2", "高于 2"),
        (("bid 3",), "bid 3", "once play has begun", "不能叫分"),
        (("bid 3",), "pass", "leader may not pass", "先出牌"),
        (("bid 3",), "", "is no move; give ranks", "无法识别"),
        (("bid 3",), "3z", "is no move; give ranks", "无法识别"),
        (("bid 3",), "3" * 17, "lacks '33333333333333'", "缺少"),
        (("bid 3",), "3456", "3456 is no move", "牌型"),
        (("bid 3",), "333444BR", "is no move", "牌型"),
        (("bid 3", "J"), "4", "4 .solo. does not beat J", "管不上"),
        (("bid 3", "34567"), "456789", "does not beat 34567", "管不上"),
    ],
)
def test_a_refusal_says_why_in_both_languages(before, move, english, chinese):
    env, *_ = all_seats(BIDDING, DECK)
    for earlier in before:
        play(env, earlier)
    with pytest.raises(IllegalMove, match=english) as refusal:
        env.actions_for(move)
    assert chinese in refusal.value.reason("zh")


def test_in_mid_move_text_completes_the_move():
    env, *_ = all_seats(NO_BIDDING, DECK)
    main, first, second = env.actions_for("3334446T")
    env.step(main)
    env.step(first)
    assert env.actions_for("3334446T") == [second]
    for move in ("33344456", "33", "pass"):
        with pytest.raises(IllegalMove, match="does not complete the plane with solos"):
            env.actions_for(move)


def test_text_hides_other_hands_and_the_bottom_cards_until_they_are_taken():
    env, *_ = all_seats(BIDDING, DECK)
    game, state = DouDizhu(), env.batch.state()
    assert "RJ BJ" in game.text(state, 0, "en") and "RJ BJ" in game.text(state, None, "en")
    assert "RJ" not in game.text(state, 1, "en") and "## ## ##" in game.text(state, 1, "en")
    play(env, "bid 3", "3334", "pass")
    english, chinese = game.text(state, 0, "en"), game.text(state, 0, "zh")
    assert "Seat 0  landlord  16 cards  bid 3  last move 3334" in english
    assert "Seat 1  peasant   17 cards         last move pass" in english
    assert all(term in chinese for term in ("地主", "农民", "底牌", "大王 小王", "不要"))


def test_bids_and_passes_as_people_say_them():
    for typed, bid in [("三分", 3), ("叫 2 分。", 2), ("两分", 2), ("1", 1), ("P", 0), ("不叫", 0)]:
        env, *_ = all_seats(BIDDING, DECK)
        assert env.actions_for(typed) == env.actions_for(f"bid {bid}")
    play(env, "bid 3", "3", "P", "要不起。")
    assert env.history()[-2:] == [(1, "pass"), (2, "pass")]


def test_an_entry_with_two_readings_is_refused():
    env, *_ = all_seats(NO_BIDDING, DECK)
    with pytest.raises(IllegalMove, match="can be read as 333 or as 333R"):
        env.actions_for("333D")
    play(env, "R", "pass", "pass", "333D")
    assert env.history()[-1] == (0, "333")
