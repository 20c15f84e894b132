"""Plain Stable-Baselines3 on Ten and a Half, where every action is legal and no mask is needed."""

from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import card_agents

ENV_ID = "card_envs:TenAndHalf-v0"


def main() -> None:
    env, eval_env = (
        make_vec_env(
            ENV_ID, n, seed, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "spawn"}
        )
        for n, seed in ((2, 1_000_000), (1, 2_000_000))
    )
    model = PPO("MlpPolicy", env, learning_rate=3e-3, n_steps=512, batch_size=256, seed=1_000_000)
    before = card_agents.evaluate(model, ENV_ID, episodes=5000)
    model.learn(10_000, callback=EvalCallback(eval_env, n_eval_episodes=200, eval_freq=2500))
    after = card_agents.evaluate(model, ENV_ID, episodes=5000)
    print(f"mean reward: {before.mean_reward:+.3f} before, {after.mean_reward:+.3f} after")
    env.close()
    eval_env.close()


if __name__ == "__main__":
    main()
