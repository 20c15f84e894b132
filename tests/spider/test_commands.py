"""The value network and its training, and the figures of the agents."""

import shutil

import gymnasium
import numpy as np
import pytest
import torch

import card_agents
from benchmarks import spider_results
from card_agents.games.spider.judge.network import judge_of
from card_agents.games.spider.run_folders import SHIPPED, judge_weights, value_weights
from card_agents.games.spider.search import training_games
from card_agents.games.spider.search.planning import choose_goal, new_plan, thread_tree
from card_agents.games.spider.search.tree import STEP_COST
from card_agents.games.spider.td_training import lambda_returns
from card_agents.games.spider.value_net import features, torch_network
from card_agents.games.spider.value_net import network as value
from card_agents.training.new_deals import new_deals
from card_envs.core.chance import branch
from card_envs.spider import Spider, rules
from tests.spider.positions import FOUR_SUITS, ONE_SUIT, TWO_SUITS

NO_JUDGE = judge_of(None)


def shipped_net(game):
    return value.quantized(value_weights(game))


@pytest.mark.parametrize("seed", range(5))
def test_the_search_adds_up_the_same_value_as_the_network_in_floats(seed):
    game = Spider(suits=2)
    net, state, plan = shipped_net(game), game.blank_state(), new_plan()
    state["deck"], state["shuffler"]["position"] = game.cards, branch(seed, 0)
    rules.start(state)
    choose_goal(thread_tree(game), net, state, plan, (50, 200), plan, True)
    steps = int(thread_tree(game)["nodes"]["steps"][0, plan.node])
    examples, _ = training_games.play_games(
        game, net, NO_JUDGE, new_deals(game, range(seed, seed + 1)), 200
    )
    in_floats = torch_network.TorchValueNetwork(value_weights(game))(examples[:1]).item()
    assert (plan.value + steps * STEP_COST) / value.LOGIT == pytest.approx(in_floats, abs=0.05)


@pytest.mark.parametrize("suits", [1, 4])
def test_torch_takes_up_a_shipped_network_unchanged(suits):
    weights = value_weights(Spider(suits))
    for name, again in torch_network.TorchValueNetwork(weights).weights().items():
        np.testing.assert_allclose(again, weights[name], atol=1e-5)


def test_threads_give_the_same_gradients_every_time(request):
    threads = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(threads))
    torch.set_num_threads(2)
    examples = np.zeros(2000, training_games.EXAMPLE)
    examples["counts"] = np.random.default_rng(0).random(examples["counts"].shape) < 0.1
    network = torch_network.TorchValueNetwork(value_weights(Spider(2)))
    first, *later = (torch.autograd.grad(network(examples).sum(), network.shared) for _ in range(8))
    assert all(torch.equal(first[0], each[0]) for each in later)


def test_the_units_of_a_rank_see_what_the_next_rank_s_see_one_rank_higher():
    ties, _ = torch_network.rank_ties()
    lows = ties[features.LOW_RANK : features.LOW_RANK + features.RANKS]
    assert np.array_equal(lows[1:, 1:], lows[:-1, :-1])
    assert np.flatnonzero(lows[:, 5]).tolist() == [4, 5, 6, 7]


def test_a_restart_shows_the_same_table_and_hides_the_cards_anew():
    game = Spider(suits=2)
    deals = new_deals(game, range(8))
    _, games = training_games.play_games(game, shipped_net(game), NO_JUDGE, deals, 100)
    closest = games["closest"][games["margin"].argmin(), 0]
    restarts = training_games.restart_states(games, range(8))
    assert len({each["deck"].tobytes() for each in (closest, *restarts[::2])}) == 5
    for each in restarts[::2]:
        assert sorted(each["deck"]) == sorted(game.cards)
        for field in ("lengths", "face_down", "last_cards", "deals_left"):
            assert np.array_equal(each[field], closest[field])


def test_lambda_returns_stop_at_the_end_of_a_game():
    returns = lambda_returns(np.array([np.nan, 1, np.nan, np.nan, 0]), [0.5] * 5, 0.5)
    assert returns.tolist() == [0.75, 1, 0.375, 0.25, 0]


def test_a_value_run_serves_the_search_and_the_move_scorer(no_pictures, cli, tmp_path):
    few = ["--set=envs=20", "--set=curve_episodes=1", "--set=final_episodes=1", "--steps=1"]
    assert cli("train", ONE_SUIT, "--algo=value", "--out=value", *few)[0] == 0
    weights = value_weights(Spider(1), "value")
    assert not np.allclose(weights["features"], torch_network.initial_weights(0)["features"])
    own, usual = (
        card_agents.evaluate(
            card_agents.make("search", ONE_SUIT, nodes=300, **net), ONE_SUIT, episodes=20
        )
        for net in ({"network": "value"}, {})
    )
    assert own.wins >= 14
    assert own.figures["moves"] != usual.figures["moves"]

    assert cli("train", ONE_SUIT, "--set=value_net=value", "--out=moves", *few)[0] == 0
    shutil.rmtree(tmp_path / "value")
    assert cli("train", "--resume=moves", "--steps=1000")[0] == 0
    kept = card_agents.make("moves", ONE_SUIT).weights
    np.testing.assert_equal(kept["value_features"], weights["features"])
    with pytest.raises(ValueError, match="moves holds no value network"):
        card_agents.make("search", ONE_SUIT, network="moves")


@pytest.mark.parametrize(
    ("folder", "suits"),
    [
        ("value/suits_1", 1),
        ("value/suits_2_and_4", 4),
        *((f"judge/suits_{n}", n) for n in (1, 2, 4)),
    ],
)
def test_a_shipped_network_is_a_run_folder_like_any_other(folder, suits):
    env_id, is_judge = {1: ONE_SUIT, 2: TWO_SUITS, 4: FOUR_SUITS}[suits], "judge" in folder
    expected = (judge_weights if is_judge else value_weights)(Spider(suits))
    setting = {"judge" if is_judge else "network": SHIPPED / folder}
    search = card_agents.make("search", env_id, **setting)
    np.testing.assert_equal(search.networks.weights[is_judge], expected)
    alone = card_agents.make(str(SHIPPED / folder), env_id)
    np.testing.assert_equal(alone.weights, expected)
    assert card_agents.evaluate(alone, env_id, episodes=2).figures["cards_turned"].mean > 10


def test_cards_turned_are_counted_from_the_deal():
    result = card_agents.evaluate("greedy", TWO_SUITS, episodes=3)
    env, agent = gymnasium.make(TWO_SUITS), card_agents.make("greedy", TWO_SUITS)
    turned = []
    for seed in range(3):
        (observation, info), over = env.reset(seed=seed), [False]
        while not any(over):
            observation, _, *over, info = env.step(agent.act(observation, info["action_mask"]))
        turned.append(44 - round(5 * observation[104:114].sum()))
    assert result.figures["cards_turned"].mean == pytest.approx(np.mean(turned))


def test_a_row_of_results_is_an_evaluation():
    cells = spider_results.row("greedy", {"suits": 1}, {}, 20)
    result = card_agents.evaluate("greedy", ONE_SUIT, episodes=20)
    assert cells[:4] == ["`greedy`", "1", "20", f"{result.win_rate:.1%}"]
