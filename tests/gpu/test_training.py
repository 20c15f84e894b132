import contextlib
import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from card_envs import tensors
from card_envs.tensors import GpuEnv
from tests.agents.move_networks import Reader
from tests.digest import some_legal
from tests.support import JACK

SMALL = {"envs": 24, "n_steps": 8, "batch_size": 64, "curve_episodes": 2, "final_episodes": 2}
TRAININGS = [
    ("TenAndHalf-v0", {}, "selfplay"),
    (JACK, {"opponent": "top"}, "selfplay"),
    ("DouDizhu-v0", {"reward": "score"}, "selfplay"),
    ("SpiderSolitaire2Suit-v0", {}, "moves"),
    ("SpiderSolitaire2Suit-v0", {}, "selfplay"),
]


def small_recipe(env_id, options, algo):
    alone = {"opponents": ["self", "random"]} if env_id == JACK else {}
    return make_recipe(env_id, options, algo, changes=SMALL | alone)


def network_inputs(recipe, device):
    """The networks' inputs in some games that do not depend on the networks."""
    trainer, all_inputs = Run(recipe, [], device=device).trainer, []
    for step in range(40):
        moves = trainer.candidates(~trainer.finished)
        inputs = moves.envs, moves.actions, *moves.inputs[:-1], *moves.inputs.critic
        all_inputs += [each.cpu() for each in inputs]
        actions = some_legal(trainer.info["action_mask"].cpu().numpy(), step)
        trainer.observations, _, over, cut_off, trainer.info = trainer.envs.step(actions)
        trainer.finished = over | cut_off
    return trainer, all_inputs


@pytest.mark.parametrize(("env_id", "options", "algo"), TRAININGS)
def test_the_networks_get_the_same_inputs_as_on_the_cpu(gpu, env_id, options, algo):
    recipe = small_recipe(env_id, options, algo)
    _, expected = network_inputs(recipe, "cpu")
    with gpu() as device:
        trainer, all_inputs = network_inputs(recipe, device)
    assert isinstance(trainer.envs, GpuEnv)
    torch.testing.assert_close(all_inputs, expected)


@pytest.mark.parametrize(("env_id", "options", "algo"), TRAININGS)
def test_every_tensor_of_an_update_is_made_on_the_trainers_device(gpu, env_id, options, algo):
    with gpu() as device:
        trainer = Run(small_recipe(env_id, options, algo), [], device=device).trainer
        before = trainer.policy().weights
        # On the stand-in, a tensor made on the default device would go unnoticed otherwise.
        with torch.device("meta") if device == "cpu" else contextlib.nullcontext():
            trainer.advance(0.0)
    after = trainer.policy().weights
    assert all(np.isfinite(each).all() for each in after.values())
    assert any((before[name] != each).any() for name, each in after.items())


@pytest.mark.parametrize("features", ["engineered", "raw"])
@pytest.mark.parametrize("env_id", ["DouDizhu-v0", JACK])
def test_an_own_network_gets_its_history_there_too(gpu, env_id, features):
    recipe = small_recipe(env_id, {}, "selfplay")
    recipe = replace(recipe, network=Reader, settings=recipe.settings | {"features": features})
    _, expected = network_inputs(recipe, "cpu")
    with gpu() as device:
        trainer, all_inputs = network_inputs(recipe, device)
        with torch.device("meta") if device == "cpu" else contextlib.nullcontext():
            trainer.advance(0.0)
    assert isinstance(trainer.envs, GpuEnv) and np.isfinite([*trainer.measures.values()]).all()
    torch.testing.assert_close(all_inputs, expected)


def test_a_run_moves_between_the_gpu_and_the_cpu(gpu, tmp_path):
    recipe = make_recipe("DouDizhu-v0", {}, changes=SMALL, steps=3 * 24 * 8)
    run = None
    for place in (gpu(), contextlib.nullcontext("cpu"), gpu()):
        with place as device:
            last, run = run, Run(recipe, ["test"], run and tmp_path, device)
            if last:
                np.testing.assert_equal(run.trainer.policy().weights, last.trainer.policy().weights)
            start = run.position.steps
            run.train(tmp_path, lambda: run.position.steps > start, lambda: None)  # noqa: B023
    assert json.loads((tmp_path / "run.json").read_text())["steps_done"] == recipe.steps


def test_with_an_agent_as_opponent_the_games_stay_on_the_cpu_and_a_line_says_so(
    gpu, caplog, monkeypatch
):
    recipe = make_recipe(JACK, {}, changes=SMALL | {"opponents": ["self", "greedy"]})
    with gpu() as device:
        if device == "cpu":  # the trainer names its own device by an object, and the CPU by text
            kinds = {str: tensors.TensorEnv, torch.device: GpuEnv}
            monkeypatch.setattr(tensors, "env_type", lambda name: kinds[type(name)])
        trainer = Run(recipe, [], device=device).trainer
        trainer.advance(0.0)
    assert "the games stay on the CPU" in caplog.text
    assert not isinstance(trainer.envs, GpuEnv)
