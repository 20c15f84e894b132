from collections import Counter

import gymnasium
import numpy as np
import pytest

import card_agents
from benchmarks.jack_fishing_statistics import compare
from card_agents.games.jack_fishing import scorer
from card_envs.core.cards import NAMES
from tests.support import frozen, pick, reference_games, shuffled_deck

ID, CHOICE = "JackFishing-v0", "JackFishingChoice-v0"
RANKS = ["A", *map(str, range(2, 11)), "J", "Q", "K", "joker"]


def rank(card):
    return "joker" if card in ("BJ", "RJ") else card[:-1]


def test_the_reference_games_replay():
    env, games = gymnasium.make(ID, opponent=None).unwrapped, reference_games("jack_fishing")
    assert len(games) == 150
    for game in games:
        env.reset(options={"deck": game["deck"]})
        state, played, catches, over = env.batch.state(), [], Counter(), False
        while not over:
            _, _, over, _, info = env.step(0)
            played.append(NAMES[state["last_card"]])
            catches[rank(played[-1]) == "J"] += bool(state["last_catch"])
        assert (info["rewards"].argmax(), len(played)) == (game["winner"], game["turns"])
        assert (catches[True], catches[False]) == (game["jack_captures"], game["match_captures"])
        assert played == game.get("played", " ".join(played)).split()


@pytest.mark.parametrize("deal", ["alternate", "halves"])
def test_choices_follow_a_plain_model(deal):
    env = gymnasium.make(CHOICE, opponent=None, deal=deal)
    fields, rng = env.unwrapped.observation_fields, np.random.default_rng(0)
    for seed in range(8):
        deck = shuffled_deck(ID, seed)
        piles = [deck[0::2], deck[1::2]] if deal == "alternate" else [deck[:27], deck[27:]]
        (seen, info), row, seat, over = env.reset(options={"deck": deck}), [], 0, False
        while not over:
            pile, ranks = piles[seat], [rank(card) for card in row]
            hand = [RANKS[i] for i in np.nonzero(seen[fields["hand"]].reshape(3, -1))[1]]
            assert hand == [rank(card) for card in pile[:3]]
            assert [RANKS[i] for i in np.argsort(-seen[fields["row"]])[: len(row)]] == ranks
            assert round(54 * seen[fields["other_pile"]].item()) == len(piles[1 - seat])
            assert (info["seat"], info["action_mask"].sum()) == (seat, len(hand))
            action = pick(info["action_mask"], rng)
            row.append(card := pile.pop(action))
            if ranks and (rank(card) == "J" or rank(card) in ranks):
                first = 0 if rank(card) == "J" else ranks.index(rank(card))
                pile += row[first:]
                del row[first:]
            seen, reward, over, _, info = env.step(action)
            assert (over, reward) == ((False, 0) if pile else (True, -1))
            seat = 1 - seat


@pytest.mark.parametrize(("env_id", "seen"), [(ID, []), (CHOICE, [0, 2, 4])])
def test_face_down_cards_stay_hidden(env_id, seen):
    deck = shuffled_deck(ID, 0)
    hidden = iter([card for place, card in enumerate(deck) if place not in seen][::-1])
    other = [card if place in seen else next(hidden) for place, card in enumerate(deck)]
    env = gymnasium.make(env_id, render_mode="ansi")
    views = [frozen((env.reset(options={"deck": each}), env.render())) for each in (deck, other)]
    assert views[0] == views[1]


def test_many_games_agree_with_the_known_statistics():
    rows = compare(20_000)
    assert [row.name for row in rows if not row.agrees] == []
    assert len(rows) == 3


def test_greedy_takes_the_largest_catch_and_spares_jacks():
    def choice(row, hand):
        # Seat 0 and seat 1 lay the row in turn; then seat 0 holds `hand`.
        rest = [card for card in shuffled_deck(ID, 0) if card not in row + hand]
        own, others = row[0::2] + hand, row[1::2]
        deck = own + rest[: 27 - len(own)] + others + rest[27 - len(own) :]
        env = gymnasium.make(CHOICE, deal="halves")
        observation, info = env.reset(options={"deck": deck})
        for _ in row[0::2]:
            observation, *_, info = env.step(0)
        return card_agents.make("greedy", CHOICE).act(observation, info["action_mask"])

    row = ["2S", "3S", "4S", "5S"]
    assert choice(row, ["5H", "3H", "9H"]) == 1
    assert choice(row, ["3H", "9H", "JH"]) == 2
    assert choice(row, ["JH", "9H", "2H"]) == 2
    assert choice([], ["JH", "9H", "2H"]) == 1


def test_games_cut_off_are_unfinished_and_count_against_the_win_rate():
    result = card_agents.evaluate("greedy", CHOICE, episodes=60, opponent="greedy")
    assert result.unfinished > 0
    assert result.wins + result.losses + result.unfinished == 60
    assert result.win_rate == result.wins / 60


def test_trained_beats_greedy_and_top():
    assert card_agents.evaluate("trained", CHOICE, episodes=200).win_rate > 0.9
    result = card_agents.evaluate("trained", CHOICE, episodes=100, opponent="greedy")
    assert result.wins > 1.5 * result.losses


def test_the_features_of_a_card_are_what_playing_it_brings():
    env = gymnasium.make(CHOICE, opponent=None).unwrapped
    seen, info = env.reset(seed=0)
    sums, brought = [], []
    for step in range(300):
        features, before = (
            scorer.card_features(seen[None], info["action_mask"][None])[0],
            env.snapshot(),
        )
        for action in np.flatnonzero(info["action_mask"]):
            twin = env.clone()
            twin.step(action)
            catch = twin.snapshot().pile_sizes[info["seat"]] + 1 - before.pile_sizes[info["seat"]]
            sums.append(np.convolve(features[action], np.ones(6)))
            brought.append((catch, twin.snapshot().row_length))
        seen, _, over, _, info = env.step(step % info["action_mask"].sum())
        if over:
            seen, info = env.reset()
    # For each of the two numbers, some six neighbouring features count it up to six.
    for numbers in np.minimum(brought, 6).T:
        assert len({*numbers}) > 4 and (np.transpose(sums) == numbers).all(axis=1).any()
