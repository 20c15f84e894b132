"""Our games as OpenSpiel's, under its own tests and algorithms."""

import pickle

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.core.decks import parse_deck
from tests.contract.games import Penalties
from tests.libraries.optional import needs, pyspiel
from tests.support import IDS, pick

pytestmark = needs("pyspiel")
ALL_IDS = [*IDS, "KuhnPoker-v0", "Leduc-v0", "Euchre-v0", "Penalties-v0"]


@pytest.fixture(autouse=True)
def _registered(kuhn_poker, leduc, euchre, register):
    register(Penalties, "Penalties-v0")


def short(env_id):
    return card_envs.make_open_spiel(env_id, max_episode_steps=30)


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_open_spiels_simulation_test(env_id):
    pyspiel.random_sim_test(short(env_id), num_sims=3, serialize=True, verbose=False)
    assert str(pickle.loads(pickle.dumps(short(env_id)))) == str(short(env_id))


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_its_games_are_the_envs(env_id):
    game, rng = short(env_id), np.random.default_rng(0)
    seats = game.num_players()
    env = gymnasium.make(env_id, **({"opponent": None} if seats > 1 else {})).unwrapped
    env.set_step_limit(30)
    for seed in range(3):
        (seen, info), state, over = env.reset(seed=seed), game.new_initial_state(), False
        deck, returns = parse_deck(env.deck(), game.root.game), np.zeros(seats)
        outcomes = iter([*deck.cards, *deck.shuffler_position.to_bytes(8)])
        while True:
            while state.is_chance_node():
                state.apply_action(next(outcomes))
            assert state.is_terminal() == over
            if over:
                break
            assert state.observation_tensor() == seen.tolist()
            assert state.legal_actions_mask() == info["action_mask"].tolist()
            sampler = pyspiel.UniformProbabilitySampler(seed, 0, 1)
            world = state.resample_from_infostate(info["seat"], sampler)
            assert world.information_state_string() == state.information_state_string()
            state.apply_action(action := pick(info["action_mask"], rng))
            seen, _, terminated, _, info = env.step(action)
            over, returns = terminated or env.at_step_limit, returns + info["rewards"]
        assert state.returns() == returns.tolist()


@pytest.mark.parametrize(
    ("ours", "theirs"), [("KuhnPoker-v0", "kuhn_poker"), ("Leduc-v0", "leduc_poker")]
)
def test_cfr_goes_as_on_open_spiels_own_game(ours, theirs):
    from open_spiel.python.algorithms import cfr, exploitability

    def curve(game):
        solver = cfr.CFRSolver(game)
        for _ in range(4):
            solver.evaluate_and_update_policy()
            yield exploitability.exploitability(game, solver.average_policy())

    card_envs.check_game(ours)
    assert [*curve(card_envs.make_open_spiel(ours))] == pytest.approx(
        [*curve(pyspiel.load_game(theirs))]
    )


def test_a_checkpoint_tells_two_tabular_policies_apart(tmp_path):
    from open_spiel.python.policy import TabularPolicy

    policy = TabularPolicy(card_envs.make_open_spiel("KuhnPoker-v0"))
    card_agents.evaluate(policy, "KuhnPoker-v0", episodes=2, checkpoint=tmp_path)
    policy.action_probability_array[0] = 1, 0
    with pytest.raises(ValueError, match="it has weights"):
        card_agents.evaluate(policy, "KuhnPoker-v0", episodes=2, checkpoint=tmp_path)


def test_a_policy_earns_its_exact_value():
    from open_spiel.python.algorithms.expected_game_score import policy_value
    from open_spiel.python.policy import TabularPolicy, UniformRandomPolicy

    game = card_envs.make_open_spiel("KuhnPoker-v0")
    policy = TabularPolicy(game)
    policy.action_probability_array = np.random.default_rng(1).dirichlet([0.3, 0.3], 12)
    value = policy_value(game.new_initial_state(), [policy, UniformRandomPolicy(game)])[0]
    low, high = card_agents.evaluate(policy, "KuhnPoker-v0", episodes=4000).mean_reward_interval
    assert low < value < high
    assert not low < 1 / 8 < high  # which random play earns
    with pytest.raises(ValueError, match="this policy is for"):
        card_agents.evaluate(TabularPolicy(pyspiel.load_game("kuhn_poker")), "KuhnPoker-v0")


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "Euchre-v0", "Penalties-v0"])
def test_a_bot_sees_no_hidden_card(env_id):
    class Spy(pyspiel.Bot):
        def step(self, state):
            tables.append(str(state))
            return state.legal_actions()[-1]

    tables, env = [], gymnasium.make(env_id, seat=1).unwrapped
    env.reset(seed=0)
    agent = card_envs.seating.models.as_agent(Spy())
    assert agent.choose_move(env.turn()) in env.legal_moves()
    assert tables[0] != env.batch.game.text(env.snapshot(), None, "en")
    assert card_agents.evaluate(Spy(), env_id, episodes=3).illegal == 0


def test_open_spiels_searches_play_as_agents():
    from open_spiel.python.algorithms import ismcts, mcts

    game, rng = card_envs.make_open_spiel("Leduc-v0"), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 4, 30, random_state=rng)
    compiled = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 2, 20, 100, False, 0, False
    )
    for each in (bot, compiled):
        assert card_agents.evaluate(each, "Leduc-v0", episodes=10).games == 10
