"""The information state as a tensor, and the algorithms that learn from it."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.core.checks import BadInput
from card_envs.new_game import (
    Game,
    Int8,
    Layout,
    Observation,
    Rules,
    State,
    compiled,
    declare_winner,
    draw,
)
from tests.libraries.optional import needs, pyspiel

pytestmark = needs("pyspiel")
RARE_TURNS = 14


class GlimpseState(State):
    turns: Int8


@compiled
def start(state):
    for _ in range(2):
        draw(state)
    state.turns = 0


@compiled
def is_legal(state, action):
    return action < 2 or state.turns >= 3


@compiled
def apply(state, action):
    """After three turns, only action 0 goes on. The rare longest game pays both seats."""
    state.turns += 1
    if state.turns > 3 and action:
        declare_winner(state, state.seat)
    elif state.turns == RARE_TURNS:
        state.over, state.rewards[0], state.rewards[1] = True, 1, 1
    else:
        state.seat = 1 - state.seat


@compiled
def resample(state, stream):
    pass


@compiled
def is_secret(state, action):
    return state.turns == 1


@compiled
def observe(state, seat, out):
    """A seat sees its card only until the first move, and not even which seat it has."""
    out[0] = (state.deck[seat] + 1) / 3 if state.turns == 0 else 0


LAYOUT = Layout()
LAYOUT.add("card")


@dataclass(frozen=True)
class Glimpse(Game):
    rules = Rules(
        state=GlimpseState,
        seats=2,
        actions=12,
        deck_size=3,
        start=start,
        is_legal=is_legal,
        apply=apply,
        resample=resample,
        is_secret=is_secret,
    )
    observation = Observation(LAYOUT, observe)

    def move_text(self, actions):
        return str(actions[0])


@pytest.fixture(autouse=True)
def _registered(kuhn_poker, leduc, euchre, register):
    register(Glimpse, "Glimpse-v0")


def every_state(state):
    """With a seat's first three actions, which are all that poker has."""
    yield state
    for action in state.legal_actions()[: None if state.is_chance_node() else 3]:
        yield from every_state(state.child(action))


def random_states(game, games):
    rng = random.Random(0)
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            yield (state := state.child(rng.choice(state.legal_actions())))


def views(states):
    """Each seat's string and tensor."""
    return [
        (state.information_state_string(seat), np.float32(state.information_state_tensor(seat)))
        for state in states
        for seat in range(state.num_players())
    ]


def assert_one_to_one(pairs):
    strings, tensors = zip(*{(text, tensor.tobytes()) for text, tensor in pairs}, strict=True)
    assert len(strings) == len({*strings}) == len({*tensors})


@pytest.mark.parametrize("env_id", ["KuhnPoker-v0", "Leduc-v0", "Glimpse-v0"])
def test_histories_share_a_tensor_exactly_when_they_share_a_string(env_id):
    game = card_envs.make_open_spiel(env_id)
    pairs = views(every_state(game.new_initial_state()))
    assert_one_to_one(pairs)
    assert len({text for text, _ in pairs}) < len(pairs) / 2
    assert {tensor.shape for _, tensor in pairs} == {(game.information_state_tensor_size(),)}
    assert all(tensor.min() >= 0 and tensor.max() <= 1 for _, tensor in pairs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("KuhnPoker-v0", "kuhn_poker"), ("Leduc-v0", "leduc_poker(suit_isomorphism=true)")],
)
def test_there_are_as_many_tensors_as_in_open_spiels_own_game(ours, theirs):
    def count(game):
        states = every_state(game.new_initial_state())
        return len({(*s.information_state_tensor(),) for s in states if s.is_player_node()})

    assert count(card_envs.make_open_spiel(ours)) == count(pyspiel.load_game(theirs))


