import json
import re
from collections import Counter

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.core.cards import NAMES
from card_envs.core.positions import as_read
from card_envs.dou_dizhu.counts import RANK_NAMES, to_text
from card_envs.dou_dizhu.positions import open_hands
from card_envs.dou_dizhu.view import move_in_words
from card_envs.render.text import cards_text
from card_envs.ten_and_half.view import hand
from tests.support import frozen, play_on
from tests.turns.support import (
    BIDDING,
    DOU,
    ENDGAME,
    JACK,
    SPIDER,
    TABLE,
    TEN,
    every_seat,
    in_mid_game,
    play,
    spider_position,
)


def at(env_id, position, seed=0, **options):
    env = gymnasium.make(env_id, **every_seat(env_id) | options).unwrapped
    env.reset(seed=seed, options={"position": position})
    return env


def written(env_id, env):
    state, turn = env.snapshot(), env.turn()
    if env_id == TEN:
        cards = ([NAMES[card] for card in hand(state, seat)] for seat in (0, 1))
        return dict(zip(("player", "dealer"), cards, strict=True))
    if "Spider" in env_id:
        return spider_position(env)
    return {
        "seat": turn.seat,
        "hand": to_text(state.hands[turn.seat] + state.played[turn.seat]),
        "bottom": to_text(state.bottom) if state.landlord >= 0 else "",
        "moves": [move for _, move in turn.history],
    }


@pytest.mark.parametrize("env_id", [TEN, DOU, BIDDING, SPIDER, "SpiderSolitaireSameSuit-v0"])
def test_every_position_of_a_real_game_can_be_written_down(env_id):
    checked = 0
    for seed in range(60):
        env = in_mid_game(
            env_id, seed, seed % 6 if env_id == TEN else seed * (1 + ("Spi" in env_id))
        )
        state = env.snapshot()
        if (env_id == TEN and state.seat) or ("Dou" in env_id and state.main >= 0):
            continue
        position, checked = json.dumps(written(env_id, env)), checked + 1
        twin, seat = at(env_id, position), int(state.seat)
        assert frozen(twin.observation_of(seat)) == frozen(env.observation_of(seat))
        assert twin.legal_moves() == env.legal_moves()
        ranks = [Counter(card[:-1] for card in each.hidden_cards(seat)) for each in (twin, env)]
        assert ranks[0] == ranks[1]
        again = at(env_id, as_read(position, env.batch.game))
        assert again.snapshot() == twin.snapshot()
        play_on(twin, 30)
    assert checked >= 10


def test_the_seed_deals_what_is_unknown_and_the_next_deal_is_the_usual_one():
    first, again, other = (at(DOU, TABLE, seed) for seed in (1, 1, 2))
    assert first.deck() == again.deck() != other.deck()
    plain = in_mid_game(DOU, 1, 0)
    assert frozen(first.reset()) == frozen(plain.reset())
    envs = gymnasium.make_vec(DOU, 4000)
    _, info = envs.reset(seed=1, options={"position": TABLE})
    assert {*info["seat"]} == {1}
    assert frozen(envs.unwrapped.batch.deck(0)) == again.deck()
    assert envs.unwrapped.action_history(2).tolist() == [[[-1, -1], [2, 0]]] * 4000
    # Of the 33 cards that may lie anywhere, 17 are seat 2's, and three are twos.
    twos = np.mean([to_text(hands[2]).count("2") for hands in envs.unwrapped.states()["hands"]])
    assert twos == pytest.approx(3 * 17 / 33, abs=0.05)


def test_opponents_play_on_to_the_learners_turn():
    env = at(DOU, TABLE | {"seat": 2}, opponent="rule")
    assert [seat for seat, _ in env.history()] == [0, 1]
    assert at(TEN, {"player": "5"}, seat=1, opponent="dealer").turn().seat == 1
    with pytest.raises(ValueError, match="ends before the learner's first turn"):
        at(DOU, {"hands": ["3", "4", "5"]}, seat=1, opponent="rule")


def test_the_other_adapters_start_there_too():
    wanted = frozen(at(DOU, TABLE).turn().observation)
    aec, sb3 = card_envs.make_aec(DOU), card_agents.make_vec_env(DOU, 2)
    aec.reset(options={"position": TABLE})
    sb3.set_options({"position": TABLE})
    assert frozen([aec.last()[0]["observation"], sb3.reset()[1]]) == [wanted] * 2


