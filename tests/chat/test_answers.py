import random

import gymnasium
import pytest

from card_envs.chat.answers import move_in
from card_envs.core.language import IllegalMove
from tests.support import IDS


def turn_at(env_id, **options):
    seats = {} if "Spider" in env_id else {"opponent": None}
    env = gymnasium.make(env_id, **seats).unwrapped
    env.reset(seed=0, options=options)
    return env.turn()


def refused(answer, turn):
    with pytest.raises(IllegalMove) as error:
        move_in(answer, turn)
    return str(error.value)


@pytest.fixture(scope="module")
def leading():
    position = {"hands": ["345677789TA2BR", "44", "55"], "seat": 0}
    return turn_at("DouDizhuNoBidding-v0", position=position)


@pytest.fixture(scope="module")
def hitting():
    return turn_at("TenAndHalf-v0", position={"player": "5S", "dealer": "9C"})


@pytest.mark.parametrize(
    "answer",
    [
        "77",
        "7 7.",
        "[77]",
        "[7, 7]",
        "【７７】",
        "I'll play 7 7.",
        "[I'll play 7 7.]",
        "I’ll play **7♠ 7♥** because it is low.",
        "I will play a pair of 7s to keep my 2.",
        "I play two sevens: [77]",
        "I'm going to play 7 and 7, since 3 is too low",
        "Move: 77",
        "**Move:** `77`",
        "My final answer is 77.",
        "I choose [3]. No, wait.\nFinal answer: [77]",
        '{"move": "77"}',
        '```json\n{"reason": "not [3] or [A]", "move": ["7", "7"]}\n```',
        "{'action': 77}",
        r"So $\boxed{\text{77}}$",
        "<answer>77</answer>",
        "<think>I'll play 3. [3] is good.</think>\n77",
        "1. I hold [3, 4, 9].\n2. I could play [3] or [A].\n3. [BR] is a waste.\n\n[77]",
        "If I play 3, they win. I'll play 77.",
        "My hand is [3, 4, 9, K]. I'll play 7 7.",
        "The best move is 77, rather than [3].",
        "Their last move: 3. My move: 77",
        "[77] is the best move here.",
        "Before my final decision, a thought. I'll play [77].",
        "答案是：77",
        "A pair is best here.\n77",
        "[Move: 77]",
        "我出对7。",
        "手里有 34567，但我选择出 77，因为更稳。",
        "分析完毕。\n着法：[77]",
    ],
)
def test_a_move_is_found_as_models_write_it(leading, answer):
    assert move_in(answer, leading) == "77"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "[77] or [3]",
        "[77]\n[3]",
        "[77], [3]",
        "I'll play 77 or 3.",
        "I'll play 77. I'll play 3.",
        "I'll play 77. No, I'll play KK.",
        "I'll play a card.",
        "I won't play 77.",
        "Should I play 77?",
        "I have 3 options, and 7 cards are low.",
        "3. Think about the hand first",
        "<think>I'll play 77.",
        "I'll play 7 7 7 7.",
        '{"move": "77"} {"move": "3"}',
        "我出 77 还是 3 呢",
        "[" * 10**6,
        "<think>" * 10**5,
    ],
    ids=lambda answer: answer[:30],
)
def test_nothing_is_guessed(leading, answer):
    assert refused(answer, leading)


def test_a_move_with_kickers_is_not_cut_short(leading):
    for answer in (
        "I'll play 777 with 3.",
        "I play 7, 7, 7, and 3",
        "Play 777 with a 3",
        "我出777，带3",
    ):
        assert move_in(answer, leading) == "3777"


def test_an_article_is_no_ace(leading):
    answers = "I'll play a 777.", "I'll play a 7.", "I'll play A 777."
    assert [move_in(answer, leading) for answer in answers] == ["777", "7", "777A"]


def test_an_illegal_choice_gets_the_games_reason_and_no_other_move(leading):
    assert "lacks 'KK'" in refused("[77] is too low.\n[KK]", leading)
    assert "lacks 'KK'" in refused("I'll play K K.", leading)
    assert "may not pass" in refused("pass", leading)


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("Hit me!", "hit"),
        ("STAND", "stand"),
        ("No, that is too risky. I'll stand.", "stand"),
        ("I don't want to hit, so I will stand.", "stand"),
        ("I choose [stand]. It is better than [hit].", "stand"),
        ("[hit] is risky. I'll go with [stand].", "stand"),
        ("Stand, because a hit may bust.", "stand"),
        ("I'll play it safe. I choose to stand.", "stand"),
        ("我选择停牌。", "stand"),
        ("我要牌", "hit"),
        ("Standing is best, since a hit busts.", None),
        ("I should not hit.", None),
        ("Do not [hit].", None),
        ("Hit or stand?", None),
        ("Your legal moves: [stand], [hit]", None),
        ("Yes, this is a game of cards.", None),
        ("The dealer will hit.", None),
        ("I'll stand. It is too risky to [hit].", None),
        ("**[hit]**\nToo risky.\nFinal answer: [stand]", None),
        ("Final answer: [hit] or [stand]", None),
        ("[hit] is risky, so standing is best.", None),
        ("Should I stand?\nYes.", None),
    ],
)
def test_words_are_moves_only_where_they_are_chosen(hitting, answer, move):
    assert move_in(answer, hitting) == move if move else refused(answer, hitting)


@pytest.mark.parametrize("env_id", IDS)
def test_every_legal_move_is_read_back(env_id):
    env = gymnasium.make(env_id, **({} if "Spider" in env_id else {"opponent": None})).unwrapped
    env.reset(seed=1)
    rng = random.Random(0)
    for _ in range(25):
        turn = env.turn()
        move = rng.choice(turn.legal_moves)
        for form in ("[{}]", "Hmm.\n[{}]", "I'll play {}.", '{{"move": "{}"}}', "Move: {}"):
            assert move_in(form.format(move), turn) == move
        if [env.step(action)[2] for action in env.actions_for(move)][-1]:
            env.reset()
