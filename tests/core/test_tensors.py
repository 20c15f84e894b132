"""`device=` without a GPU. `tests/gpu` compiles the kernels, and runs them on a GPU if it can."""

import copy
import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import pytest
import torch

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
    with pytest.raises(ValueError, match=r"pip install 'card-envs\[cuda\]'"):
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


def test_only_a_device_loads_torch():
    program = (
        "import sys, gymnasium; envs = gymnasium.make_vec('card_envs:JackFishingChoice-v0', 2); "
        "envs.reset(); envs.step([0, 0]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