def test_a_turn_is_a_position_of_any_game():
    turn = in_mid_game(JACK, 0, 11).turn()
    env = at(JACK, turn)
    assert (env.turn().text, env.history()) == (turn.text, turn.history)
    with pytest.raises(ValueError, match="this turn is from a game of"):
        at("JackFishing-v0", turn)


def test_an_endgame_is_open_and_has_no_spring():
    position = {"hands": ["BR", "33334444555566667", "77788889999TTTTJJ"]}
    env = at(BIDDING, position, reward="score")
    assert env.hidden_cards(0) == []
    assert env.turn().sample(0).render() == env.turn().text
    assert "7♠" in env.turn().text or "7S" in env.turn().text
    assert play(env, "BR")[-1]["rewards"].tolist() == [4, -2, -2]
    env.reset()
    assert len(env.hidden_cards(0)) == 37


def test_the_shaped_reward_counts_from_the_position():
    env = in_mid_game(SPIDER, 0, 30, reward="shaped")
    world = at(SPIDER, spider_position(env), reward="shaped")
    assert world.snapshot().progress == env.snapshot().progress > 0


@pytest.mark.parametrize(
    ("env_id", "plain", "typed"),
    [
        (TEN, {"player": "AS 5S", "dealer": "10S"}, {"player": "a5", "dealer": 10}),
        (TEN, {"player": "AS 5H"}, "｛“player”：“黑桃A，5♥”｝"),
        (TEN, {"player": "AS 2S 3S", "dealer": "2H 5S 9S"}, {"player": "A23", "dealer": "9 5 2"}),
        (
            DOU,
            TABLE,
            TABLE | {"hand": "3 4 5 5 6 6 7 7 8 9 10 j q k k a 2", "bottom": "Q 小王 大王"},
        ),
        (DOU, ENDGAME, {"hands": [["3", "BJ", "RJ"], "对4", "5S 5H"]}),
        (DOU, ENDGAME, {"hands": [np.array([3, 20, 30]), "4D D4", [5, 5]]}),
        (DOU, {"hands": ["JA2", "3", "4"]}, {"hands": ["11 14 17", "3", "4"]}),
        (DOU, {"hands": ["A", "33", "R"]}, {"hands": ["AD", "3S 3D", "RJ"]}),
        (
            DOU,
            TABLE | {"moves": ["J", "pass", "2"]},
            TABLE | {"bottom": [12, 20, 30], "moves": [[11], [], [17]]},
        ),
    ],
)
def test_cards_are_typed_as_people_do(env_id, plain, typed):
    assert frozen(at(env_id, typed).turn().observation) == frozen(
        at(env_id, plain).turn().observation
    )


def test_every_printed_hand_reads_back():
    rng = np.random.default_rng(0)
    for _ in range(500):
        cards = rng.permutation(54).tolist()
        hands = [cards[: rng.integers(1, 21)], cards[20 : rng.integers(21, 25)]]
        ranks = [
            sorted((short_name(card) for card in each), key=RANK_NAMES.index) for each in hands
        ]
        for language in ("en", "zh"):
            for printed in (
                [cards_text(each, language) for each in hands],
                [move_in_words("".join(each), language) for each in ranks],
            ):
                read = open_hands({"hands": printed})[0]
                assert [sorted(each, key=RANK_NAMES.index) for each in read] == ranks


def short_name(card):
    return NAMES[card][0].replace("1", "T")


def test_spiders_longer_columns_may_stand_anywhere():
    usual = spider_position(in_mid_game(SPIDER, 0, 0))
    columns = [usual["columns"][place] for place in (0, 4, 5, 1, 6, 7, 2, 8, 9, 3)]
    for seed in range(3):
        env = at(SPIDER, usual | {"columns": columns}, seed)
        assert env.snapshot().face_down.tolist() == [5, 4, 4, 5, 4, 4, 5, 4, 4, 5]
        for world in (env, env.turn().sample(1)):
            cards = world.hidden_cards(0) + [column.split()[-1] for column in columns]
            assert set(Counter(cards).values()) == {4} and len(cards) == 104


def five_long_columns():
    position = spider_position(in_mid_game(SPIDER, 0, 0))
    position["columns"][4:6] = "## ## ## ## ## 5S", "## ## ## 5H"
    return position


def spider(first, **changes):
    position = spider_position(in_mid_game(SPIDER, 0, 0))
    return position | {"columns": [first, *position["columns"][1:]]} | changes


