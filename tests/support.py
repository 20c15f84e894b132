import csv
import json
from pathlib import Path

import gymnasium
import numpy as np

from card_envs.core.cards import NAMES
from card_envs.registry import OWN_ENTRIES, setup_for

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"

IDS = list(OWN_ENTRIES)
SEATED_IDS = [env_id for env_id in IDS if "opponent" in gymnasium.spec(env_id).kwargs]
MASKED_IDS = [env_id for env_id in IDS if setup_for(env_id).game.has_illegal_actions]

JACK = "JackFishingChoice-v0"
TINY = [
    *("--set", "envs=32", "--set", "batch_size=128", "--set", "layers=[8]"),
    *("--set", "curve_episodes=2", "--set", "final_episodes=4"),
]


def run_of(folder):
    return json.loads((folder / "run.json").read_text())


def curve_steps(folder):
    return [int(row["steps"]) for row in csv.DictReader((folder / "curve.csv").open())]


def reference_games(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def shuffled_deck(env_id, seed):
    cards = np.random.default_rng(seed).permutation(setup_for(env_id).game.cards)
    return [NAMES[card] for card in cards]


def pick(mask, rng):
    return int(rng.choice(np.flatnonzero(mask)))


def frozen(value):
    """Any nest of results as plain values that `==` compares."""
    if isinstance(value, dict):
        return {key: frozen(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [frozen(each) for each in value]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return frozen(list(value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def play_on(env, steps, seed=0):
    """Random legal steps, through the ends of games. Returns all that the env gave."""
    rng, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(env.step(pick(env.unwrapped.action_masks(), rng)))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return frozen(results)


def first_legal(observation, mask):
    return np.argmax(mask, axis=-1)
