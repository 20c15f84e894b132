"""Draws games.png, the README's picture of the four games: `python docs/make_picture.py`."""

from pathlib import Path

import gymnasium
import numpy as np
from PIL import Image

import card_agents

# The id, who plays, the seed and how many steps.
POSITIONS = (
    ("TenAndHalf-v0", "dealer", 53, 1),
    ("SpiderSolitaire2Suit-v0", "random", 1, 24),
    ("DouDizhuNoBidding-v0", "rule", 40, 1),
    ("JackFishingChoice-v0", "top", 20, 9),
)
WIDTH, HEIGHT, GAP = 600, 400, 6


def position(env_id: str, agent_name: str, seed: int, steps: int) -> Image.Image:
    env = gymnasium.make(env_id, render_mode="rgb_array")
    agent = card_agents.make(agent_name, env_id, seed=seed)
    observation, info = env.reset(seed=seed)
    for _ in range(steps):
        observation, _, over, _, info = env.step(agent.act(observation, info["action_mask"]))
        if over:
            break
    picture = Image.fromarray(np.asarray(env.render()))
    return picture.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def make_picture(path: Path) -> None:
    sheet = Image.new("RGB", (2 * WIDTH + GAP, 2 * HEIGHT + GAP), "white")
    for place, each in enumerate(POSITIONS):
        row, column = divmod(place, 2)
        sheet.paste(position(*each), (column * (WIDTH + GAP), row * (HEIGHT + GAP)))
    sheet.quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    make_picture(Path(__file__).with_name("games.png"))
