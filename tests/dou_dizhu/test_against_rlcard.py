"""RLCard defines the set of moves, so it is the oracle for them."""

from collections import Counter

import numpy as np
import pytest
from rlcard.games.base import Card
from rlcard.games.doudizhu import Game, Judger
from rlcard.games.doudizhu.utils import CARD_TYPE, ID_2_ACTION

from card_envs.dou_dizhu import actions, counts, legal, moves
from tests.dou_dizhu.deals import NO_BIDDING, all_seats, deck_with, hands_of, play

RARE_HANDS = [
    ("33344455566677788", "8BR"),
    ("333444555666777TT", "T2B"),
    ("33334444555566667", "777"),
    ("JJJQQQKKKAAA2222B", "R33"),
    ("33445566778899TTJ", "JQQ"),
    ("3456789TJQKA2222B", "RAA"),
    ("444555666777", ""),
    ("33344455566699TTJ", "JQQ"),
]


def rlcard_game(hands):
    game = Game()
    game.init_game()
    for player, hand in zip(game.players, hands, strict=True):
        player.set_current_hand([Card(r + "J", "") if r in "BR" else Card("S", r) for r in hand])
    game.judger = Judger(game.players, game.np_random)
    return game


def play_in_step(deck, rng):
    env, _, info = all_seats(NO_BIDDING, deck)
    game, over = rlcard_game(hands_of(deck)), False
    while not over:
        assert info["seat"] == game.round.current_player
        ours = env.legal_moves()
        assert sorted(ours) == sorted(set(game.get_state(info["seat"])["actions"]))
        move = ours[rng.integers(len(ours))]
        game.step(move)
        _, _, over, _, info = play(env, move)
        assert over == game.is_over()
    assert (info["rewards"][0] > 0) == (game.winner_id == 0)


def test_random_games_have_the_same_legal_moves_at_every_turn():
    rng = np.random.default_rng(0)
    for seed in range(150):
        play_in_step(deck_with(seed=seed), rng)


@pytest.mark.parametrize(("hand", "bottom"), RARE_HANDS)
def test_hands_of_rare_kinds_have_the_same_legal_moves(hand, bottom):
    rng = np.random.default_rng(1)
    for seed in range(5):
        play_in_step(deck_with(hand, bottom=bottom, seed=seed), rng)


@pytest.mark.parametrize(
    "lead",
    ["333444", "3334445B", "33344455", "3334445566", "333355", "33335566", "334455", "333444555"],
)
def test_rare_kinds_have_the_same_answers(lead):
    deck = deck_with(lead, "777888999TTTT22JJ")
    env, *_ = all_seats(NO_BIDDING, deck)
    game = rlcard_game(hands_of(deck))
    play(env, lead)
    theirs = game.step(lead)[0]["actions"]
    assert len(theirs) > 2
    assert sorted(env.legal_moves()) == sorted(set(theirs))


def test_the_actions_reach_each_of_the_27472_moves_once():
    whole_deck = legal.TurnState(counts.WHOLE_DECK, actions.NOTHING, actions.NOTHING, 0)
    texts, mains, _ = zip(*moves.moves_with_text(whole_deck), strict=True)
    assert len(texts) + 1 == 27_472
    assert sorted([*texts, "pass"]) == sorted(ID_2_ACTION)
    assert list(Counter(actions.KIND[main] for main in mains).values()) == [
        *(15, 13, 13, 182, 156, 36, 52, 45, 21_822, 2_939, 1_326, 858, 13, 1)
    ]


def test_every_move_has_rlcards_kind_and_rank():
    whole_deck = legal.TurnState(counts.WHOLE_DECK, actions.NOTHING, actions.NOTHING, 0)
    classes = {}
    for text, main, _ in moves.moves_with_text(whole_deck):
        [(kind, weight)] = CARD_TYPE[0][text]
        assert classes.setdefault(main, (kind, int(weight))) == (kind, int(weight))
    for main, (kind, weight) in classes.items():
        for other, (other_kind, other_weight) in classes.items():
            higher = kind == other_kind and weight > other_weight
            trumps = kind != other_kind and kind in ("bomb", "rocket") and other_kind != "rocket"
            assert legal.beats(main, other) == (higher or trumps)
