"""Tunes PPO on Ten and a Half with Optuna, which prunes the trials that fall behind.

pip install optuna
"""

import tempfile
from pathlib import Path

import optuna

import card_agents

ENV_ID = "TenAndHalf-v0"
TRIALS, STEPS = 8, 150_000


def objective(trial: optuna.Trial, runs: Path) -> float:
    rewards = []

    def report(point: dict[str, float]) -> bool:
        rewards.append(point["mean_reward"])
        trial.report(point["mean_reward"], int(point["steps"]))
        return not trial.should_prune()  # False ends the run

    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-5, 3e-2, log=True),
        "ent_coef": trial.suggest_float("ent_coef", 1e-3, 0.1, log=True),
        "curve_episodes": 5000,
        "final_episodes": 1,
    }
    out = runs / str(trial.number)
    run = card_agents.train(
        ENV_ID, steps=STEPS, settings=settings, out=out, callback=report, exact=False
    )
    if not run.finished:
        raise optuna.TrialPruned
    # The curve has deals of its own, so the evaluation's deals take no part in the tuning.
    return rewards[-1]


def main() -> None:
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=STEPS // 4)
    sampler = optuna.samplers.TPESampler(seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    with tempfile.TemporaryDirectory() as folder:
        study.optimize(lambda trial: objective(trial, Path(folder)), TRIALS)
        before, after = (
            card_agents.evaluate(agent, ENV_ID, exact=False).mean_reward
            for agent in ("random", Path(folder, str(study.best_trial.number)))
        )
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"{len(pruned)} of {TRIALS} trials were pruned; the best had {study.best_params}")
    print(f"mean reward: {before:+.3f} before, {after:+.3f} after")


if __name__ == "__main__":
    main()
