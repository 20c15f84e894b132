from functools import cache

import numpy as np
import pytest

import card_agents
from card_agents.games.ten_and_half.keys import keys_seen, observations_of
from card_agents.games.ten_and_half.responses import equilibrium
from card_agents.games.ten_and_half.solver import graph_of
from card_envs.ten_and_half import TenAndHalf, observation
from tests.ten_and_half.support import draws

ID = "TenAndHalf-v0"


@cache
def plain_values(seat, done, player, dealer, left):
    """The player's reward if the seat stands and if it hits, by a plain expectiminimax."""
    if seat == 0:
        hits = [p * answering(player + card, dealer, rest) for card, p, rest in draws(left)]
        return finishing(player, dealer, left), sum(hits)
    then = finishing if done else choosing
    hits = [p * then(player, dealer + card, rest) for card, p, rest in draws(left)]
    return settled(player, dealer) if done else choosing(player, dealer, left), sum(hits)


def settled(player, dealer):
    lead = (player if player <= 21 else -1) - (dealer if dealer <= 21 else -1)
    return (lead > 0) - (lead < 0)


def finishing(player, dealer, left):
    if player > 21 or dealer >= 21:
        return settled(player, dealer)
    return min(plain_values(1, True, player, dealer, left))


def choosing(player, dealer, left):
    if player >= 21:
        return finishing(player, dealer, left)
    return max(plain_values(0, False, player, dealer, left))


def answering(player, dealer, left):
    if dealer >= 21:
        return choosing(player, dealer, left)
    return min(plain_values(1, False, player, dealer, left))


@pytest.mark.parametrize(("ten_is_half", "value"), [(False, -0.146131987), (True, -0.167090053)])
def test_the_value_of_the_game(ten_is_half, value):
    assert equilibrium(TenAndHalf(ten_is_half)).reward(0) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("ten_is_half", [False, True])
def test_it_plays_as_a_plain_model_does_in_both_seats(ten_is_half):
    game = TenAndHalf(ten_is_half)
    graph = graph_of(game)
    numbers = np.random.default_rng(0).choice(np.concatenate(graph.layers[21:]), 200)
    seen, wanted = observations_of(graph.keys[numbers]), []
    assert (graph.numbers(keys_seen(seen)) == numbers).all()
    for each in seen:
        seat, done = int(each[observation.IS_DEALER]), bool(each[observation.PLAYER_DONE])
        totals = np.flatnonzero(each[: observation.CARDS_LEFT]) % (observation.BUST + 1)
        left = each[observation.CARDS_LEFT : observation.IS_DEALER] * observation.MOST_OF_A_VALUE
        position = *totals[:: -1 if seat else 1].tolist(), tuple(map(round, left))
        wanted.append(np.array(plain_values(seat, done, *position)) * (-1 if seat else 1))
    assert equilibrium(game).action_values(numbers) == pytest.approx(np.array(wanted), abs=1e-13)
    agent = card_agents.make("equilibrium", ID, env_options={"ten_is_half": ten_is_half})
    hits = [hit > stand + 1e-12 for stand, hit in wanted]
    assert agent.act(seen, np.ones((len(seen), 2))).tolist() == hits and 0 < np.mean(hits) < 1


def test_no_player_earns_more_against_it():
    result = card_agents.evaluate("equilibrium", ID, opponent="equilibrium", episodes=9)
    assert result.exact.expected_reward == pytest.approx(-0.146131987, abs=1e-9)
    assert result.exact.regret == 0
