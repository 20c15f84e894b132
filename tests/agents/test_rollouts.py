"""How PPO's decisions are joined, filtered and split into minibatches."""

import numpy as np
import pytest
import torch

from card_agents.training.algorithms.rollouts import (
    compute_gae,
    joined,
    minibatches,
    rows_above_quantile,
)
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run

GAMES = ["DouDizhu-v0", "TenAndHalf-v0", "JackFishingChoice-v0"]


def trainer_for(env_id, **changes):
    changes |= {"envs": 16, "n_steps": 6, "minibatches": 3, "n_epochs": 1}
    return Run(make_recipe(env_id, {}, "selfplay", changes=changes), [], device="cpu").trainer


def decisions(batches):
    """Each as plain lists: all that is known of it, its candidates, and the one that it chose."""
    return [
        (
            [each[row].tolist() for each in (inputs.positions, *inputs.critic, *rest)],
            inputs.moves[inputs.games == row].tolist(),
            inputs.moves[chosen[row]].tolist(),
        )
        for inputs, chosen, *rest in batches
        for row in range(len(chosen))
    ]


@pytest.mark.parametrize("env_id", GAMES)
def test_minibatches_hold_the_wanted_decisions_whole(env_id):
    trainer = trainer_for(env_id)
    steps = compute_gae(trainer.rollout(11), 1.0, 0.8)
    plain = decisions(steps)
    rows = torch.randperm(len(plain))[::2]
    assert len(rows) > 10
    assert decisions(minibatches(joined(steps), rows, 4)) == [plain[row] for row in rows]


@pytest.mark.parametrize(("quantile", "kept"), [(0, [0, 1, 2, 3]), (0.5, [1, 2]), (1, [1])])
def test_filtering_keeps_the_largest_absolute_advantages(quantile, kept):
    advantages = torch.tensor([0.5, -3.0, 2.0, -0.1])
    assert sorted(rows_above_quantile(advantages, quantile).tolist()) == kept


def test_an_update_on_one_decision_differs_from_one_on_all():
    def updated(quantile):
        trainer = trainer_for(GAMES[1], advantage_quantile=quantile)
        trainer.advance(0.0)
        return trainer.policy().weights["0.weight"]

    assert np.array_equal(updated(0.0), updated(0.0))
    assert not np.array_equal(updated(0.0), updated(1.0))
