"""The search's solvers against plain ones on RLCard's moves, and its sampling and inference."""

import itertools
from collections import Counter
from functools import cache

import numpy as np
import pytest
from rlcard.games.doudizhu import Judger
from rlcard.games.doudizhu.utils import CARD_TYPE

import card_agents
from card_agents.games.dou_dizhu.scorer import card_player
from card_agents.games.dou_dizhu.search.agent import forced_win
from card_agents.games.dou_dizhu.search.determinization import Determinizer
from card_agents.games.dou_dizhu.search.inference import History, importance_weights
from card_agents.games.dou_dizhu.search.rollouts import observations_of, roll_out
from card_agents.games.dou_dizhu.search.solvers import new_transposition_table, solve
from card_agents.training.new_deals import new_deals
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.counts import from_counts, size, to_text
from card_envs.dou_dizhu.observation import BID, BIDS
from tests.dou_dizhu.deals import (
    BIDDING,
    NO_BIDDING,
    all_seats,
    deck_with,
    in_order,
    play,
    random_steps,
    shipped_beliefs,
)


def minus(hand, cards):
    return in_order((Counter(hand) - Counter(cards)).elements())


@cache
def answers(hand, last):
    """With "" for a pass."""
    moves = sorted(Judger.playable_cards_from_hand(hand)) if hand else []
    if not last:
        return moves
    ((last_kind, last_rank),) = CARD_TYPE[0][last]

    def beats(move):
        ((kind, rank),) = CARD_TYPE[0][move]
        if kind == last_kind:
            return int(rank) > int(last_rank)
        return kind == "rocket" or (kind == "bomb" and last_kind != "rocket")

    return [*filter(beats, moves), ""]


def after(move, last, passed):
    return (move, False) if move else ("", False) if passed else (last, True)


def with_move(hands, seat, move):
    return tuple(minus(hand, move) if each == seat else hand for each, hand in enumerate(hands))


@cache
def landlord_wins(hands, seat, last, passed):
    if "" in hands:
        return hands[0] == ""
    return (any if seat == 0 else all)(
        landlord_wins(with_move(hands, seat, move), (seat + 1) % 3, *after(move, last, passed))
        for move in answers(hands[seat], last)
    )


@cache
def is_forced_win(own, deals, seat, last, passed):
    """`deals` are all that seat `own` must still reckon with. Its partner passes."""
    if "" in (hands := min(deals)):
        return hands[own] == ""
    partner = 0 not in (own, seat) and seat != own
    if partner and not last:
        return False
    outcomes = {}
    for hands in deals:
        for move in [""] if partner else answers(hands[seat], last):
            outcomes.setdefault(move, set()).add(with_move(hands, seat, move))
    return (any if seat == own else all)(
        is_forced_win(own, frozenset(then), (seat + 1) % 3, *after(move, last, passed))
        for move, then in outcomes.items()
    )


def possible_deals(state):
    own, hands = int(state["seat"]), list(map(to_text, state["hands"]))
    first, second = (seat for seat in range(3) if seat != own)
    pool = in_order(hands[first] + hands[second])
    shown = minus(to_text(state["bottom"]), to_text(state["played"][0]))
    for cards in set(itertools.combinations(pool, len(hands[first]))):
        hands[first], hands[second] = "".join(cards), minus(pool, cards)
        if not minus(shown, hands[0]):
            yield tuple(hands)


def table_of(state):
    seat = int(state["seat"])
    return seat, to_text(state["to_beat_cards"]), state["to_beat_by"] == (seat + 1) % 3


@pytest.fixture(scope="module")
def endgames():
    found = [
        (np.array([state], state.dtype), seen)
        for envs, observations, _ in random_steps(NO_BIDDING, 96, 200)
        for state, seen in zip(envs.states(), observations, strict=True)
        if sum(map(size, state["hands"])) <= 11 and not state["over"] and state["main"] < 0
    ]
    assert len(found) > 1000
    return found


def test_open_endgames_are_solved_as_by_plain_minimax(endgames):
    states = np.concatenate([each for each, _ in endgames], dtype=endgames[0][0].dtype)
    solved = np.empty(len(states), bool)
    solve(states, new_transposition_table(), solved)
    plain = [landlord_wins(tuple(map(to_text, s["hands"])), *table_of(s)) for s in states]
    assert solved.tolist() == plain
    assert 0.2 < solved.mean() < 0.8


def test_a_win_is_called_forced_just_when_it_is_in_every_possible_deal(endgames):
    longer_wins = 0
    for (state,), seen in endgames[::4]:
        (own, last, passed), deals = table_of(state), frozenset(possible_deals(state))
        moves = whole_moves(seen[None])
        row = forced_win(Determinizer(seen), moves)
        assert (row >= 0) == is_forced_win(own, deals, own, last, passed)
        if row >= 0:
            move = to_text(from_counts(moves.cards[row]))
            then = frozenset(with_move(hands, own, move) for hands in deals)
            assert is_forced_win(own, then, (own + 1) % 3, *after(move, last, passed))
            longer_wins += move != to_text(state["hands"][own])
    assert longer_wins > 20


