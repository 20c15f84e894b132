import copy
import pickle

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.games.spider.move_policy import features
from card_agents.games.spider.move_policy.candidates import candidates_in
from card_agents.games.spider.search import supermoves
from card_envs.spider import Spider
from tests.spider.model import action_of
from tests.spider.positions import DOCUMENTED, FOUR_SUITS, ONE_SUIT, TWO_SUITS, Position, run

QUICK = {"nodes": 300}


def actions_in(env, agent, steps, seed=0):
    observation, info = env.reset(seed=seed)
    actions, over = [], False
    while len(actions) < steps and not over:
        actions.append(agent.act(observation, info["action_mask"]))
        observation, _, over, _, info = env.step(actions[-1])
    return actions


def whole_position(*columns, **options):
    """A table of one suit, with as many finished runs as make up the 104 cards."""
    shown = sum(len(column.replace("|", " ").split()) for column in columns)
    stock = options.get("stock", "")
    runs, left = divmod(104 - shown - len(stock.split()), 13)
    assert left == 0
    return Position(*columns, finished="S" * runs, **{"suits": 1} | options)


def play_to_the_end(table, agent, steps):
    moves = []
    while not table.state.over and len(moves) < steps:
        moves.append(table.game.move_text([agent.act(*table.observe())]))
        table.play(moves[-1])
    return moves


@pytest.mark.parametrize("env_id", [ONE_SUIT, TWO_SUITS, FOUR_SUITS, DOCUMENTED])
@pytest.mark.parametrize("deal_on_empty", [False, True])
def test_search_and_greedy_play_legally(env_id, deal_on_empty):
    options = {"deal_on_empty": deal_on_empty, "on_illegal": "raise"}
    for name, settings in (("search", QUICK), ("greedy", {})):
        agent = card_agents.make(name, env_id, env_options=options, **settings)
        actions = actions_in(gymnasium.make(env_id, **options), agent, 300)
        assert actions.count(action_of("deal")) == 5


def test_the_agents_win_their_share():
    def wins(agent, env_id, episodes):
        return card_agents.evaluate(agent, env_id, episodes=episodes, workers=1).win_rate

    assert wins(card_agents.make("search", ONE_SUIT, **QUICK), ONE_SUIT, 40) >= 0.85
    assert wins(card_agents.make("search", TWO_SUITS, nodes=1000), TWO_SUITS, 32) >= 0.4
    assert wins("trained", ONE_SUIT, 80) >= 0.8
    assert wins("trained", TWO_SUITS, 32) >= 0.2
    assert wins("greedy", ONE_SUIT, 80) >= 0.4
    assert wins("random", ONE_SUIT, 20) <= 0.1


def test_an_evaluation_reports_runs_and_moves():
    result = card_agents.evaluate("greedy", ONE_SUIT, episodes=10)
    assert result.figures["runs"].mean == pytest.approx(8 * result.mean_reward)
    assert 50 < result.figures["moves"].mean <= 1000


@pytest.mark.parametrize("nodes", [1, 300, 200_000])
def test_search_repeats_whatever_it_played_before(nodes):
    env, agent = gymnasium.make(FOUR_SUITS), card_agents.make("search", FOUR_SUITS, nodes=nodes)
    first = actions_in(env, agent, 40)
    actions_in(env, agent, 15, seed=1)
    assert actions_in(env, agent, 40) == first


def test_determinization_changes_some_plans_and_keeps_them_legal():
    env = gymnasium.make(TWO_SUITS, on_illegal="raise")
    plain, ahead = (card_agents.make("search", TWO_SUITS, nodes=n) for n in (5_000, 500_000))
    assert actions_in(env, plain, 100) != actions_in(env, ahead, 100)


