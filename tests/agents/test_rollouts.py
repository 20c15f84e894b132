"""How PPO's decisions are joined, filtered and split into minibatches."""

import pytest
import torch

from card_agents.training.recipe import make_recipe
from card_agents.training.rollouts import compute_gae, joined, minibatches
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
    steps = compute_gae([trainer._step() for _ in range(12)], 1.0, 0.8)
    plain = decisions(steps)
    rows = torch.randperm(len(plain))[::2]
    assert len(rows) > 10
    assert decisions(minibatches(joined(steps), rows, 4)) == [plain[row] for row in rows]


@pytest.mark.parametrize(("quantile", "kept"), [(0.0, 1.0), (0.75, 0.25), (1.0, 0.0)])
def test_an_update_trains_on_the_decisions_with_the_largest_advantages(quantile, kept):
    trainer, trained_on = trainer_for(GAMES[0], advantage_quantile=quantile), []
    batch = joined(compute_gae([trainer._step() for _ in range(12)], 1.0, 0.8))
    loss = trainer._loss
    trainer._loss = lambda part, ent_coef: trained_on.append(part) or loss(part, ent_coef)
    trainer._update(batch, 0.0)
    sizes = sorted(torch.cat([each.advantages for each in trained_on]).abs().tolist())
    count = max(round(kept * len(batch.chosen)), 1)
    assert sizes == sorted(batch.advantages.abs().tolist())[-count:]
