"""MaskablePPO as Dou Dizhu's landlord against random peasants, on the natively batched VecEnv."""

from typing import Any

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env

import card_agents

ENV_ID = "card_envs:DouDizhuNoBidding-v0"
OPTIONS: dict[str, Any] = {"seat": 0, "opponent": "random", "on_illegal": "raise"}


def main() -> None:
    env = card_agents.make_vec_env(ENV_ID, 128, **OPTIONS)
    model = MaskablePPO(
        "MlpPolicy", env, learning_rate=3e-3, n_steps=32, batch_size=512, n_epochs=4, seed=1_000_000
    )

    def mean_reward() -> Any:
        games = make_vec_env(ENV_ID, 20, seed=0, env_kwargs=OPTIONS)
        return evaluate_policy(model, games, n_eval_episodes=600)[0]

    before = mean_reward()
    eval_env = card_agents.make_vec_env(ENV_ID, 50, seed=2_000_000, **OPTIONS)
    model.learn(50_000, MaskableEvalCallback(eval_env, n_eval_episodes=200, eval_freq=150))
    print(f"mean reward: {before:+.3f} before, {mean_reward():+.3f} after")


if __name__ == "__main__":
    main()
