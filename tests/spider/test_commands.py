"""The trainer, and the commands that tune the search and measure the agents."""

import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import card_agents
from benchmarks import spider_results, spider_tuning
from card_agents.games.spider.move_policy.ppo import MoveScorerTrainer
from card_agents.games.spider.search import tuning_games as selfplay
from card_agents.games.spider.search.planning import choose_goal, grove_for, new_plan
from card_agents.games.spider.search.tree import STEP_COST
from card_agents.games.spider.value_net import features, learner
from card_agents.games.spider.value_net import network as value
from card_agents.training.recipe import make_recipe
from card_envs.core.chance import branch
from card_envs.spider import Spider, rules
from tests.spider.positions import ONE_SUIT


def test_the_move_scorer_learns():
    torch.manual_seed(0)
    trainer = MoveScorerTrainer(make_recipe(ONE_SUIT, {}, changes={"envs": 128}), 0)

    def runs():
        return card_agents.evaluate(trainer.policy(), ONE_SUIT, episodes=40).figures["runs"].mean

    before = runs()
    for _ in range(8):
        trainer.advance(0)
    assert runs() > before + 2


@pytest.mark.parametrize("seed", range(5))
def test_the_search_adds_up_the_same_value_as_the_network_in_floats(seed):
    game = Spider(suits=2)
    net, state, plan = value.tuned_net(game), game.blank_state(), new_plan()
    state["deck"], state["shuffler"]["position"] = game.cards, branch(seed, 0)
    rules.start(state)
    choose_goal(grove_for(game), net, state, plan, 200)
    steps = int(grove_for(game)["nodes"]["steps"][0, plan.node])
    goals, _ = selfplay.play_games(game, net, selfplay.new_deals(game, range(seed, seed + 1)), 200)
    in_floats = learner.Learner(load_file(value.file_for(game)))(goals[:1]).item()
    assert (plan.value + steps * STEP_COST) / value.ONE == pytest.approx(in_floats, abs=0.05)


@pytest.mark.parametrize("suits", [1, 4])
def test_the_learner_takes_up_a_shipped_network_unchanged(suits):
    weights = load_file(value.file_for(Spider(suits)))
    for name, again in learner.Learner(weights).weights().items():
        np.testing.assert_allclose(again, weights[name], atol=1e-5)


def test_the_units_of_a_rank_see_what_the_next_rank_s_see_one_rank_higher():
    ties, _ = learner.rank_ties()
    feet = ties[features.FOOT : features.FOOT + features.RANKS]
    assert np.array_equal(feet[1:, 1:], feet[:-1, :-1])
    assert np.flatnonzero(feet[:, 5]).tolist() == [4, 5, 6, 7]


def test_a_second_try_shows_the_same_table_and_hides_the_cards_anew():
    game = Spider(suits=2)
    deals = selfplay.new_deals(game, range(8))
    _, games = selfplay.play_games(game, value.tuned_net(game), deals, 100)
    crux = games["crux"][games["certainty"].argmin(), 0]
    tries = selfplay.second_tries(games, range(8))
    assert len({each["deck"].tobytes() for each in (crux, *tries[::2])}) == 5
    for each in tries[::2]:
        assert sorted(each["deck"]) == sorted(game.cards)
        for field in ("lengths", "face_down", "last_cards", "deals_left"):
            assert np.array_equal(each[field], crux[field])


def test_lambda_returns_stop_at_the_end_of_a_game():
    returns = spider_tuning.lambda_returns(np.array([np.nan, 1, np.nan, np.nan, 0]), [0.5] * 5)
    assert returns.tolist() == [0.75, 1, 0.375, 0.25, 0]


def test_tuning_writes_weights_that_play(tmp_path, monkeypatch):
    out = tmp_path / "tuned.safetensors"
    monkeypatch.setattr(spider_tuning, "GAMES_A_ROUND", 20)
    monkeypatch.setattr(sys, "argv", ["tune", str(out), "--suits", "1", "--minutes", "1e-9"])
    threads = torch.get_num_threads()
    spider_tuning.main()
    torch.set_num_threads(threads)
    weights = load_file(out)
    assert not np.allclose(weights["features"], learner.first_weights()["features"])
    deals = selfplay.new_deals(Spider(suits=1), range(20))
    _, games = selfplay.play_games(Spider(suits=1), value.net_of(weights), deals, 300)
    assert games["won"].sum() >= 14


def test_a_row_of_results_is_an_evaluation():
    cells = spider_results.row("greedy", {"suits": 1}, {}, 20)
    result = card_agents.evaluate("greedy", ONE_SUIT, episodes=20)
    assert cells[:4] == ["`greedy`", "1", "20", f"{result.win_rate:.1%}"]
