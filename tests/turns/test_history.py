"""The history as an array, against a list of the actions that a test has seen played."""

import gymnasium
import numpy as np
import pytest
import torch

import card_agents
from card_envs.dou_dizhu.batch import move_history, play_moves, whole_moves
from card_envs.dou_dizhu.counts import RANK_NAMES
from tests.support import frozen, pick
from tests.turns.support import BIDDING, DOU, JACK, TEN


def expected(played, viewer, seats, length):
    rows = [
        [(seat - viewer) % seats, -1 if is_secret and seat != viewer else action]
        for seat, action, is_secret in played[-length:]
    ]
    return [[-1, -1]] * (length - len(rows)) + rows


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("env_id", [BIDDING, JACK, "Euchre-v0"])
def test_a_vector_envs_history(env_id, mode, device, euchre):
    envs = gymnasium.make_vec(env_id, 5, opponent=None, autoreset_mode=mode, device=device)
    native, rng, (_, info) = envs.unwrapped, np.random.default_rng(0), envs.reset(seed=0)
    played, ended, seats = [[] for _ in range(5)], [False] * 5, native.batch.game.seats
    for _ in range(150):
        for length in (1, 7, 40):
            history = native.action_history(length)
            assert torch.is_tensor(history) == bool(device)
            wanted = [expected(played[n], int(info["seat"][n]), seats, length) for n in range(5)]
            assert history.tolist() == wanted
        actions = [pick(np.asarray(mask), rng) for mask in info["action_mask"]]
        for game, state in enumerate(native.batch.states()):
            is_secret = env_id == euchre and state.phase == 1
            played[game].append((int(info["seat"][game]), actions[game], is_secret))
        _, _, over, _, info = envs.step(actions)
        for game in np.flatnonzero(over if mode == "same_step" else ended):
            played[game] = []
        ended = np.asarray(over)


def test_the_first_call_has_the_opponents_first_moves_and_a_late_one_is_refused():
    envs, env = gymnasium.make_vec(BIDDING, 1, seat=2), gymnasium.make(BIDDING, seat=2).unwrapped
    envs.reset(seed=1), env.reset(seed=1)
    assert envs.unwrapped.action_history(9).tolist() == [env.action_history(9).tolist()]
    assert env.action_history(9)[-1, 0] == 2
    envs = gymnasium.make_vec(JACK, 2)
    envs.reset(seed=0)
    envs.step([0, 0])
    for _ in range(2):
        with pytest.raises(ValueError, match="before the first step"):
            envs.unwrapped.action_history(4)
    envs.reset()
    for _ in range(30):
        envs.step([0, 0])
    assert envs.unwrapped.action_history(4).tolist() == [[[0, 0], [1, 0]] * 2] * 2
    with pytest.raises(ValueError, match="before the first step"):
        envs.unwrapped.action_history(50)


class Reader:
    """Its choice depends on all of its history."""

    history = 40

    def __init__(self, batched=True):
        self.batched, self.calls = batched, 0

    def act(self, observation, action_mask, history):
        assert history.shape == (*action_mask.shape[:-1], 40, 2)
        self.calls += 1
        key = ((history + 2) * np.arange(1, 81).reshape(40, 2)).sum(axis=(-1, -2))
        counted = action_mask.cumsum(axis=-1)
        return (counted > (key % counted[..., -1])[..., None]).argmax(axis=-1)


def own_loop(seed, seat):
    env, played, over = gymnasium.make(DOU, opponent=None), [], False
    rule, (seen, info) = card_agents.make("rule", DOU), env.reset(seed=seed)
    while not over:
        history = np.array(expected(played, info["seat"], 3, 40))
        is_own = (info["seat"] == 0) == (seat == 0)
        mask = info["action_mask"]
        action = Reader().act(seen, mask, history) if is_own else rule.act(seen, mask)
        played.append((info["seat"], int(action), False))
        seen, _, over, _, info = env.step(action)
    return info["rewards"][seat], sum(each[0] == seat for each in played)