def test_a_copy_of_search_goes_on_with_its_plan():
    env, agent = gymnasium.make(TWO_SUITS), card_agents.make("search", TWO_SUITS, **QUICK)
    observation, info = env.reset(seed=4)
    for _ in range(60):
        twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
        action = agent.act(observation, info["action_mask"])
        assert [twin.act(observation, info["action_mask"]) for twin in twins] == [action] * 2
        observation, *_, info = env.step(action)


def test_search_plans_again_when_its_hint_is_not_taken():
    env, agent = gymnasium.make(TWO_SUITS), card_agents.make("search", TWO_SUITS, **QUICK)
    observation, info = env.reset(seed=5)
    for _ in range(25):
        mask = info["action_mask"]
        hint = card_agents.make("search", TWO_SUITS, **QUICK).act(observation, mask)
        assert agent.act(observation, mask) == agent.act(observation, mask) == hint
        others = [action for action in np.flatnonzero(mask) if action != hint]
        if not others:
            break
        observation, *_, info = env.step(others[0])


def test_search_moves_a_stair_of_mixed_suits_through_empty_columns():
    spades, hearts = ("KS QH JS 10H 9S 8H", "KH QS JH 10S 9H 8S")
    table = Position(spades, hearts, run("7", "A"), run("7", "A", "H"), finished="SSSHHH", suits=2)
    play_to_the_end(table, card_agents.make("search", TWO_SUITS), 60)
    assert table.model.won()


@pytest.mark.parametrize("name", ["search", "greedy"])
def test_runs_are_split_to_fill_the_table_for_a_deal(name):
    table = whole_position(run("K", "2"), run("K", "10"), stock=run("9", "A") + " AS")
    moves = play_to_the_end(table, card_agents.make(name, ONE_SUIT), 80)
    assert "deal" in moves and table.model.won()


@pytest.mark.parametrize(("runs", "spares"), [(1, 0), (2, 1), (4, 2), (7, 3), (13, 4), (13, 8)])
def test_a_stair_unfolds_into_moves_of_one_run(runs, spares):
    pegs = [list(range(runs, 0, -1)), *([] for _ in range(spares + 1))]
    steps = supermoves.STEPS[runs, spares]
    for source, target in supermoves.WAYS[runs, spares, :steps]:
        assert not pegs[target] or pegs[target][-1] == pegs[source][-1] + 1
        pegs[target].append(pegs[source].pop())
    assert pegs[1] == list(range(runs, 0, -1))
    assert steps == 2 * runs - 1 or runs > spares + 1


def test_the_features_of_a_move():
    table = whole_position("2S 3S|8S 7S", "KS 9S", "AS", "JS|QS 6S 5S 4S 10S")
    observation, mask = table.observe()
    candidates = candidates_in(Spider(suits=1), observation[None], mask[None])
    moves = [table.game.move_text([action]) for action in candidates.actions]
    assert moves == ["1 2 2", "1 5 2", "2 4 1", "2 5 1", "4 5 1"]
    feature = candidates.features[0]
    assert (
        feature[features.TURNS]
        == feature[features.JOINS]
        == feature[features.SOURCE_FACE_DOWN + 2]
        == 1
    )
    assert feature[features.FILLS] == feature[features.EMPTIES] == feature[features.SPLITS] == 0


@pytest.mark.parametrize("name", ["search", "greedy", "trained"])
def test_an_observation_of_no_table_is_refused(name):
    agent, rng = card_agents.make(name, ONE_SUIT), np.random.default_rng(0)
    for observation in (np.zeros(159), np.ones(159), rng.random(159)):
        with pytest.raises(ValueError, match="shows no table"):
            agent.act(observation, np.ones(1081))


def test_search_refuses_bad_settings_and_other_rules():
    with pytest.raises(ValueError, match="nodes must be a whole number from 1"):
        card_agents.make("search", ONE_SUIT, nodes=0)
    agent = card_agents.make("search", ONE_SUIT)
    with pytest.raises(ValueError, match="made for suits=1, not 4"):
        card_agents.evaluate(agent, FOUR_SUITS)
