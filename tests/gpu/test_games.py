import pickle
from dataclasses import replace
from unittest import mock

import gymnasium
import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import card_envs
from card_envs.dou_dizhu.batch import all_hands, move_history, play_moves, whole_moves
from card_envs.jack_fishing import JackFishing, rules
from card_envs.jit import allocating, compiled
from card_envs.tensors import GpuEnv, RecordEpisodeStatistics
from card_envs.vector import CardVectorEnv
from tests.contract.games import Penalties
from tests.support import IDS, JACK, SEATED_IDS, shuffled_deck
from tests.tensor_games import MODES, Twins, assert_same

pytestmark = pytest.mark.filterwarnings("ignore:.*ended on an illegal action")


@pytest.fixture
def device(gpu):
    with gpu() as name:
        yield name


def seatings(env_id):
    others = [{"opponent": each, "seat": None} for each in ("random", None)]
    return [{}, *others] if env_id in SEATED_IDS else [{}]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("env_id", IDS)
def test_the_games_are_exactly_the_cpus(device, env_id, mode):
    for seating in seatings(env_id):
        twins = Twins(env_id, device, autoreset_mode=mode, max_episode_steps=45, **seating)
        assert isinstance(twins.tensors, GpuEnv)
        twins.reset(seed=1)
        twins.play(100, strays=True)
        assert twins.ends >= 70
        assert twins.illegal or env_id.startswith(("Ten", "Jack"))


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("DouDizhu-v0", {"reward": "score", "opponent": ["rule", "random"]}),
        ("SpiderSolitaire1Suit-v0", {"reward": "shaped", "deal_on_empty": True}),
        ("SpiderSolitaire-v0", {"on_illegal": "ignore"}),
        ("TenAndHalf-v0", {"ten_is_half": True, "seat": 1}),
        ("TenAndHalf-v0", {"num_deals": 5, "seat": None, "opponent": "random"}),
    ],
)
def test_options_and_given_decks(device, env_id, options):
    twins = Twins(env_id, device, games=6, **options)
    decks = [None if row % 2 else shuffled_deck(env_id, row + 2) for row in range(6)]
    twins.reset(seed=[5, 9, 9, 2, 0, 2**70], decks=decks)
    twins.play(60, strays=True)
    twins.reset(seed=7, reset_mask=np.arange(6) < 2)
    twins.play(60)


def test_a_registered_game_runs_there_too(device, kuhn_poker):
    for seating in ({}, {"opponent": None}):
        twins = Twins(kuhn_poker, device, **seating)
        twins.reset(seed=0)
        twins.play(20)
        assert twins.ends


def test_an_env_goes_on_after_pickling_rendering_and_a_new_opponent(device):
    twins = Twins(JACK, device, games=3, max_episode_steps=9, render_mode="ansi")
    twins.reset(seed=0)
    twins.play(5)
    twins.tensors = pickle.loads(pickle.dumps(twins.tensors))
    assert twins.tensors.render() == twins.arrays.render()
    for envs in (twins.tensors, twins.arrays):
        envs.set_opponent("random")
    twins.play(30)
    with pytest.raises(ValueError, match="cannot run on a GPU"):
        twins.tensors.set_opponent("greedy")


def test_an_illegal_action_can_raise_and_then_changes_nothing(device):
    twins = Twins("SpiderSolitaire-v0", device, games=4, on_illegal="raise")
    twins.reset(seed=0)
    actions = twins.info["action_mask"].argmax(axis=1)
    actions[2] = twins.info["action_mask"][2].argmin()
    with pytest.raises(ValueError, match=f"game 2: action {actions[2]} is illegal"):
        twins.tensors.step(torch.tensor(actions, device=device))
    twins.play(3)


def test_an_action_outside_the_space_counts_as_illegal_and_raises_later(device):
    envs = gymnasium.make_vec(JACK, 3, device=device)
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(dim=1)
    actions[1] = 10**6
    assert envs.step(actions)[-1]["illegal_action"].tolist() == [False, True, False]
    with pytest.raises(ValueError, match="game 1: an earlier step's action was outside the space"):
        envs.step(actions * 0)
    for wrong in (actions.float(), actions[:2]):
        with pytest.raises(ValueError, match="actions must be 3 integers"):
            envs.step(wrong)


def _apply_or_raise(state, action):
    if state.seat == 1:
        raise ValueError("a fault in the rules")
    rules.apply(state, action)


def _apply_with_an_array(state, action):
    rules.apply(state, action + np.zeros(action + 1, np.int64).sum())


def jack_fishing_with(apply):
    """With a function of its own, so that it shares no kernel with an earlier test's game."""
    changed = replace(JackFishing.rules, apply=apply, start=compiled(rules.start.py_func))
    return type("Changed", (JackFishing,), {"rules": changed})


def test_an_error_in_the_rules_is_not_lost(device):
    envs = CardVectorEnv(jack_fishing_with(_apply_or_raise), 2, device=device, opponent=None)
    info = envs.reset(seed=0)[1]
    with pytest.raises(RuntimeError, match="the rules raised an error on the GPU"):
        for _ in range(5):
            info = envs.step(info["action_mask"].argmax(dim=1).cpu())[-1]


