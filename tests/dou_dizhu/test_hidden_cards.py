from collections import Counter

import numpy as np
import pytest

from card_envs.core.cards import NAMES
from card_envs.dou_dizhu import DouDizhu, observation, view
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, all_seats, deck_with, play, rank_of

GAME = DouDizhu()


def positions(env_id, seed):
    """The env at each step of a random game."""
    env, *_ = all_seats(env_id, seed=seed)
    rng, over = np.random.default_rng(seed), False
    while not over:
        yield env
        over = env.step(rng.choice(np.flatnonzero(env.action_masks())))[2]


def seen_by(env, seat):
    state, out = env.batch.state(), np.zeros(GAME.layout.size, np.float32)
    observation.observe(state, seat, out)
    return out.tolist(), GAME.text(state, seat, "en")


def hands(env):
    return [view.hand(env.batch.state(), seat) for seat in range(3)]


def swapped(deck, first, second):
    deck = list(deck)
    deck[first], deck[second] = deck[second], deck[first]
    return deck


@pytest.mark.parametrize(("env_id", "other_place"), [(NO_BIDDING, 2), (BIDDING, 2), (BIDDING, 51)])
def test_deals_that_differ_in_hidden_cards_look_the_same(env_id, other_place):
    deck = deck_with("3", "B", "4", bottom="5")
    one, seen, info = all_seats(env_id, deck)
    other, seen_too, info_too = all_seats(env_id, swapped(deck, 1, other_place))
    np.testing.assert_equal((seen, info), (seen_too, info_too))
    assert seen_by(one, 0) == seen_by(other, 0)
    assert seen_by(one, 1)[0] != seen_by(other, 1)[0]
    assert hands(one.clone(resample=5)) == hands(other.clone(resample=5))


def test_a_half_chosen_move_is_hidden_from_the_others():
    env, *_ = all_seats(NO_BIDDING, deck_with("3334"))
    before = [seen_by(env, seat) for seat in range(3)]
    env.step(env.actions_for("3334")[0])
    assert [seen_by(env, seat) == before[seat] for seat in range(3)] == [False, True, True]


@pytest.mark.parametrize("seed", range(6))
def test_resampling_keeps_what_the_seat_knows_and_forgets_the_rest(seed):
    changed = 0
    for step, env in enumerate(positions(BIDDING, seed)):
        twin = env.clone(resample=step)
        state = twin.batch.state()
        assert seen_by(twin, state.seat) == seen_by(env, state.seat)
        assert sorted(state.deck) == list(range(54))
        assert twin.legal_moves() == env.legal_moves()
        for seat, hand in enumerate(hands(twin)):
            held = 4 * np.array(seen_by(twin, seat)[0][observation.LAYOUT.fields["hand"]])
            ranks = Counter(rank_of(NAMES[card]) for card in hand)
            assert held.tolist() == [ranks[rank] for rank in "3456789TJQKA2BR"]
        if state.landlord >= 0:
            unplayed = set(view.bottom(state)) & set(hands(env)[state.landlord])
            assert unplayed <= set(hands(twin)[state.landlord])
        assert hands(twin.clone(resample=0)) == hands(env.clone(resample=0))
        changed += hands(twin) != hands(env)
    assert changed > step / 2


def test_resampling_deals_each_hidden_card_to_each_place_alike():
    env, *_ = all_seats(BIDDING, deck_with("3456789TJQKA2B345"))
    big_joker = NAMES.index("RJ")
    with_next = np.mean([big_joker in hands(env.clone(resample=seed))[1] for seed in range(1500)])
    assert with_next == pytest.approx(17 / 37, abs=0.04)


def test_the_observation_shows_the_table_from_the_seat_to_act():
    env, *_ = all_seats(BIDDING, deck_with("55599", "3334", "7777", bottom="2BR"))
    play(env, "bid 1", "bid 2", "bid 0", "3334", "7777", "pass", "BR", "pass", "pass", "2", "pass")
    seen = np.array(seen_by(env, 0)[0])
    fields = {name: seen[place] for name, place in env.observation_fields.items()}

    def ranks(name):
        rows = (4 * fields[name]).astype(int).reshape(-1, 15)
        return ["".join(np.repeat(list("3456789TJQKA2BR"), row)) for row in rows]

    assert ranks("bottom") == ["2BR"]
    assert ranks("played") == ["", "33342BR", "7777"]
    assert ranks("latest_cards") == ["", "2", "", "", "BR", ""]
    assert ranks("to_beat_cards") == ["2"]
    assert len(ranks("unseen")[0]) == 26
    assert fields["latest_passes"].tolist() == [1, 0, 1, 1, 0, 1]
    assert 20 * fields["cards_left"] == pytest.approx([17, 13, 13])
    assert fields["landlord"].tolist() == fields["to_beat_by"].tolist() == [0, 1, 0]
    assert fields["bids"].reshape(3, 4).argmax(axis=1).tolist() == [1, 2, 0]
    assert (3 * fields["bid"][0], 15 * fields["doublings"][0]) == pytest.approx((2, 2))
