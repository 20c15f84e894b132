import random

import gymnasium
import pytest

from tests.support import IDS, reference_games


def turn_at(env_id, seed=0, **options):
    seats = {} if "Spider" in env_id else {"opponent": None}
    env = gymnasium.make(env_id, **seats).unwrapped
    env.reset(seed=seed, options=options)
    return env.turn()


def refused(answer, turn):
    with pytest.raises(ValueError) as error:
        turn.read(answer)
    return str(error.value)


@pytest.fixture(scope="module")
def leading():
    position = {"hands": ["345677789TA2BR", "44", "55"], "seat": 0}
    return turn_at("DouDizhuNoBidding-v0", position=position)


@pytest.fixture(scope="module")
def hitting():
    return turn_at("TenAndHalf-v0", position={"player": "5S", "dealer": "9C"})


@pytest.mark.parametrize("name", ["answers", "more-answers"])
def test_no_answer_is_misread_and_half_are_read(name):
    """The answers are model-written and model-labelled, in the styles of real models."""
    read = 0
    for row in (rows := reference_games(name)):
        turn = turn_at(row["id"], row["seed"], position=row.get("position"))
        try:
            move = turn.read(row["answer"])
        except ValueError:
            assert row["style"] != "the prompt's own form", row
        else:
            assert move == row["meant"], row
            read += 1
    assert read >= len(rows) / 2


@pytest.mark.parametrize(
    "answer",
    [
        "77",
        "7 7.",
        "[7, 7]",
        "【７７】",
        "[ 77 ]",
        "I’ll play **7♠ 7♥**.",
        "[I'll play 7 7.]",
        "[A pair is best.\n77]",
        "**Move:** `77`",
        "## Move\n\n77",
        "## Final answer: 77",
        "My final answer is 77.",
        "I choose [3]. No, wait.\nFinal answer: [77]",
        "Which one? I'll play 77!",
        "Answer: (77)",
        "[77 (对7)]",
        '{"move": "[77]"}',
        '```json\n{"reason": "not [3] or [A]", "move": ["7", "7"]}\n```',
        r"So $\boxed{\text{77}}$",
        "<answer>77</answer>",
        "[77]<think>Or [3]?</think>",
        "1. I hold [3, 4, 9].\n2. I could play [3] or [A].\n3. [BR] is a waste.\n\n[77]",
        "I need no <think> tags.\n[77]",
        "答案是：77",
        "分析完毕。着法：[77]",
    ],
)
def test_a_move_at_the_end_is_read(leading, answer):
    assert leading.read(answer) == "77"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "[]",
        "[77] or [3]",
        "[77]\n[3]",
        "77\n3",
        "[777] [3]",
        "[77 (3)]",
        "I'll play 77 or 3.",
        "I'll play a 777.",
        "I won't play 77.",
        "The worst move is [77]",
        "~~77~~",
        "77?",
        "I'll play 3.\n### What is left\n777",
        "I'll play 3. (34567)",
        "<think>I'll play 77.",
        "[77]</think>",
        '{"move": "77"} {"move": "3"}',
        '{"move": "77", "move": "3"}',
        '{"move": null}',
        '{"move": ""}',
        "我出 77 还是 3 呢",
        "\ud83d",
        *(each * 10**5 for each in ("[", "]", "<think>", " ", "_", "'", "*", "# ", "7", "<a", "{")),
        *(
            each * 10**5 + "x"
            for each in ("\\boxed{", "\\text", "【", '{"a":', "move ", "[.", ". ")
        ),
    ],
    ids=lambda answer: ascii(answer[:30]),
)
def test_nothing_is_guessed(leading, answer):
    assert refused(answer, leading)


def test_an_illegal_choice_gets_the_games_reason_and_no_other_move(leading):
    assert "lacks 'KK'" in refused("[77] is too low.\n[KK]", leading)
    assert "lacks 'KK'" in refused("I'll play K K.", leading)
    assert "may not pass" in refused("pass", leading)
    assert "is text" in refused(None, leading)


def test_yes_and_no_are_moves_only_in_brackets(hitting):
    assert hitting.read("[y]") == "hit"
    assert all(refused(each, hitting) for each in ("Stand is right.\nYes.", "Answer: no", "是。"))


@pytest.mark.parametrize("env_id", IDS)
def test_every_legal_move_is_read_back_whatever_comes_before_it(env_id):
    env = gymnasium.make(env_id, **({} if "Spider" in env_id else {"opponent": None})).unwrapped
    env.reset(seed=1)
    rng = random.Random(0)
    prose = [row["answer"] for row in reference_games("answers") if "think" not in row["answer"]]
    for _ in range(25):
        turn = env.turn()
        move = rng.choice(turn.legal_moves)
        for form in ("[{}]", "{}", "I'll play {}.", '{{"move": "{}"}}', "Move: {}"):
            assert turn.read(form.format(move)) == move
        assert turn.read(f"{rng.choice(prose)}\n\n[{move}]") == move
        if [env.step(action)[2] for action in env.actions_for(move)][-1]:
            env.reset()
