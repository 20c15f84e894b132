import gymnasium
import numpy as np
import pytest

from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.batch import all_hands, whole_moves
from tests.dou_dizhu.deals import BIDDING, RANKS, random_steps

GAME = DouDizhu()


def test_whole_moves_are_the_legal_moves_with_their_actions_and_cards():
    in_mid_move = finished = 0
    for envs, observations, _ in random_steps(BIDDING, 12, 120):
        moves = whole_moves(observations)
        for game in range(12):
            state, own = envs.batch.state(game), moves.of([game])
            texts = [] if state.over else GAME.legal_moves(state)
            for text, actions, cards in zip(texts, own.actions, own.cards, strict=True):
                assert actions[actions >= 0].tolist() == GAME.actions_for(state, text)
                assert cards.tolist() == [text.count(r) * ("bid" not in text) for r in RANKS]
            in_mid_move += state.main >= 0
            finished += state.over
    assert in_mid_move and finished


def test_best_finds_each_games_highest_score():
    *_, (_, observations, _) = random_steps(BIDDING, 20, 9)
    observations[3] = 0
    moves = whole_moves(observations)
    scores = np.random.default_rng(0).random(len(moves.actions))
    best = moves.best(scores)
    assert best[3] == -1
    assert scores[np.delete(best, 3)].tolist() == [
        scores[moves.games == game].max() for game in range(20) if game != 3
    ]
    with pytest.raises(ValueError, match="one number for each"):
        moves.best(scores[1:])


def test_all_hands_has_each_seats_own_hand():
    for envs, observations, info in random_steps(BIDDING, 8, 60):
        hands = all_hands(envs)
        assert (hands[np.arange(8), info["seat"]] == 4 * observations[:, :15]).all()
        assert (hands.sum(axis=1) <= 4 * (observations[:, :15] + observations[:, 15:30])).all()


def test_wrong_input_is_refused():
    with pytest.raises(ValueError, match="shape"):
        whole_moves(np.zeros((2, 10)))
    for envs in (gymnasium.make_vec("TenAndHalf-v0", 2), gymnasium.make(BIDDING), None):
        with pytest.raises(ValueError, match="takes a Dou Dizhu env"):
            all_hands(envs)


@pytest.mark.parametrize(
    "change",
    [
        lambda seen: (seen - seen.mean(axis=0)) / (seen.std(axis=0) + 1e-8),
        lambda seen: seen / np.linalg.norm(seen, axis=1, keepdims=True),
        lambda seen: np.where(np.arange(276) == 200, np.nan, seen),
    ],
)
def test_changed_observations_are_refused(change):
    *_, (_, observations, _) = random_steps(BIDDING, 8, 9)
    with pytest.raises(ValueError, match="neither normalized nor with NaNs"):
        whole_moves(change(observations))
