"""The search's second network: its features, its forward pass and its training."""

from itertools import groupby

import numpy as np
import pytest

import card_agents
from card_agents.games.spider.judge import features, torch_network
from card_agents.games.spider.judge.counts import GOAL
from card_agents.games.spider.judge.network import JudgeScratch, judge_of, judged_value
from card_agents.games.spider.run_folders import SHIPPED, judge_weights, value_weights
from card_agents.games.spider.search.training_games import play_games
from card_agents.games.spider.value_net.network import LOGIT, quantized
from card_agents.training.new_deals import new_deals
from card_envs.core.structs import new_struct, struct_type
from card_envs.spider import Spider
from tests.spider.positions import ONE_SUIT

GAME = Spider(suits=4, deal_on_empty=True)


@pytest.fixture(scope="module")
def played():
    """Goals of games without a judge, and for each whether its game was won."""
    deals = new_deals(GAME, range(300))
    examples, games = play_games(GAME, quantized(value_weights(GAME)), judge_of(None), deals, 600)
    return examples["goal"].astype(GOAL), games["won"].repeat(games["examples"])


@pytest.fixture(scope="module")
def goals(played):
    return played[0][::40].copy()


def columns_of(goal):
    return [each.tolist() for each in np.split(goal["cards"], goal["face_up"].cumsum())[:-1]]


def stretches(cards, step):
    """Of cards from a column's end inward, those that each follow the last by `step`."""
    return [
        [card for _, card in group]
        for _, group in groupby(enumerate(cards), lambda each: step(each[1], each[0]))
    ]


def test_the_features_are_those_of_a_plain_count(goals):
    assert features.encode(new_struct(features.ENCODING), goals[0]) == features.FEATURE_COUNT
    for goal, row in zip(goals, features.features_of(goals), strict=True):
        columns = columns_of(goal)
        by_column = row[features.FIRST_COLUMN : features.FIRST_RANK].reshape(10, -1)
        for place, (cards, own) in enumerate(zip(columns, by_column, strict=True)):
            stairs = stretches(cards, lambda card, depth: card // 4 - depth)
            runs = stretches(cards, lambda card, depth: card - 4 * depth)
            assert own[10:12] == pytest.approx([len(stairs) / 3, len(runs) / 5])
            ends = [other[0] // 4 for each, other in enumerate(columns) if other and each != place]
            by_stair = own[features.SUMMARY_FEATURES :].reshape(features.DETAILED_STAIRS, -1)
            assert not by_stair[len(stairs) :].any()
            for stair, of_stair in zip(stairs, by_stair, strict=False):
                takers = ends.count(stair[-1] // 4 + 1)
                assert of_stair[1] == pytest.approx((len(stair) - 1) / 5)
                assert of_stair[11:13].tolist() == [takers > 0, takers > 1]
        in_sight = {card for cards in columns for card in cards}
        for suit, of_suit in enumerate(row[features.FIRST_SUIT :].reshape(4, -1)):
            missing = len(set(range(suit, 52, 4)) - in_sight)
            assert of_suit[9] == missing / 4 * of_suit[0]


def test_the_order_of_the_columns_and_the_names_of_the_suits_do_not_matter(goals):
    rng, others = np.random.default_rng(0), goals.copy()
    for goal in others:
        order, suits = rng.permutation(10), rng.permutation(4)
        renamed, columns = np.arange(52) // 4 * 4 + np.tile(suits, 13), columns_of(goal)
        cards = [renamed[card] for place in order for card in columns[place]]
        goal["cards"][: len(cards)] = cards
        goal["face_down"], goal["face_up"] = goal["face_down"][order], goal["face_up"][order]
        goal["unseen"][renamed] = goal["unseen"].copy()
    judge = torch_network.TorchJudge(judge_weights(GAME))
    assert judge(others).tolist() == pytest.approx(judge(goals).tolist(), abs=1e-4)


def test_a_widened_judge_gives_the_same_values(goals):
    small = torch_network.initial_weights(1)
    before, after = map(torch_network.TorchJudge, (small, torch_network.widened(small, 2)))
    assert len(after.weights()["last"]) == 2 * len(small["last"])
    assert after(goals).tolist() == pytest.approx(before(goals).tolist(), abs=1e-5)


@pytest.mark.parametrize("folder", [None, SHIPPED / "judge/large"], ids=["small", "large"])
def test_the_search_adds_up_the_same_as_torch(goals, folder):
    weights, scratch, values = (
        judge_weights(GAME, folder),
        new_struct(struct_type(JudgeScratch)),
        [],
    )
    for goal in goals:
        scratch["goal"] = goal
        values.append(judged_value(judge_of(weights), scratch) / LOGIT)
    assert values == pytest.approx(torch_network.TorchJudge(weights)(goals).tolist(), abs=1e-4)
    assert np.std(values - goals["value"] / LOGIT) > 0.1


def test_the_judge_foresees_wins_better_than_the_value_network(played):
    goals, won = played
    judged = torch_network.TorchJudge(judge_weights(GAME))(goals).detach().numpy()
    plain_error, error = (
        np.mean((1 / (1 + np.exp(-logits)) - won) ** 2)
        for logits in (goals["value"] / LOGIT, judged)
    )
    assert error < plain_error


def test_a_judge_run_serves_the_search_and_starts_another(no_pictures, cli):
    few = ["--set=envs=20", "--set=curve_episodes=1", "--set=final_episodes=1", "--steps=1"]
    for out, start in (("first", "search"), ("second", "first")):
        command = "train", ONE_SUIT, "--algo=judge", f"--out={out}", f"--set=start_from={start}"
        assert cli(*command, *few)[0] == 0
    shipped, second = (judge_weights(Spider(1), run)["column"] for run in (None, "second"))
    assert 0 < np.abs(second - shipped).max() < 0.01
    agent = card_agents.make("search", ONE_SUIT, nodes=300, judge="second")
    assert np.array_equal(agent.networks.judge["small"]["column"], second)
    assert cli(*command[:3], "--out=third", "--set=large=true", *few)[0] == 0
    assert card_agents.make("search", ONE_SUIT, judge="third").networks.judge["is_large"]
    with pytest.raises(ValueError, match="second holds no value network"):
        card_agents.make("search", ONE_SUIT, network="second")
