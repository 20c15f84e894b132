"""The search's second network: its facts, its sums and its training."""

from itertools import groupby

import numpy as np
import pytest

import card_agents
from card_agents.deals import new_deals
from card_agents.games.spider.judge import facts, learner
from card_agents.games.spider.judge.network import Bench, judge_of, judge_weights, judged_value
from card_agents.games.spider.judge.survey import SIGHT
from card_agents.games.spider.search.tuning_games import play_games
from card_agents.games.spider.value_net.network import ONE, net_of, value_weights
from card_envs.core.records import new_record, record_type
from card_envs.spider import Spider
from tests.spider.positions import ONE_SUIT

GAME = Spider(suits=4, deal_on_empty=True)


@pytest.fixture(scope="module")
def played():
    """Goals of games without a judge, and for each whether its game was won."""
    deals = new_deals(GAME, range(300))
    goals, games = play_games(GAME, net_of(value_weights(GAME)), judge_of(None), deals, 600)
    return goals["sight"].astype(SIGHT), games["won"].repeat(games["goals"])


@pytest.fixture(scope="module")
def sights(played):
    return played[0][::40].copy()


def columns_of(sight):
    return [each.tolist() for each in np.split(sight["cards"], sight["face_up"].cumsum())[:-1]]


def stretches(cards, step):
    """Of cards from a column's end inward, those that each follow the last by `step`."""
    return [
        [card for _, card in group]
        for _, group in groupby(enumerate(cards), lambda each: step(each[1], each[0]))
    ]


def test_the_facts_are_those_of_a_plain_count(sights):
    assert facts.write_facts(new_record(facts.SHEET), sights[0]) == facts.FACTS
    for sight, row in zip(sights, facts.facts_of(sights), strict=True):
        columns = columns_of(sight)
        told = row[facts.FIRST_COLUMN : facts.FIRST_RANK].reshape(10, -1)
        for place, (cards, own) in enumerate(zip(columns, told, strict=True)):
            stairs = stretches(cards, lambda card, depth: card // 4 - depth)
            runs = stretches(cards, lambda card, depth: card - 4 * depth)
            assert own[10:12] == pytest.approx([len(stairs) / 3, len(runs) / 5])
            ends = [other[0] // 4 for each, other in enumerate(columns) if other and each != place]
            by_stair = own[facts.OWN_FACTS :].reshape(facts.STAIRS_TOLD, -1)
            assert not by_stair[len(stairs) :].any()
            for stair, of_stair in zip(stairs, by_stair, strict=False):
                takers = ends.count(stair[-1] // 4 + 1)
                assert of_stair[1] == pytest.approx((len(stair) - 1) / 5)
                assert of_stair[11:13].tolist() == [takers > 0, takers > 1]
        in_sight = {card for cards in columns for card in cards}
        for suit, of_suit in enumerate(row[facts.FIRST_SUIT :].reshape(4, -1)):
            missing = len(set(range(suit, 52, 4)) - in_sight)
            assert of_suit[9] == missing / 4 * of_suit[0]


def test_the_order_of_the_columns_and_the_names_of_the_suits_do_not_matter(sights):
    rng, others = np.random.default_rng(0), sights.copy()
    for sight in others:
        order, suits = rng.permutation(10), rng.permutation(4)
        renamed, columns = np.arange(52) // 4 * 4 + np.tile(suits, 13), columns_of(sight)
        cards = [renamed[card] for place in order for card in columns[place]]
        sight["cards"][: len(cards)] = cards
        sight["face_down"], sight["face_up"] = sight["face_down"][order], sight["face_up"][order]
        sight["unseen"][renamed] = sight["unseen"].copy()
    judge = learner.Learner(judge_weights(GAME))
    assert judge(others).tolist() == pytest.approx(judge(sights).tolist(), abs=1e-4)


def test_the_search_adds_up_the_same_as_torch(sights):
    weights, bench, values = judge_weights(GAME), new_record(record_type(Bench)), []
    for sight in sights:
        bench["sight"] = sight
        values.append(judged_value(judge_of(weights), bench) / ONE)
    assert values == pytest.approx(learner.Learner(weights)(sights).tolist(), abs=1e-4)
    assert np.std(values - sights["value"] / ONE) > 0.1


def test_the_judge_foresees_wins_better_than_the_value_network(played):
    sights, won = played
    judged = learner.Learner(judge_weights(GAME))(sights).detach().numpy()
    plain_error, error = (
        np.mean((1 / (1 + np.exp(-odds)) - won) ** 2) for odds in (sights["value"] / ONE, judged)
    )
    assert error < plain_error


def test_a_judge_run_serves_the_search_and_starts_another(cli):
    few = ["--set=envs=20", "--set=curve_episodes=1", "--set=final_episodes=1", "--steps=1"]
    for out, start in (("first", "search"), ("second", "first")):
        command = "train", ONE_SUIT, "--algo=judge", f"--out={out}", f"--set=start_from={start}"
        assert cli(*command, *few)[0] == 0
    shipped, second = (judge_weights(Spider(1), run)["column"] for run in (None, "second"))
    assert 0 < np.abs(second - shipped).max() < 0.01
    agent = card_agents.make("search", ONE_SUIT, nodes=300, judge="second")
    assert np.array_equal(agent.networks.judge["column"], second)
    with pytest.raises(ValueError, match="second holds no value network"):
        card_agents.make("search", ONE_SUIT, network="second")
