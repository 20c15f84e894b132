"""Each test changes one line of the example's Kuhn poker, in a file of its own."""

import sys
import traceback
from types import ModuleType

import gymnasium
import numpy as np
import pytest

import card_envs
from card_envs.new_game import compiled
from tests.support import ROOT

SOURCE = (ROOT / "examples/kuhn_poker/kuhn_poker/game.py").read_text("utf-8")
COUNTS, HANDS_ON = "state.turns += 1", "state.seat = 1 - state.seat"


@pytest.fixture
def changed(register, tmp_path, monkeypatch):
    def run(*changes):
        source = SOURCE.replace(" kit = ", " no_kit = ")
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert source.count(old) == 1
            source = source.replace(old, new)
        (tmp_path / "mine.py").write_text(source, "utf-8")
        monkeypatch.setitem(sys.modules, "mine", ModuleType("mine"))
        names = vars(sys.modules["mine"])
        exec(compile(source, tmp_path / "mine.py", "exec"), names)
        return register(names["KuhnPoker"])

    return run


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("state.turn += 1", "no field 'turn'; did you mean 'turns'?"),
        ("state.turns += [1, 1][action]", "cannot create a list"),
        ("state.turns += len(np.zeros(1))", "cannot create an array"),
        ("state.turns += state.moves.max()", "write max(array)"),
        ("state.moves = 0", "field[:] = value"),
        ("state.turns += nothing", "name 'nothing' is not defined"),
    ],
)
def test_a_mistake_gets_its_file_its_line_and_advice(changed, cli, line, advice):
    env_id, number = changed(COUNTS, line), SOURCE[: SOURCE.index(COUNTS)].count("\n") + 1
    calls = [card_envs.check_game, lambda name: gymnasium.make_vec(name, 2).reset()]
    for call in calls if "field" in advice else calls[:1]:
        with pytest.raises((TypeError, AssertionError)) as raised:
            call(env_id)
        message = str(raised.value)
        assert f'mine.py", line {number}\n    {line}\n' in message and advice in message
        assert "".join(traceback.format_exception(raised.value)).count("\n") < 40
    status, _, error = cli("deal", env_id)
    assert status == 2 and advice in error and error.count("\n") < 6


def test_a_function_with_the_wrong_parameters_is_named(changed):
    with pytest.raises(TypeError, match=r"`is_legal` must take \(state, action\), in .*mine.py"):
        changed("is_legal(state: KuhnState, action: int)", "is_legal(state: KuhnState)")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            ("rank_of(state.deck[seat]) -", "rank_of(state.deck[state.seat]) -"),
            "`observe` shows seat 0 a hidden card while another seat is to act",
        ),
        (
            ("if seat in (each, None)", "if seat is None or each == state.seat"),
            "`text` shows seat 0 a hidden card",
        ),
        (
            (
                *("    turns: Int8", "    turns: Int8\n    bets: np.int64"),
                *(COUNTS, f"{COUNTS}\n    state.bets += action"),
            ),
            "`start` leaves a field as the last game left it: bets",
        ),
        ((HANDS_ON, "pass"), "`apply` never hands the turn to seat 1"),
        (("in range(len(state.deck)):", "in range(1):"), "plays another game when it is given"),
        (
            ("return True", "state.moves[2] ^= 1; state.moves[2] += action; return True"),
            "changes the state",
        ),
        (("return -2, 2", "return -1, 1"), "`reward_range` leaves out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(changed, changes, message):
    with pytest.raises(AssertionError, match=message):
        card_envs.check_game(changed(*changes))


def test_a_resample_that_leaks_the_true_order_gets_a_warning(changed):
    with pytest.warns(UserWarning, match="sort them before you shuffle them"):
        card_envs.check_game(changed("    sort_cards(deck[1:])\n", ""))


def test_hidden_cards_may_come_in_any_order(changed):
    cards = "[int(state.deck[1 - seat]), int(state.deck[2])]"
    assert card_envs.check_game(changed(cards, f"sorted({cards})")) is None


def test_the_engine_raises_if_the_turn_never_comes(changed):
    env_id = changed(HANDS_ON, "pass")
    with pytest.raises(RuntimeError, match="`apply` must set"):
        gymnasium.make(env_id, seat=1).reset(seed=0)


def test_an_error_in_one_thread_stops_the_others(changed):
    env_id = changed(COUNTS, f"{COUNTS}\n    if action and state.seat == 0: raise ValueError('oh')")
    envs = gymnasium.make_vec(env_id, 5000, threads=2)
    for row in (0, 4999):
        envs.reset(seed=0)
        with pytest.raises(ValueError, match="oh"):
            envs.step((np.arange(5000) == row).astype(np.int64))


def test_code_without_a_module_runs_a_second_time():
    for _ in range(2):
        exec("def twice(number): return 2 * number", names := {"__name__": "nowhere"})
        assert compiled(names["twice"])(4) == 8
