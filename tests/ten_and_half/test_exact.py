import gymnasium
import numpy as np
import pytest

import card_agents
from benchmarks import hint_chances
from card_agents.games.ten_and_half.chart import hit_probabilities
from card_envs.registry import setup_for
from tests.support import shuffled_deck

ID = "TenAndHalf-v0"


def exact(agent, episodes=1, **options):
    return card_agents.evaluate(agent, ID, episodes=episodes, env_options=options).exact


@pytest.mark.parametrize(
    ("agent", "default", "ten_is_half"),
    [
        ("optimal", 0.109821693, 0.046475632),
        ("dealer", -0.034992312, -0.147449333),
        (lambda observation, mask: 1, -0.338876957, -0.379359551),
        ("random", -0.420417462, -0.496584437),
        (lambda observation, mask: 0, -0.470614523, -0.570247366),
    ],
)
def test_the_known_expected_rewards(agent, default, ten_is_half):
    for option, expected, best in [(False, default, 0.109821693), (True, ten_is_half, 0.046475632)]:
        found = exact(agent, ten_is_half=option)
        assert found.expected_reward == pytest.approx(expected, abs=1e-9)
        assert found.regret == pytest.approx(best - expected, abs=2e-9)


@pytest.mark.parametrize(
    ("ten_is_half", "outcomes"),
    [(False, (0.419700, 0.270422, 0.309878)), (True, (0.408103, 0.230269, 0.361628))],
)
def test_the_known_outcome_probabilities_of_optimal_play(ten_is_half, outcomes):
    found = exact("optimal", ten_is_half=ten_is_half)
    assert (found.wins, found.draws, found.losses) == pytest.approx(outcomes, abs=1e-6)


def test_the_dealers_seat_mirrors_the_players():
    found = exact("dealer", seat=1, opponent=[lambda observation, mask: 0])
    assert found.expected_reward == pytest.approx(0.470614523, abs=1e-9)
    assert found.regret > 0


def test_sampled_games_agree_with_the_tree():
    result = card_agents.evaluate("optimal", ID, episodes=40_000)
    low, high = result.mean_reward_interval
    assert abs(result.mean_reward - result.exact.expected_reward) < high - low


def test_optimal_play_goes_on_where_the_documented_dealer_never_leads():
    env = gymnasium.make(ID, opponent=lambda observation, mask: 1)
    agent, top = card_agents.make("optimal", ID), ["KS", "KH", "QS", "9H"]
    deck = top + [card for card in shuffled_deck(ID, 0) if card not in top]
    observation, info = env.reset(options={"deck": deck})
    # A half against a half, which the documented dealer reaches; then 1 against 9½.
    for _ in range(2):
        assert agent.act(observation, info["action_mask"]) == 1
        observation, *_, info = env.step(1)


@pytest.mark.parametrize("name", ["optimal", "equilibrium"])
def test_a_solved_agent_takes_finished_games_and_refuses_impossible_ones(name):
    agent, envs = card_agents.make(name, ID), gymnasium.make_vec(ID, 64)
    observations, info = envs.reset(seed=0)
    for _ in range(4):
        observations, *_, info = envs.step(agent.act(observations, info["action_mask"]))
    observation, info = gymnasium.make(ID, ten_is_half=True).reset(seed=0)
    with pytest.raises(ValueError, match="no game has this observation"):
        agent.act(observation, info["action_mask"])


def test_an_agent_that_hides_its_chances_is_sampled():
    rng = np.random.default_rng(0)
    assert exact(lambda observation, mask: int(rng.random() < 0.05)) is None


def test_the_trained_agent_is_near_the_optimum():
    assert exact("trained").regret < 0.0002
    assert exact("trained", ten_is_half=True).regret < 0.0002


def test_the_chart_shows_each_policy():
    charts = hit_probabilities({"dealer": card_agents.make("dealer", ID)}, setup_for(ID))
    own, other = np.indices(charts["dealer"].shape)
    met = ~np.isnan(charts["dealer"])
    assert np.allclose(charts["dealer"][met], (own < other)[met])
    # Ahead of a bust dealer, optimal play stands; behind one who stands, it hits.
    assert (charts["optimal"][10, -1], charts["optimal"][10, 16]) == (0, 1)


def test_optimal_wins_as_often_as_its_hint_says():
    agent, env = card_agents.make("optimal", ID), gymnasium.make(ID).unwrapped
    first, wins = env.reset(seed=1)[0], 0
    for seed in range(2000):
        world, seen, over = env.clone(resample=seed), first, False
        while not over:
            seen, reward, over, _, _ = world.step(agent.act(seen, [1, 1]))
        wins += reward > 0
    assert agent.win_chance(first, [1, 1]) == pytest.approx(wins / 2000, abs=0.03)


def test_the_hint_benchmark_follows_the_games_of_an_evaluation():
    agent, env = card_agents.make("optimal", ID), gymnasium.make(ID)
    games = [hint_chances.play(env, agent, seed) for seed in range(5)]
    assert sum(won for _, won in games) == card_agents.evaluate(agent, ID, episodes=5).wins


def test_the_hint_benchmark_counts_each_hint_in_its_band():
    low, high = hint_chances.rows([([0.1, 0.2, 1.0], True), ([0.0], False), ([0.9], False)])
    assert low.startswith("| 3 | 10% | 67% (")
    assert high.startswith("| 2 | 95% | 50% (")