def test_with_the_rocket_and_a_pair_it_lets_nobody_go_out():
    agent = card_agents.make("search", NO_BIDDING, nodes=1)
    env, *_ = all_seats(NO_BIDDING, deck_with("333444555666789TJ", bottom="JBR"))
    observation, *_, info = play(env, "333444555666789T", "pass", "pass")
    assert agent.win_chance(observation, info["action_mask"]) == 1
    rng = np.random.default_rng(0)
    while env.legal_moves():
        mask = info["action_mask"]
        action = rng.choice(mask.nonzero()[0]) if info["seat"] else agent.act(observation, mask)
        observation, *_, info = env.step(action)
    assert info["rewards"][0] == 1


@pytest.mark.parametrize("is_uniform", [True, False])
@pytest.mark.parametrize("env_id", [BIDDING, NO_BIDDING])
def test_each_determinization_gives_the_same_observation(env_id, is_uniform):
    rng, checked, beliefs = np.random.RandomState(0), 0, None if is_uniform else shipped_beliefs()
    for _, observations, _ in random_steps(env_id, 4, 80):
        for seen in observations[whole_moves(observations).counts > 0]:
            deals, counts = Determinizer(seen).sample(6, rng, beliefs)
            shown = observations_of(deals, np.arange(len(deals)))
            if not deals["bidding"][0]:  # the card player is not told the bids
                shown[:, BIDS : BID + 1] = seen[BIDS : BID + 1]
            assert (shown == seen).all() and counts.sum() == 6
            checked += len(deals)
    assert checked > 1000


def test_games_that_share_evaluations_end_as_they_do_alone():
    player = card_player("trained-v0")
    deal = new_deals(player.game, range(1))
    seen = observations_of(deal, np.arange(1))[0]
    together, _ = Determinizer(seen).sample(40, np.random.RandomState(0))
    alone = together.copy()
    roll_out(together, player)
    for row in range(len(alone)):
        roll_out(alone[row : row + 1], player)
    assert np.mean((together["played"] == alone["played"]).all(axis=1)) > 0.9  # but for rounding


def turns_of(seat, games):
    """At each turn of the seat, in games of `trained`: its observation, the state and the moves."""
    (env, seen, info), player, moves = all_seats(NO_BIDDING), card_player("trained-v1"), []
    while games:
        if info["seat"] == seat:
            yield seen, env.batch.states().copy(), moves
        seen, _, over, _, info = env.step(player.act(seen, info["action_mask"]))
        if over:
            (seen, info), moves, games = env.reset(), [], games - 1
        elif env.batch.state()["main"] < 0:
            moves = [int(env.batch.state()["latest"][0]), *moves]


@pytest.mark.parametrize("seat", range(3))
def test_a_history_is_pieced_together_and_never_invented(seat):
    whole, with_gaps = History(), History()
    for turn, (seen, _, moves) in enumerate(turns_of(seat, 4)):
        whole.update(seen)
        assert whole.moves == moves
        if turn % 5 > 1:
            with_gaps.update(seen)
            assert with_gaps.moves == moves[: max(len(with_gaps.moves), 6)]


def test_no_determinization_explains_the_moves_better_than_the_true_deal():
    beaten = []
    for seen, state, moves in list(turns_of(1, 4))[3::3]:
        deals, _ = Determinizer(seen).sample(20, np.random.RandomState(0))
        deals["hands"][-1] = np.roll(state["hands"][0], -1)
        rows, weights = importance_weights(
            deals, np.ones(len(deals)), moves, card_player("trained-v1"), 20, {1, 2}
        )
        assert weights[rows == len(deals) - 1] == pytest.approx([1], abs=0.01)
        beaten.append(np.mean(weights < 0.1))
    assert np.mean(beaten) > 0.5


def test_a_strong_hand_has_the_better_chance_in_the_bidding():
    agent, chances = card_agents.make("search", BIDDING, nodes=2000), []
    for hand in ("BR2222AAAAKKKQQQJ", "3344557788TTJQ69K"):
        _, seen, info = all_seats(BIDDING, deck_with(hand))
        chances.append(agent.win_chance(seen, info["action_mask"]))
    assert chances[0] > 0.9 > 0.6 > chances[1]


@pytest.mark.parametrize(("reward", "bombs"), [("win", 1), ("score", 2)])
def test_for_score_it_plays_its_bomb_rather_than_go_out_at_once(reward, bombs):
    agent = card_agents.make("search", NO_BIDDING, env_options={"reward": reward}, nodes=400)
    env, *_ = all_seats(NO_BIDDING, deck_with("333456789TJQKA222", bottom="2BR"), reward=reward)
    seen, *_, info = play(env, "3456789TJQKA", "pass", "pass", "BR", "pass", "pass")
    while env.legal_moves():
        seen, *_, info = env.step(agent.act(seen, info["action_mask"]))
    assert info["rewards"][0] > 0 and env.batch.state()["doublings"] == bombs
