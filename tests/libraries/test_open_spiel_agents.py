"""OpenSpiel's policies and bots play only their own game and seats, here and in other processes."""

import copy
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.core.checks import BadInput
from tests.libraries.optional import needs, pyspiel
from tests.support import ROOT

KUHN, LEDUC = "KuhnPoker-v0", "Leduc-v0"
pytestmark = [needs("pyspiel"), pytest.mark.usefixtures("kuhn_poker", "leduc", "euchre")]
SOLVERS = []  # a C++ solver's policy reads the solver's memory


def compiled_cfr(game):
    SOLVERS.append(solver := pyspiel.CFRSolver(game))
    for _ in range(3):
        solver.evaluate_and_update_policy()
    return solver


def sampled(game, iterations=20):
    SOLVERS.append(solver := pyspiel.ExternalSamplingMCCFRSolver(game))
    for _ in range(iterations):
        solver.run_iteration()
    return solver.average_policy()


def python_cfr(game):
    from open_spiel.python.algorithms import cfr

    solver = cfr.CFRSolver(game)
    for _ in range(3):
        solver.evaluate_and_update_policy()
    return solver.average_policy()


TABLES = {
    "sampled": sampled,
    "average": lambda game: compiled_cfr(game).average_policy(),
    "tabular": lambda game: compiled_cfr(game).tabular_average_policy(),
    "partial": lambda game: pyspiel.PartialTabularPolicy(
        pyspiel.GetRandomPolicy(game, 0).policy_table()
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_compiled_policy_has_its_own_exploitability(kind):
    game = card_envs.make_open_spiel(KUHN)
    policy = TABLES[kind](game)
    theirs = pyspiel.nash_conv(game, policy, True) / 2
    assert card_agents.exploitability(policy, KUHN).value == pytest.approx(theirs)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("env_id", [KUHN, LEDUC, "TenAndHalf-v0"])
def test_a_compiled_policy_for_another_game_is_refused(kind, env_id):
    """Our Kuhn and Leduc poker begin with the same information states."""
    game = card_envs.make_open_spiel(KUHN) if env_id == LEDUC else pyspiel.load_game("kuhn_poker")
    policy = TABLES[kind](game)
    for use in (
        lambda: card_agents.exploitability(policy, env_id),
        lambda: card_agents.evaluate(policy, env_id, env_options={"seat": 1}),
        lambda: card_agents.evaluate(pyspiel.make_policy_bot(game, 0, 0, policy), env_id),
        lambda: gymnasium.make(env_id, opponent=policy),
    ):
        with pytest.raises(BadInput, match=r"another game|is not for"):
            use()


def test_a_python_bot_for_another_game_is_refused():
    from open_spiel.python.algorithms import mccfr, mcts
    from open_spiel.python.bots.policy import PolicyBot

    game = pyspiel.load_game("kuhn_poker")
    for bot in (
        PolicyBot(0, np.random, mccfr.AveragePolicy(game, [0, 1], {})),
        mcts.MCTSBot(game, 2, 5, mcts.RandomRolloutEvaluator()),
    ):
        with pytest.raises(BadInput, match="is for kuhn_poker"):
            card_agents.evaluate(bot, KUHN)


def test_policies_without_a_whole_table_play():
    class Careful(pyspiel.Policy):
        def get_state_policy(self, state):
            assert state.information_state_string()
            return [(state.legal_actions()[0], 1.0)]

    game = card_envs.make_open_spiel(LEDUC)
    bot = pyspiel.make_policy_bot(game, 0, 0, careful := Careful())
    for player in (sampled(game, 1), pyspiel.PreferredActionPolicy([2, 1]), bot):
        assert card_agents.evaluate(player, LEDUC, episodes=20).illegal == 0
    del careful
    uniform = card_agents.exploitability(pyspiel.UniformPolicy(), KUHN)
    assert uniform.value == pytest.approx(11 / 24)


def made_for(seat, game):
    from open_spiel.python.bots.policy import PolicyBot
    from open_spiel.python.bots.uniform_random import UniformRandomBot
    from open_spiel.python.policy import TabularPolicy

    rng = np.random.RandomState(0)
    return [
        UniformRandomBot(seat, rng),
        PolicyBot(seat, rng, TabularPolicy(game)),
        TabularPolicy(game, [seat]),
        pyspiel.make_uniform_random_bot(seat, 0),
        pyspiel.make_stateful_random_bot(game, seat, 0),
        pyspiel.load_bot("fixed_action_preference", game, seat),
        pyspiel.GetRandomPolicy(game, 0, seat),
    ]


@pytest.mark.parametrize("seat", [0, 1])
def test_a_player_holds_only_the_seat_that_it_was_made_for(seat):
    for player in made_for(seat, card_envs.make_open_spiel(KUHN)):
        own = card_agents.evaluate(player, KUHN, episodes=20, env_options={"seat": seat})
        assert (own.games, own.illegal) == (20, 0)
        other = {"seat": 1 - seat}
        assert card_agents.evaluate("random", KUHN, episodes=20, opponent=player, env_options=other)
        for options in (other, {"seat": None}):
            with pytest.raises(BadInput, match=r"made for .*seat"):
                card_agents.evaluate(player, KUHN, env_options=options)
        with pytest.raises(BadInput, match=r"made for .*seat"):
            gymnasium.make(KUHN, seat=seat, opponent=player)


def test_a_bot_is_refused_at_a_turn_of_another_seat():
    env = gymnasium.make(KUHN, seat=1).unwrapped
    env.reset(seed=0)
    for player in made_for(0, card_envs.make_open_spiel(KUHN)):
        with pytest.raises(BadInput, match=r"made for .*seat"):
            card_envs.seating.models.as_agent(player).choose_move(env.turn())


def test_a_bot_is_restarted_and_is_never_left_uninformed():
    class Counting(pyspiel.Bot):
        games = 0

        def restart(self):
            self.games += 1

        def step(self, state):
            return 0

    class Listening(Counting):
        def inform_action(self, state, player, action):
            self.last = action

    card_agents.evaluate(bot := Counting(), KUHN, episodes=5)
    assert bot.games == 5
    with pytest.raises(BadInput, match="inform_action"):
        card_agents.evaluate(Listening(), KUHN)


def test_a_bot_gets_a_whole_history_or_none():
    class Historian(pyspiel.Bot):
        def step(self, state):
            replay = state.get_game().new_initial_state()
            for choice in state.clone().history():
                replay.apply_action(choice)
            assert replay.information_state_string() == state.information_state_string()
            return state.legal_actions()[0]

    assert card_agents.evaluate(Historian(), LEDUC, episodes=10).games == 10
    with pytest.raises(BadInput, match="has no history"):
        card_agents.evaluate(Historian(), "Euchre-v0", episodes=10)


def test_a_pickled_policy_loads_in_a_new_process():
    from open_spiel.python.algorithms.exploitability import exploitability

    game = card_envs.make_open_spiel(KUHN)
    policy = python_cfr(game)
    program = (
        "import pickle, sys\n"
        "from open_spiel.python.algorithms.exploitability import exploitability\n"
        "state, policy = pickle.load(sys.stdin.buffer)\n"
        "print(state.history(), exploitability(policy.game, policy))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        input=pickle.dumps((policy.states[-1], policy)),
        env=os.environ | {"PYTHONPATH": str(ROOT / "examples/kuhn_poker")},
        capture_output=True,
    )
    expected = f"{policy.states[-1].history()} {exploitability(game, policy)}"
    assert done.stdout.decode().strip() == expected, done.stderr


def test_a_policy_that_was_pickled_with_the_release_before_loads():
    trained = python_cfr(game := card_envs.make_open_spiel(KUHN))
    stored = pickle.loads((ROOT / "tests/data/open-spiel-policy-0.2.0.pickle").read_bytes())
    assert stored.state_lookup == trained.state_lookup and stored.game.root.game == game.root.game
    assert 0 < card_agents.exploitability(stored, KUHN).value < 0.2


def test_a_state_without_a_whole_history_is_copied_and_pickled():
    state = card_envs.make_open_spiel("Euchre-v0").new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    world = state.resample_from_infostate(state.current_player(), lambda: 0.5)
    world.apply_action(world.legal_actions()[0])
    for twin in (copy.deepcopy(world), pickle.loads(pickle.dumps(world))):
        assert (str(twin), twin.history()) == (str(world), world.history())
        assert twin.information_state_tensor() == world.information_state_tensor()


@pytest.mark.parametrize("kind", TABLES)
def test_the_agent_of_a_compiled_policy_is_pickled(kind):
    agent = card_envs.seating.models.as_agent(TABLES[kind](card_envs.make_open_spiel(KUHN)))
    value = card_agents.exploitability(agent, KUHN).value
    assert card_agents.exploitability(pickle.loads(pickle.dumps(agent)), KUHN).value == value


@pytest.mark.parametrize("kind", TABLES)
def test_an_env_is_pickled_with_a_compiled_policy_as_its_opponent(kind):
    def rewards(env):
        for seed in range(30):
            env.reset(seed=seed)
            yield env.step(1)[1]

    env = gymnasium.make(KUHN, opponent=TABLES[kind](card_envs.make_open_spiel(KUHN)))
    twins = pickle.loads(pickle.dumps(env)), gymnasium.make(env.spec)
    assert [[*rewards(twin)] for twin in twins] == [[*rewards(env)]] * 2


def test_workers_play_the_games_of_a_python_and_a_compiled_policy():
    game = card_envs.make_open_spiel(KUHN)
    terms = {"opponent": python_cfr(game), "episodes": 2100}  # more than one worker's piece
    alone, spread = (
        card_agents.evaluate(sampled(game), KUHN, workers=workers, **terms) for workers in (1, 2)
    )
    assert (spread.mean_reward, spread.wins) == (alone.mean_reward, alone.wins)
