"""Trains with RL Baselines3 Zoo, and scores the saved zip with the `VecNormalize` beside it.

pip install rl_zoo3
"""

import subprocess
import sys
from pathlib import Path

import card_agents

ENV_ID = "TenAndHalf-v0"


def main() -> None:
    command = f"-m rl_zoo3.train --algo ppo --env {ENV_ID} --gym-packages card_envs --seed 1000000"
    settings = Path(__file__).with_suffix(".yml")
    subprocess.run([sys.executable, *command.split(), "--conf-file", settings], check=True)
    model = max(Path("logs/ppo").glob(f"*/{ENV_ID}.zip"), key=lambda path: path.stat().st_mtime)
    # Or: card-envs evaluate TenAndHalf-v0 --agent random logs/ppo/…/TenAndHalf-v0.zip --trust
    both = card_agents.compare("random", model, ENV_ID, episodes=20_000, exact=False, trust=True)
    print(f"mean reward: {both.a.mean_reward:+.3f} at random, {both.b.mean_reward:+.3f} after")


if __name__ == "__main__":
    main()
