"""Corners of the rules. `Position` compares each with the plain model as well."""

import gymnasium
import pytest

from card_envs.spider import Spider
from tests.spider.model import RANKS, action_of
from tests.spider.positions import DOCUMENTED, FOUR_SUITS, ONE_SUIT, Position, run, shuffled

TEN_KINGS = "KS KH KC KD KS KH KC KD QS QH"


def test_a_deal_completes_a_run_and_turns_the_card_under_it():
    table = Position("5H|" + run("K", "2"), *["9D"] * 9, stock="AS" + " 4C" * 9)
    assert table.play("deal") == 1 / 8
    assert table.model.up[0] == ["5H"] and table.model.finished == ["S"]


def test_a_deal_completes_two_runs_at_once():
    columns = run("K", "2"), "7C " + run("K", "2", "H"), *["9D"] * 8
    table = Position(*columns, stock="AS AH" + " 4C" * 8)
    assert table.play("deal") == 2 / 8
    assert table.model.up[:2] == [[], ["7C"]]


def test_a_face_down_card_does_not_complete_a_run():
    table = Position("KS|" + run("Q", "2"), "AS", "", "9D")
    assert table.play("2 1 1") == 0
    assert table.state.runs == 0 and table.state.lengths[0] == 13
    assert table.play("1 3 12") == 0
    assert table.play("3 1 12") == 1 / 8


def test_a_run_of_mixed_suits_stays_and_moves_in_parts():
    table = Position(run("K", "3") + " 2H", "AH")
    assert table.play("2 1 1") == 0
    assert {move.split()[2] for move in table.game.legal_moves(table.state)} == {"1", "2"}


@pytest.mark.parametrize(("last", "allowed"), [("5", True), ("4", False)])
def test_the_classic_deal_ignores_empty_columns_under_ten_cards(last, allowed):
    table = Position(run("K", last), stock=TEN_KINGS)
    assert ("deal" in table.game.legal_moves(table.state)) == allowed
    if allowed:
        table.play("deal")
        assert all(table.model.up)


def test_a_bare_table_with_a_stock_goes_on():
    table = Position(run("K", "2"), "AS", stock=TEN_KINGS)
    table.play("2 1 1")
    assert not table.state.over and table.game.legal_moves(table.state) == ["deal"]


def test_the_documented_deal_is_never_refused():
    table = Position(run("K", "2"), stock=TEN_KINGS, deal_on_empty=True)
    table.play("deal")
    assert table.state.lengths.tolist() == [13] + [1] * 9


def test_a_position_with_no_move_is_lost():
    table = Position("KS 4H", "5S", *["9D"] * 8)
    assert table.play("1 2 1") == 0
    assert table.state.over and not table.state.won[0]


def test_a_move_of_another_suit_saves_only_the_classic_game():
    for build, lost in (("any_suit", False), ("same_suit", True)):
        table = Position("8C 4S", "5S", *["9D"] * 8, build=build)
        table.play("1 2 1")
        assert table.state.over == lost


def test_any_part_of_a_run_goes_to_any_empty_column():
    table = Position("2D|" + run("9", "5"), "KH")
    expected = {f"1 {target} {count}" for target in range(3, 11) for count in range(1, 6)}
    assert expected <= set(table.game.legal_moves(table.state))
    table.play("1 7 2")
    assert table.model.up[6] == ["6S", "5S"]


def test_the_longest_column_loses_no_card():
    stair = " ".join(name + "SH"[place % 2] for place, name in enumerate(reversed(RANKS)))
    table = Position("2C 3C 4C 5C 6C|" + " ".join([stair] * 6)[:-3], "AS", "9D")
    table.play("2 1 1")
    assert table.state.lengths[0] == 83 and (table.observe()[0][:104] > 0).sum() == 79


def test_an_illegal_action_loses():
    env = gymnasium.make(ONE_SUIT, reward="shaped")
    env.reset(seed=0)
    _, reward, over, _, info = env.step(action_of("1 2 12"))
    assert (reward, over, info["illegal_action"], info["is_success"]) == (-1, True, True, False)


def test_a_deck_must_have_the_games_suits():
    with pytest.raises(ValueError, match="is not used in this game"):
        gymnasium.make(ONE_SUIT).reset(options={"deck": shuffled(2, 0)})


def test_the_ids_differ_in_their_options():
    for env_id, refused in ((FOUR_SUITS, False), (DOCUMENTED, True)):
        env = gymnasium.make(env_id)
        deck = shuffled(4, 0)
        for place, card in ((5, "4H"), (11, "5S")):
            other = next(i for i in range(104) if deck[i] == card and i != 5)
            deck[place], deck[other] = deck[other], deck[place]
        env.reset(options={"deck": deck})
        assert ("1 2 1" not in env.unwrapped.legal_moves()) == refused


@pytest.mark.parametrize(
    "options",
    [{"suits": 3}, {"suits": True}, {"build": "any"}, {"deal_on_empty": 1}, {"reward": "score"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} cannot be .*the choices are"):
        Spider(**options)
