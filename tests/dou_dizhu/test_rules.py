import gymnasium
import numpy as np
import pytest

from card_envs.core.cards import NAMES
from card_envs.dou_dizhu import view
from card_envs.render.text import cards_text
from tests.dou_dizhu.deals import (
    BIDDING,
    NO_BIDDING,
    all_seats,
    deck_with,
    hands_of,
    play,
    random_steps,
)

# Seats 0 and 1 can each go out in a chain, a bomb or the rocket, and a trio with its kicker.
RACE = deck_with("3456789TJQKA2222K", "56789TJQKA33355BR", bottom="444")
RACE_MOVES = "3456789TJQKA pass pass 2222 pass pass 444K"
PEASANT_RUNS_OUT = "BR pass pass 56789TJQKA pass pass 33355"
ONE_MOVE_SEED = 16652  # deals the landlord twenty cards that are one move


def state_of(env):
    return env.batch.state()


def test_the_deal_goes_round_and_hands_show_from_high_to_low():
    env, *_ = all_seats(BIDDING, list(NAMES))
    shown = [cards_text(view.hand(state_of(env), seat), "en") for seat in range(3)]
    assert shown[0] == "2C AS AD KS QH JC 10S 10D 9H 8C 7S 7D 6H 5C 4S 4D 3H"
    assert shown[2].startswith("2H AC KC QS QD")
    assert cards_text(view.bottom(state_of(env)), "en") == "RJ BJ KD"


@pytest.mark.parametrize(
    ("bids", "landlord"),
    [("3", 0), ("13", 1), ("100", 0), ("020", 1), ("120", 1), ("001", 2), ("123", 2)],
)
def test_the_highest_bidder_takes_the_bottom_cards_and_leads(bids, landlord):
    deck = deck_with()
    env, *_ = all_seats(BIDDING, deck)
    observation, _, over, _, info = play(env, *(f"bid {bid}" for bid in bids))
    assert (info["seat"], over) == (landlord, False)
    held = 4 * observation[env.observation_fields["hand"]]
    assert held.tolist() == [hands_of(deck, landlord)[landlord].count(r) for r in "3456789TJQKA2BR"]
    assert "pass" not in env.legal_moves()


def test_a_bid_must_pass_or_be_higher():
    env, *_ = all_seats(BIDDING)
    assert env.legal_moves() == ["bid 0", "bid 1", "bid 2", "bid 3"]
    play(env, "bid 2")
    assert env.legal_moves() == ["bid 0", "bid 3"]


def test_when_all_pass_the_game_ends_with_nothing():
    env, *_ = all_seats(BIDDING, reward="score")
    _, _, over, _, info = play(env, "bid 0", "bid 0", "bid 0")
    assert over and info["rewards"].tolist() == [0, 0, 0] and not info["is_success"]


@pytest.mark.parametrize(
    ("bids", "moves", "scores"),
    [
        pytest.param("", RACE_MOVES, [4, -2, -2], id="a bomb, and no spring without bidding"),
        pytest.param("3", RACE_MOVES, [24, -12, -12], id="a bomb and a spring"),
        pytest.param(
            "200", "K A pass 2222 pass pass 3456789TJQKA pass pass 444", [8, -4, -4], id="no spring"
        ),
        pytest.param("100", f"K {PEASANT_RUNS_OUT}", [-8, 4, 4], id="rocket and peasants' spring"),
        pytest.param("100", f"K pass pass 2222 {PEASANT_RUNS_OUT}", [-8, 4, 4], id="bomb, rocket"),
    ],
)
def test_scores(bids, moves, scores):
    for reward, paid in (("score", scores), ("win", np.sign(scores).tolist())):
        env, *_ = all_seats(BIDDING if bids else NO_BIDDING, RACE, reward=reward)
        _, _, over, _, info = play(env, *(f"bid {bid}" for bid in bids), *moves.split())
        assert over and info["rewards"].tolist() == paid
        assert state_of(env).scores.tolist() == scores


@pytest.mark.parametrize(
    ("moves", "paid"),
    [((), [-96, 48, 48]), (("bid 3",), [-96, 48, 48]), (("bid 3", "2222"), [96, -48, -48])],
)
def test_an_illegal_action_loses_with_every_bomb_and_a_spring(moves, paid):
    env = gymnasium.make(BIDDING, opponent=None, reward="score").unwrapped
    env.reset(options={"deck": RACE})
    for move in moves:
        play(env, move)
    _, _, over, _, info = env.step(309)
    assert over and info["illegal_action"] and info["rewards"].tolist() == paid


def action_tree(env, actions=()):
    """Every sequence of masked-in actions up to the end of the move."""
    for action in np.flatnonzero(env.action_masks()).tolist():
        twin = env.clone()
        twin.step(action)
        if len(twin.history()) > len(env.history()):
            yield twin.history()[-1][1], [*actions, action]
        else:
            endings = list(action_tree(twin, (*actions, action)))
            assert sorted(twin.legal_moves()) == sorted(move for move, _ in endings) != []
            yield from endings


@pytest.mark.parametrize(
    ("hand", "bottom"),
    [("33344455566677788", "8BR"), ("33334444555566667", "777"), ("KKKAAA2222BR", "")],
)
def test_the_masks_reach_each_legal_move_once_and_no_dead_end(hand, bottom):
    env, *_ = all_seats(NO_BIDDING, deck_with(hand, bottom=bottom))
    reached = list(action_tree(env))
    assert sorted(move for move, _ in reached) == sorted(env.legal_moves())
    assert all(env.actions_for(move) == actions for move, actions in reached)


def test_an_action_is_refused_exactly_when_it_is_masked_out():
    rng = np.random.default_rng(0)
    envs = gymnasium.make_vec(BIDDING, 256, opponent=None, on_illegal="ignore")
    _, info = envs.reset(seed=0)
    for _ in range(300):
        masks = info["action_mask"]
        legal = (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        actions = np.clip(legal + rng.integers(-2, 3, 256) * rng.integers(2, size=256), 0, 327)
        *_, info = envs.step(actions)
        assert (info["illegal_action"] == (masks[np.arange(256), actions] == 0)).all()


def test_scores_of_random_games_sum_to_zero():
    paid = np.concatenate(
        [info["rewards"] for *_, info in random_steps(BIDDING, 64, 300, reward="score")]
    )
    assert paid.any(axis=1).sum() > 100 and not paid.sum(axis=1).any()


def test_a_given_deck_that_ends_before_the_learners_turn_raises():
    ten_pairs = deck_with("33445566778899TTJ", bottom="JQQ")
    with pytest.raises(ValueError, match="before the learner's first turn"):
        gymnasium.make(NO_BIDDING, seat=1).reset(options={"deck": ten_pairs})


def test_a_drawn_deal_that_ends_before_the_learners_turn_is_dealt_again():
    one_move, *_ = all_seats(NO_BIDDING, seed=ONE_MOVE_SEED)
    assert max(map(len, one_move.legal_moves())) == 20
    env = gymnasium.make(NO_BIDDING, seat=1).unwrapped
    _, info = env.reset(seed=ONE_MOVE_SEED)
    assert env.deck() != one_move.deck()
    assert info["seat"] == 1 and len(env.history()) == 1 and "pass" in env.legal_moves()


def test_bad_options_name_the_choices():
    with pytest.raises(ValueError, match="'win', 'score'"):
        gymnasium.make(BIDDING, reward="points")
    with pytest.raises(ValueError, match="True, False"):
        gymnasium.make(BIDDING, bidding="yes")
