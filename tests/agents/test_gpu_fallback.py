"""A GPU that fails costs one line if nobody asked for it, and is a clear error if someone did."""

import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch

from card_agents.training.algorithms import ppo
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from card_agents.training.trainer import Trainer
from card_envs import tensors
from card_envs.core.checks import BadInput
from card_envs.jit import arrays, rows

SMALL = {"envs": 16, "n_steps": 4, "position_layers": [8], "move_layers": [8], "critic_layers": [8]}


def trained(device):
    recipe = make_recipe("DouDizhuNoBidding-v0", {}, changes=SMALL)
    learner = Run(recipe, [], device=device).trainer
    learner.advance(0.0)
    return learner


@pytest.fixture
def gpu(monkeypatch):
    """A trainer on "cuda" takes the GPU's path on the CPU, with loops for its kernels."""
    gpu = SimpleNamespace(in_use=False, fails_in=None, error=None)
    init, gae, ones = Trainer.__init__, ppo.compute_gae, torch.ones

    def fail_in(stage):
        if gpu.in_use and gpu.fails_in == stage:
            raise gpu.error

    def on_the_cpu(trainer, recipe, steps, device=None):
        gpu.in_use = device == "cuda"
        init(trainer, recipe, steps, device)
        trainer.device = torch.device("cpu")

    def first_tensor(*shape, device=None, **options):
        fail_in("torch")
        return ones(*shape, device="cpu", **options)

    def launch(body, device, count, arguments):
        fail_in("launch")
        with mock.patch.object(gpu, "in_use", False):
            rows.for_rows(body, count, *arguments)

    def compute_gae(*arguments):
        fail_in("update")
        return gae(*arguments)

    class Kernels:
        def __getattr__(self, name):
            if name != "launch":
                raise AttributeError(name)
            fail_in("import")
            return launch

    stream = SimpleNamespace(synchronize=lambda: None)
    monkeypatch.setitem(sys.modules, "card_envs.jit.gpu", Kernels())
    monkeypatch.setattr(torch, "ones", first_tensor)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: stream)
    monkeypatch.setattr(Trainer, "__init__", on_the_cpu)
    monkeypatch.setattr(ppo, "compute_gae", compute_gae)
    monkeypatch.setattr(arrays, "is_gpu", lambda device: gpu.in_use)
    monkeypatch.setattr(tensors, "free_memory", lambda device: 2**30)
    return gpu


@pytest.mark.parametrize(
    ("stage", "error", "cause"),
    [
        ("torch", RuntimeError("CUDA error: the device is busy\nAdvice."), "is busy"),
        ("torch", torch.cuda.DeferredCudaCallError("CUDA call failed lazily"), "failed lazily"),
        ("import", ImportError("cuda-bindings is too old"), "too old (pip install"),
        ("launch", Exception("no binary for this GPU\nA log."), "no binary for this GPU"),
        ("update", torch.OutOfMemoryError("CUDA out of memory."), "out of memory"),
    ],
)
def test_a_failing_gpu(gpu, caplog, stage, error, cause):
    expected = trained("cpu").policy().weights
    gpu.fails_in, gpu.error = stage, error
    np.testing.assert_equal(trained(None).policy().weights, expected)
    (line,) = [each for each in caplog.messages if "compiling" not in each]
    assert "training on the CPU" in line and cause in line and "\n" not in line
    with pytest.raises(BadInput) as raised:
        trained("cuda")
    assert cause in str(raised.value) and "\n" not in str(raised.value)


def test_a_working_gpu_is_taken_without_a_word_and_the_trial_leaves_no_trace(gpu, caplog):
    learner = trained(None)
    assert isinstance(learner.envs, tensors.GpuEnv)
    assert not [each for each in caplog.messages if "compiling" not in each]
    np.testing.assert_equal(learner.policy().weights, trained("cuda").policy().weights)


def test_a_bad_recipe_is_not_blamed_on_the_gpu(gpu, caplog):
    recipe = make_recipe("DouDizhuNoBidding-v0", {}, changes=SMALL | {"start_from": "trained"})
    with pytest.raises(BadInput, match="start_from needs"):
        Run(recipe, [])
    assert "on the CPU" not in caplog.text
