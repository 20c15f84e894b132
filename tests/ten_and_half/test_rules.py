import itertools
import re

import gymnasium
import numpy as np
import pytest

from tests.support import reference_games, shuffled_deck

ID = "TenAndHalf-v0"


def totals_in(env, observation):
    """Own and other. A bust total reads as 11."""
    fields = env.unwrapped.observation_fields
    return [observation[fields[name]].argmax() / 2 for name in ("own_total", "other_total")]


def shown_totals(env):
    return [float(total) for total in re.findall(r"total ([\d.]+)", env.render())]


def test_the_reference_games_replay():
    env, games = gymnasium.make(ID, render_mode="ansi"), reference_games("ten_and_half")
    assert len(games) == 400
    for game in games:
        (observation, _), over = env.reset(options={"deck": game["deck"]}), False
        for move, totals in zip(game["actions"], game["totals_at_decisions"], strict=True):
            assert not over
            assert totals_in(env, observation) == [min(total, 11) for total in totals]
            observation, reward, over, _, _ = env.step(["stand", "hit"].index(move))
        assert over
        assert shown_totals(env) == game["final_totals"]
        assert reward == {"win": 1, "draw": 0, "loss": -1}[game["result"]]


def plain_game(deck, ten_is_half, hits):
    """The five rules as written. Returns each decision, the totals and the player's reward."""
    values = {"A": 1, "J": 0.5, "Q": 0.5, "K": 0.5, "10": 0.5 if ten_is_half else 10}
    cards = (values.get(card[:-1]) or int(card[:-1]) for card in deck)
    totals, decisions = [0, 0], []

    def takes(seat):
        if totals[seat] >= 10.5:
            return False
        decisions.append((seat, next(hits)))
        return decisions[-1][1]

    while True:
        totals[0] += next(cards)
        if takes(1):
            totals[1] += next(cards)
        if not takes(0):
            break
    while totals[0] <= 10.5 and takes(1):
        totals[1] += next(cards)
    player, dealer = (total if total <= 10.5 else -1 for total in totals)
    return decisions, totals, (player > dealer) - (player < dealer)


@pytest.mark.parametrize("ten_is_half", [False, True])
def test_both_seats_follow_a_plain_model(ten_is_half):
    env = gymnasium.make(ID, opponent=None, ten_is_half=ten_is_half, render_mode="ansi")
    rng = np.random.default_rng(0)
    for seed in range(1500):
        deck, hits = shuffled_deck(ID, seed), (int(rng.random() < 0.7) for _ in itertools.count())
        decisions, totals, reward = plain_game(deck, ten_is_half, hits)
        (_, info), over = env.reset(options={"deck": deck}), False
        for seat, hit in decisions:
            assert (info["seat"], over) == (seat, False)
            _, _, over, _, info = env.step(hit)
        assert (over, shown_totals(env)) == (True, totals)
        assert info["rewards"].tolist() == [reward, -reward]


def test_the_learner_as_dealer_sees_the_phase_and_the_cards():
    top = ["9S", "KH", "10D"]
    deck = top + [card for card in shuffled_deck(ID, 0) if card not in top]
    env = gymnasium.make(ID, seat=1, render_mode="ansi")
    fields = env.unwrapped.observation_fields
    observation, _ = env.reset(options={"deck": deck})
    assert (totals_in(env, observation), observation[fields["player_done"]]) == ([0, 9], 0)
    observation, *_ = env.step(1)
    assert (totals_in(env, observation), observation[fields["player_done"]]) == ([0.5, 9], 1)
    assert observation[fields["cards_left"]].tolist() == [11 / 16, *[1] * 8, 3 / 4, 1]
    assert env.step(1)[1:3] == (1, True)
    assert " ".join(env.render().split()) == "Player total 9 9S Dealer total 10.5 KH 10D"