@pytest.mark.parametrize(
    ("env_id", "position", "cause"),
    [
        (TEN, {"player": "5S", "dealer": "5S"}, "'5S' is given more often"),
        (TEN, {"player": "J J J J J"}, "'J' is given more often"),
        (TEN, {"player": "9S 2H"}, "with 2H the player has 11"),
        (TEN, {"player": "9S", "dealer": "2H 3H"}, "3H is one card too many"),
        (TEN, {"player": "J Q K", "dealer": "9 9 9"}, "cannot take it"),
        (TEN, {"player": "BJ"}, "'BJ' is no card"),
        (TEN, {"player": ""}, "cannot be empty"),
        (TEN, {"dealer": "5"}, "'player' is missing"),
        (TEN, {"player": "5", "Dealer": "5"}, "unknown key 'Dealer'"),
        (TEN, {"player": None}, "must be cards as text"),
        (TEN, "5S 2H", "not valid JSON"),
        (TEN, '{"player": "5", "player": "6"}', "'player' is given twice"),
        (TEN, '{"player": "5", "ｐlayer": "6"}', "'player' is given twice"),
        (DOU, {"hands": ["3AD", "4", "5"]}, "can be read as 3A or as 3AR"),
        (DOU, {"hands": ["AD", "4", "5"]}, "can be read as A or as AR"),
        (DOU, {"hands": ["33RJ", "4", "5"]}, "can be read as 33JR or as 33R"),
        (DOU, TABLE | {"bottom": "BJAD"}, "can be read as JAB or as ABR"),
        (DOU, {"hands": [[3, 15], "4", "5"]}, "one or more of the ranks"),
        (SPIDER, five_long_columns, "5 columns have 5 face-down cards"),
        (
            DOU,
            TABLE | {"moves": ["3333"]},
            "move 1, '3333', is impossible: the hands hold 3 5 times",
        ),
        (
            DOU,
            TABLE | {"moves": ["9", "4"]},
            "move 2, '4', is impossible: 4 (solo) does not beat 9",
        ),
        (DOU, TABLE | {"moves": ["4", "R"]}, "lacks 'R'"),
        (DOU, TABLE | {"moves": ["4", "p", "R"]}, "hold R 2 times"),
        (DOU, TABLE | {"moves": ["333444", "p", "p", "888999TTTJJJ"]}, "too few cards left"),
        (DOU, TABLE | {"moves": "3"}, "must be a list"),
        (DOU, TABLE | {"hand": "345"}, "17 or 20 cards, not 3"),
        (DOU, TABLE | {"hand": TABLE["hand"] + "QBR"}, "seat 1 is a peasant"),
        (DOU, TABLE | {"bottom": ""}, "once there is a landlord"),
        (DOU, TABLE | {"seat": 3}, "'seat' must be"),
        (BIDDING, TABLE | {"moves": ["bid 1"]}, "before there is a landlord"),
        (BIDDING, TABLE | {"moves": ["333"]}, "the bidding is not over"),
        (BIDDING, TABLE | {"moves": ["0", "0", "0"], "bottom": ""}, "it ends the game"),
        (DOU, {"hands": ["3B", "4B", "5"]}, "hold B 2 times"),
        (DOU, {"hands": ["3", "", "5"]}, "one or more of the ranks"),
        (DOU, {"hands": ["3", "4"]}, "only for `advise`"),
        (SPIDER, lambda: spider("## ## ## ## ## 5D"), "column 1: '5D' is no card"),
        (SPIDER, lambda: spider("## ## ## ## 5S"), "103 cards"),
        (SPIDER, lambda: spider("## ## ## ## 5S ##"), "cannot follow"),
        (SPIDER, lambda: spider("## ## ## ## ## ## 5S"), "5 face-down cards, not 6"),
        (SPIDER, lambda: spider("## ## ## ## 5S 9H"), "only a deal can put 9H on 5S"),
        (SPIDER, lambda: spider("KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS"), "is finished"),
        (SPIDER, lambda: spider("5S", runs="SSSS"), "is there 5 times"),
        (SPIDER, lambda: spider("5S", runs="D"), "'runs' has 'D'"),
        (JACK, {"hands": []}, "no written form"),
    ],
)
def test_an_impossible_position_is_refused_and_loses_nothing(env_id, position, cause):
    env = in_mid_game(env_id, 0, 1)
    twin = env.clone()
    with pytest.raises(ValueError, match=f"position: .*{re.escape(cause)}"):
        env.reset(seed=5, options={"position": position() if callable(position) else position})
    assert play_on(env, 9) == play_on(twin, 9)
