import numpy as np
import pytest

import card_agents
from card_agents.games.dou_dizhu import features, probabilities
from card_envs.dou_dizhu import counts, decomposition
from card_envs.dou_dizhu import house_player as house
from card_envs.dou_dizhu.actions import MAIN_PART, PAIR, SOLO
from card_envs.dou_dizhu.batch import whole_moves
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, all_seats, deck_with, play, random_steps


def move_of(agent, env):
    """The whole move that the agent makes, an action at a time."""
    made = len(env.history())
    while len(env.history()) == made:
        observations, masks = env.batch.observe(np.array([0]))
        env.step(agent.act(observations[0], masks[0]))
    return env.history()[-1][1]


@pytest.mark.parametrize(
    ("hand", "fewest"),
    [
        ("3", 1),
        ("3579", 4),
        ("34567BR", 2),
        ("3334", 1),
        ("33344456", 1),
        ("3456777789T", 2),
        ("3455667789", 2),
    ],
)
def test_a_hand_is_decomposed_into_few_moves(hand, fewest):
    assert decomposition.decompose(counts.from_text(hand))[1] == fewest


def test_rule_plays_alike_inside_the_env_and_as_an_agent():
    agent = card_agents.make("rule", BIDDING)
    for envs, observations, info in random_steps(BIDDING, 32, 100):
        actions = agent.act(observations, info["action_mask"])
        for game, action in enumerate(actions):
            state = envs.batch.state(game)
            assert state.over or house.choose(state) == action


@pytest.mark.parametrize(
    ("hand", "bid"), [("BR2222AAAKKK34567", "bid 3"), ("3345578899JJQQ44K", "bid 0")]
)
def test_rule_bids_on_its_hands_strength(hand, bid):
    env, *_ = all_seats(BIDDING, deck_with(hand))
    assert move_of(card_agents.make("rule", BIDDING), env) == bid


def test_rule_beats_the_landlord_but_not_its_partner():
    deck = deck_with("3K", "K", "A3344557799JJQQ88")
    for before, answer in ((("3", "K"), "pass"), (("K", "pass"), "A")):
        env, *_ = all_seats(NO_BIDDING, deck)
        play(env, *before)
        assert move_of(card_agents.make("rule", NO_BIDDING), env) == answer


def test_rule_leads_its_lowest_solo_to_a_partner_on_its_last_card():
    deck = deck_with("6", "355667788TTQQ2B44", "3456789TJQKA999JK")
    env, *_ = all_seats(NO_BIDDING, deck)
    play(
        env, "6", "pass", "J", "pass", "pass", "3456789TJQKA", "pass", "pass", "99", "pass", "pass"
    )
    play(env, "9", "pass", "B", "pass", "pass")
    assert move_of(card_agents.make("rule", NO_BIDDING), env) == "3"


def test_rule_beats_random():
    result = card_agents.evaluate("rule", NO_BIDDING, episodes=300, opponent="random")
    assert result.games == 600 and result.win_rate_interval[0] > 0.9
    sides = result.figures["landlord_win_rate"].mean, result.figures["peasant_win_rate"].mean
    assert np.mean(sides) == pytest.approx(result.win_rate)


def test_with_bidding_equal_players_score_nothing_over_the_three_seats():
    result = card_agents.evaluate("rule", BIDDING, episodes=200)
    assert result.games == 600 and result.figures["score"].mean == 0
    assert result.figures["landlord_score"].mean == pytest.approx(
        -2 * result.figures["peasant_score"].mean
    )


def test_the_probability_of_being_beaten_agrees_with_dealing_the_cards():
    pool, rng = "33456778899TJJQKKAA22R", np.random.default_rng(0)
    table = np.zeros(probabilities.HOLDINGS_SHAPE[1:], np.float32)
    probabilities.fill_holdings(table, 0, counts.from_text(pool), 8)
    hands = ["".join(rng.permutation(list(pool))[:8]) for _ in range(4000)]
    for kind, rank, beaters in ((SOLO, "2", ["R"]), (PAIR, "K", ["AA", "22"])):
        dealt = np.mean([any(h.count(b[0]) >= len(b) for b in beaters) for h in hands])
        main = int(MAIN_PART[kind, 1, counts.RANK_NAMES.index(rank)])
        assert probabilities.p_beats(table, 8, main) == pytest.approx(dealt, abs=0.03)


def test_a_move_has_the_same_features_at_each_of_its_steps():
    env, observation, _ = all_seats(NO_BIDDING, deck_with("333444"))
    before = whole_moves(observation[None])
    main = env.actions_for(
        next(move for move in env.legal_moves() if len(move) == 8 and "333444" in move)
    )[0]
    later = env.step(main)[0][None]
    position, moves, _ = features.policy_features(observation[None], before)
    position_later, moves_later, _ = features.policy_features(later, whole_moves(later))
    np.testing.assert_array_equal(position, position_later)
    np.testing.assert_array_equal(moves[before.actions[:, 0] == main], moves_later)
