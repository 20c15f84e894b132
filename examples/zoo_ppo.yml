# Settings for RL Baselines3 Zoo; zoo_ppo.py shows the commands.
TenAndHalf-v0:
  policy: MlpPolicy
  n_timesteps: 20000
  n_envs: 8
  n_steps: 128
  batch_size: 256
  learning_rate: 0.003
  normalize: true