def test_it_recalls_what_the_observation_forgets_and_keeps_secrets():
    game = card_envs.make_open_spiel("Glimpse-v0")

    def seen_by_seat_0(*history):
        state = game.new_initial_state()
        for choice in history:
            state.apply_action(choice)
        return state.information_state_tensor(0)

    usual = seen_by_seat_0(0, 1, 0, 0)
    assert seen_by_seat_0(2, 1, 0, 0) != usual  # its own card
    assert seen_by_seat_0(0, 1, 1, 0) != usual  # its own move
    assert seen_by_seat_0(0, 2, 0, 0) == usual  # the other's card
    assert seen_by_seat_0(0, 1, 0, 1) == usual  # the other's secret move


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("TenAndHalf-v0", {}), ("Euchre-v0", {}), ("DouDizhu-v0", {"max_episode_steps": 4})],
)
def test_no_hidden_card_changes_a_tensor(env_id, options):
    game = card_envs.make_open_spiel(env_id, **options)
    states = [each for each in random_states(game, 4) if each.is_player_node()]
    assert_one_to_one(views(states))
    sampler = pyspiel.UniformProbabilitySampler(0, 0, 1)
    for state in states:
        world = state.resample_from_infostate(state.current_player(), sampler)
        assert world.information_state_tensor() == state.information_state_tensor()


@pytest.mark.parametrize("env_id", ["DouDizhu-v0", "SpiderSolitaire-v0"])
def test_a_long_game_refuses_in_every_way(env_id):
    from open_spiel.python import observation, rl_environment

    game = card_envs.make_open_spiel(env_id, max_episode_steps=100)
    state = next(each for each in random_states(game, 1) if each.is_player_node())
    observer = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE)
    for ask in (
        state.information_state_tensor,
        lambda: game.new_initial_state().information_state_tensor(0),
        game.information_state_tensor_size,
        game.information_state_tensor_shape,
        lambda: observer.set_from(state, 0),
    ):
        with pytest.raises(BadInput, match="has no information_state_tensor"):
            ask()
    with pytest.raises(ValueError, match="information_state_tensor not supported"):
        rl_environment.Environment(game, observation_type=rl_environment.ObservationType(1))
    assert observer.string_from(state, 0) == state.information_state_string(0)
    env = rl_environment.Environment(game)
    assert env.reset().observations["info_state"][0] == env.get_state.observation_tensor(0)


def test_a_game_that_belies_the_trial_is_not_called_zero_sum():
    def longest_game(game):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[0])
        return state

    with pytest.raises(BadInput, match="general_sum=True"):
        longest_game(card_envs.make_open_spiel("Glimpse-v0")).returns()
    game = card_envs.make_open_spiel("Glimpse-v0", general_sum=True)
    assert (game.utility_sum(), longest_game(game).returns()) == (None, [1, 1])


def exploitability_after_deep_cfr(game, seed):
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

    solver = DeepCFRSolver(
        game,
        policy_network_layers=(32, 32),
        advantage_network_layers=(32,),
        num_iterations=30,
        num_traversals=40,
        learning_rate=1e-2,
        batch_size_advantage=32,
        batch_size_strategy=512,
        memory_capacity=10**5,
        policy_network_train_steps=300,
        advantage_network_train_steps=60,
        seed=seed,
    )
    solver.solve()
    return solver, exploitability(game, solver)


def test_deep_cfr_learns_our_kuhn_poker_as_it_learns_open_spiels():
    pytest.importorskip("tree")
    solver, ours = exploitability_after_deep_cfr(card_envs.make_open_spiel("KuhnPoker-v0"), 0)
    theirs = exploitability_after_deep_cfr(pyspiel.load_game("kuhn_poker"), 0)[1]
    assert max(ours, theirs) < 0.12  # uniform play has 0.458
    assert card_agents.exploitability(solver, "KuhnPoker-v0").value == pytest.approx(ours, abs=1e-5)


def test_nfsp_trains_on_the_tensor_and_is_scored():
    pytest.importorskip("tree")
    from open_spiel.python import rl_agent_policy, rl_environment
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.pytorch.nfsp import NFSP

    game = card_envs.make_open_spiel("KuhnPoker-v0")
    env, size = rl_environment.Environment(game), game.information_state_tensor_size()
    assert env.observation_spec()["info_state"] == (size,)
    env.seed(0)
    settings = {"batch_size": 8, "min_buffer_size_to_learn": 8, "learn_every": 8}
    agents = {n: NFSP(n, size, 2, [8], 100, 0.5, **settings) for n in range(2)}
    for _ in range(40):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents.values():
            agent.step(step)
    for agent in agents.values():
        agent._mode = type(agent._mode).AVERAGE_POLICY
    policy = rl_agent_policy.JointRLAgentPolicy(game, agents, use_observation=False)
    ours = card_agents.exploitability(policy, "KuhnPoker-v0").value
    assert ours == pytest.approx(exploitability(game, policy), abs=1e-5)
