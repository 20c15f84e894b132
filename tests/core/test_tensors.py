"""`device=` without a GPU. `tests/gpu` compiles the kernels, and runs them on a GPU if it can."""

import copy
import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch

import card_agents
from card_envs import tensors
from tests.support import JACK, first_legal
from tests.tensor_games import MODES, Twins


@pytest.fixture
def kernels_as_loops(monkeypatch):
    """The GPU's env, with the bodies of its kernels run in loops."""
    stream = SimpleNamespace(synchronize=lambda: None)
    monkeypatch.setattr(tensors, "env_type", lambda device: tensors.GpuEnv)
    monkeypatch.setattr(tensors, "free_memory", lambda device: 2**30)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: stream)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_tensors_hold_the_same_games_as_arrays(request, as_on_a_gpu, mode):
    if as_on_a_gpu:
        request.getfixturevalue("kernels_as_loops")
    twins = Twins(JACK, "cpu", autoreset_mode=mode, max_episode_steps=150, seat=None)
    assert isinstance(twins.tensors, tensors.GpuEnv) == as_on_a_gpu
    twins.reset(seed=3)
    twins.play(200, strays=True)
    twins.tensors = copy.deepcopy(twins.tensors)
    twins.play(20)
    assert twins.ends > 70 and twins.illegal


def test_on_the_cpu_any_opponent_plays():
    twins = Twins(JACK, "cpu", games=4, opponent=first_legal)
    twins.reset(seed=0)
    twins.play(10)


def test_a_missing_gpu_or_extra_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for built_with, reason in ((None, "built without CUDA"), ("13.0", "finds no GPU")):
        monkeypatch.setattr(torch.version, "cuda", built_with)
        with pytest.raises(ValueError, match=reason):
            gymnasium.make_vec(JACK, 2, device="cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(tensors, "find_spec", lambda name: None)
    for built_with, extra in (("13.0", "cuda"), ("12.8", "cuda12")):
        monkeypatch.setattr(torch.version, "cuda", built_with)
        with pytest.raises(ValueError, match=rf"pip install 'card-envs\[{extra}\]'"):
            gymnasium.make_vec(JACK, 2, device="cuda")


@pytest.mark.parametrize("device", ["gpu", "mps", 1.5, ""])
def test_another_device_is_refused_with_the_choices(device):
    with pytest.raises(ValueError, match="the choices are 'cpu', 'cuda'"):
        gymnasium.make_vec(JACK, 2, device=device)


def test_what_a_gpu_cannot_do_is_refused(kernels_as_loops):
    with pytest.raises(ValueError, match=r"free memory on the GPU.*at most [\d,]+ games"):
        gymnasium.make_vec(JACK, 10**7, device="cpu")
    for opponent in ("greedy", first_legal, ["trained"]):
        with pytest.raises(ValueError, match=r"cannot run on a GPU.*'random'"):
            gymnasium.make_vec(JACK, 2, device="cpu", opponent=opponent)


def test_stable_baselines3s_vec_env_refuses_a_device():
    with pytest.raises(ValueError, match="give device= to the model"):
        card_agents.make_vec_env(JACK, 2, device="cpu")


@pytest.mark.filterwarnings("ignore:a game is over")
@pytest.mark.parametrize("mode", MODES)
def test_episode_statistics_are_those_of_single_envs(mode):
    options = {"max_episode_steps": 150}
    envs = gymnasium.make_vec(JACK, 6, device="cpu", autoreset_mode=mode, **options)
    envs = tensors.RecordEpisodeStatistics(envs)
    envs.reset(seed=9)
    envs.step([0] * 6)  # a reset discards the episodes in progress
    envs.reset(seed=0)
    logged = [[] for _ in range(6)]
    for step in range(400):
        _, _, terminated, truncated, info = envs.step([0] * 6)
        episode, ended = info["episode"], info["_episode"]
        assert not episode["r"][~ended].any() and not episode["l"][~ended].any()
        for row in ended.nonzero()[:, 0]:
            logged[row].append((episode["r"][row].item(), episode["l"][row].item()))
        if mode == "disabled" and step % 3 == 0:  # so some finished games idle for a while
            envs.reset(options={"reset_mask": terminated | truncated})
    for row, episodes in enumerate(logged):
        env = gymnasium.make(JACK, **options)
        assert len(episodes) >= 2
        for number, expected in enumerate(episodes):
            env.reset(seed=None if number else row)
            steps = [env.step(0)]
            while not any(steps[-1][2:4]):
                steps.append(env.step(0))
            assert (sum(each[1] for each in steps), len(steps)) == expected
    episodes = np.concatenate(logged)
    assert episodes[:, 0].any()
    means = dict(zip(("mean_return", "mean_length"), episodes.mean(axis=0), strict=True))
    assert envs.pop_statistics() == pytest.approx({"episodes": len(episodes), **means})
    assert envs.pop_statistics() == {"episodes": 0}


def test_gymnasiums_transforming_wrappers_work_on_tensors():
    twins, wrappers = Twins(JACK, "cpu"), gymnasium.wrappers.vector

    def wrapped(envs):
        envs = wrappers.TransformObservation(envs, lambda observations: observations / 2)
        return wrappers.TransformAction(wrappers.TransformReward(envs, abs), abs)

    twins.tensors, twins.arrays = wrapped(twins.tensors), wrapped(twins.arrays)
    twins.reset(seed=0)
    while not twins.ends:
        twins.step(np.zeros(70, int))


def test_episode_statistics_refuse_an_env_of_arrays():
    with pytest.raises(ValueError, match="needs an env with device="):
        tensors.RecordEpisodeStatistics(gymnasium.make_vec(JACK, 2))


def test_only_a_device_loads_torch():
    program = (
        "import sys, gymnasium; envs = gymnasium.make_vec('card_envs:JackFishingChoice-v0', 2); "
        "envs.reset(); envs.step([0, 0]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