def test_a_game_that_makes_arrays_is_refused_with_the_reason(device):
    game = jack_fishing_with(allocating(_apply_with_an_array))
    with pytest.raises(ValueError, match="does not compile for a GPU"):
        CardVectorEnv(game, 2, device=device, opponent=None)


def test_another_numba_cuda_is_refused_with_the_remedy(device, monkeypatch):
    monkeypatch.setattr("card_envs.jit.gpu.metadata", mock.Mock(version=lambda name: "0.31.0"))
    with pytest.raises(ValueError, match=r"numba-cuda is 0\.31\.0.*pip install"):
        CardVectorEnv(jack_fishing_with(rules.apply), 2, device=device, opponent=None)


def test_a_launch_that_the_driver_refuses_is_a_clear_error(device, monkeypatch):
    from numba.cuda.cudadrv.driver import CudaAPIError

    error = CudaAPIError(209, "CUDA_ERROR_NO_BINARY_FOR_GPU")
    monkeypatch.setattr("numba.cuda.dispatcher.launch", mock.Mock(side_effect=error))
    with pytest.raises(ValueError, match=r"GPU .* failed .*NO_BINARY"):
        gymnasium.make_vec(JACK, 2, device=device)


class HostReads(TorchFunctionMode):
    """Notes each call that would wait for a GPU, or copy from one."""

    WAITS = frozenset({"item", "tolist", "numpy", "cpu", "nonzero", "copy_", "synchronize"})

    def __init__(self, allowed):
        super().__init__()
        self.allowed, self.found = allowed, []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name = function.__name__
        waits = name in self.WAITS or name in ("__bool__", "__int__", "__index__", "__array__")
        by_mask = name in ("__getitem__", "__setitem__") and isinstance(arguments[1], torch.Tensor)
        if (waits or by_mask) and arguments[0] is not self.allowed:
            self.found.append(name)
        return function(*arguments, **(keywords or {}))


@pytest.mark.parametrize("mode", MODES)
def test_a_step_copies_nothing_to_the_host(device, mode):
    envs = gymnasium.make_vec(JACK, 8, device=device, autoreset_mode=mode, max_episode_steps=3)
    native, envs = envs, RecordEpisodeStatistics(envs)
    info = envs.reset(seed=0)[1]
    reads = HostReads(allowed=native._tables._faults)  # the host's own memory
    with mock.patch.object(native.batch, "tables", None), reads:
        for _ in range(8):
            _, _, terminated, truncated, info = envs.step(info["action_mask"].argmax(dim=1))
            if mode == "disabled":
                info = envs.reset(options={"reset_mask": terminated | truncated})[1]
        assert reads.found == []
        info["seat"].tolist()
    assert reads.found == ["tolist"]


def test_whole_moves_and_all_hands_take_its_tensors(device):
    twins = Twins("DouDizhu-v0", device, games=20, opponent=None)
    twins.reset(seed=0)
    for _ in range(12):
        twins.play(7)
        observations = twins.arrays.batch.report().observations
        expected, moves = (
            whole_moves(observations),
            whole_moves(torch.tensor(observations, device=device)),
        )
        expected = expected._replace(actions=expected.actions.astype(np.int64))
        assert_same(moves, expected, device)
        chosen = np.arange(20) % 3 == 0
        assert_same(moves.of(torch.tensor(chosen, device=device)), expected.of(chosen), device)
        assert_same(
            moves.best(moves.cards.sum(dim=1)), expected.best(expected.cards.sum(1)), device
        )
        assert_same(all_hands(twins.tensors), all_hands(twins.arrays), device)


def test_histories_whole_moves_and_positions_are_the_cpus(device):
    twins = Twins("DouDizhu-v0", device, games=20, seat=2)
    position = {"seat": 2, "hand": "3334455789TJQKKA2", "moves": ["bid 1"]}
    for options in ({}, {"position": position}):
        seen, _ = twins.arrays.reset(seed=0, options=options)
        twins.tensors.reset(seed=0, options=options)
        for _ in range(25):
            history, expected = twins.tensors.action_history(40), twins.arrays.action_history(40)
            assert_same(history, expected, device)
            assert_same(move_history(history), move_history(expected), device)
            moves = whole_moves(seen)
            actions = moves.actions[moves.best(moves.cards.sum(axis=1))]
            seen = play_moves(twins.arrays, actions)[0]
            assert_same(play_moves(twins.tensors, actions)[0], seen, device)
    late = Twins(JACK, device)
    late.reset(seed=0)
    late.play(2)
    with pytest.raises(ValueError, match="before the first step"):
        late.tensors.action_history(4)


@pytest.mark.skipif("not torch.cuda.is_available()", reason="the stand-in has no streams")
def test_a_step_keeps_its_order_on_the_callers_own_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        twins = Twins("DouDizhu-v0", "cuda", games=4096, opponent=None)
        twins.reset(seed=0)
        twins.play(100)


def test_partners_points_and_chance_run_there_too(device, euchre):
    card_envs.register("Penalties-v0", Penalties)
    for env_id in (euchre, "Penalties-v0"):
        twins = Twins(env_id, device, seat=None)
        twins.reset(seed=0)
        twins.play(40, strays=True)
        assert twins.ends and twins.illegal
    del card_envs.registry.ENTRIES[env_id], gymnasium.registry[env_id]