@pytest.mark.parametrize("way", ["batched", "one by one", "wrapped"])
def test_an_agent_scores_what_it_does_in_ones_own_loop(way):
    agent, wrapper = Reader(way == "batched"), gymnasium.Wrapper if way == "wrapped" else None
    deals = card_agents.evaluate(agent, DOU, episodes=30, wrapper=wrapper).per_deal
    games = zip(deals["seed"].tolist(), deals["seat"].tolist(), strict=True)
    assert [*zip(deals["reward"], deals["moves"], strict=True)] == [
        own_loop(*each) for each in games
    ]
    assert (agent.calls < 300) == (way == "batched")


def test_it_stays_batched_as_an_opponent():
    rival = Reader()
    results = [
        card_agents.evaluate("rule", DOU, episodes=30, opponent=each).per_deal["moves"]
        for each in (rival, Reader(False))
    ]
    assert frozen(results[0]) == frozen(results[1])
    assert rival.calls < 900


@pytest.mark.parametrize("history", [4, [], "mine"])
def test_an_attribute_of_that_name_alone_asks_for_nothing(history):
    class Old:
        def act(self, observation, action_mask):
            return 0

    Old.history = history
    assert card_agents.evaluate(Old(), TEN, episodes=5).exact


def test_the_exact_walk_is_not_made_for_it():
    assert card_agents.evaluate(Reader(), TEN, episodes=5).exact is None


@pytest.mark.parametrize("device", [None, "cpu"])
def test_whole_moves_are_played_as_their_actions_are(device):
    envs = gymnasium.make_vec(BIDDING, 6, opponent=None, device=device)
    singles = [gymnasium.make(BIDDING, opponent=None).unwrapped for _ in range(6)]
    (seen, _), ended = envs.reset(seed=0), np.zeros(6, bool)
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    kickers = 0
    for step in range(90):
        history, moves = envs.unwrapped.action_history(30), whole_moves(seen)
        for env, counts in zip(singles, move_history(history).tolist(), strict=True):
            cards = [move for _, move in env.history() if "bid" not in move][-5:]
            texts = ["".join(map(str.__mul__, RANK_NAMES, row)) or "pass" for row in counts]
            assert texts[30 - len(cards) :] == cards
        actions = moves.actions[
            moves.best(moves.cards.sum(1) * (step % 5 > 0) + moves.actions[:, 0] / 999)
        ]
        seen, reward, over, _, _ = play_moves(envs, actions)
        for game, (env, row) in enumerate(zip(singles, actions.tolist(), strict=True)):
            kickers += row[1] >= 0
            steps = [(env.reset()[0], 0)] if ended[game] else [env.step(a) for a in row if a >= 0]
            assert frozen(steps[-1][:2]) == [seen[game].tolist(), float(reward[game])]
        ended = np.asarray(over)
    assert kickers > 10


def test_a_row_that_is_no_whole_move_changes_nothing():
    envs = gymnasium.make_vec(DOU, 2, opponent=None, on_illegal="raise")
    seen, _ = envs.reset(options={"position": {"hands": ["333456", "7", "8"]}})
    moves = whole_moves(seen)
    good = moves.actions[moves.actions[:, 1] >= 0][0].tolist()
    wrong = [
        [good[0]] + [-1] * 5,
        [*good[:5], 0],
        [good[0], 0, -1, -1, -1, -1],
        [308] * 6,
        [-1] * 6,
    ]
    for row in wrong:
        with pytest.raises(ValueError, match="game 1: "):
            play_moves(envs, [good, row])
    for bad in ([good], np.ones((2, 6))):
        with pytest.raises(ValueError, match="actions must be"):
            play_moves(envs, bad)
    assert frozen(envs.unwrapped.batch.report().observations) == frozen(seen)


def test_move_history_leaves_out_halves_of_moves():
    trio_with_a_solo, four = 41, 310
    history = np.array([[1, four], [2, trio_with_a_solo], [2, four], [0, trio_with_a_solo]])
    assert move_history(history)[:, :2].tolist() == [[0, 0]] * 3 + [[3, 1]]
    with pytest.raises(ValueError, match="from 0 to 327"):
        move_history(history + 400)
