"""Makes the manual's table of baselines: a row for each id with choices.

    python benchmarks/baselines.py --models runs/baselines
    python benchmarks/baselines.py --models runs/baselines --ids SpiderColumns1Suit-v0

PPO is sb3-contrib's MaskablePPO with its own `MlpPolicy`, and with the same settings for every id.
It trains on one thread for a fixed CPU time, which comes to two hours for the whole table. A model
that `--models` already holds is not trained again, so a stopped run goes on where it was.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO

import card_agents
from card_agents.evaluation.intervals import estimate_over_runs
from card_agents.evaluation.results import Figure
from card_agents.evaluation.seeds import TRAINING
from card_agents.players.catalog import built_in
from card_envs.registry import OWN_ENTRIES, setup_for

IDS = [env_id for env_id in OWN_ENTRIES if env_id != "JackFishing-v0"]  # which has no choices
FIGURES = {
    "TenAndHalf-v0": "exact reward",
    # Few agents win with four suits.
    "SpiderSolitaire-v0": "cards turned",
    "SpiderSolitaireSameSuit-v0": "cards turned",
    "SpiderColumns-v0": "cards turned",
}
COLUMNS = ("id", "figure", "`random`", "house player or `greedy`", "stock PPO", "our best")
ENVS = 256
SETTINGS: dict[str, Any] = {
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 2,
    "learning_rate": 2e-3,
    "gae_lambda": 0.85,
    "ent_coef": 0.005,
    "policy_kwargs": {"net_arch": [128, 128]},
}


def stock_ppo(env_id: str, seed: int, minutes: float, models: Path) -> MaskablePPO:
    path = models / f"{env_id}-{minutes:g}-minutes-seed-{seed}.zip"
    if not path.exists():
        with closing(card_agents.make_vec_env(env_id, ENVS)) as env:
            model = MaskablePPO("MlpPolicy", env, seed=seed, device="cpu", **SETTINGS)
            env.seed(TRAINING + seed * ENVS)
            model.learn(1)  # compiles the game
            end = time.process_time() + 60 * minutes
            model.learn(2**62, lambda *_: time.process_time() < end, reset_num_timesteps=False)
        model.save(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return MaskablePPO.load(path, device="cpu")


def measure(agent: Any, env_id: str, episodes: int, **terms: Any) -> Figure:
    result = card_agents.evaluate(agent, env_id, episodes=episodes, **terms)
    if result.exact:
        return Figure(result.exact.expected_reward, None)
    wins = Figure(result.win_rate, result.win_rate_interval)
    return result.figures["cards_turned"] if env_id in FIGURES else wins


def cell(figure: Figure, name: str) -> str:
    form = {"wins": "{:.1%}", "cards turned": "{:.2f}", "exact reward": "{:+.4f}"}[name].format
    interval = " ({} to {})".format(*map(form, figure.interval)) if figure.interval else ""
    return form(figure.mean) + interval.replace("%", "")


def row(env_id: str, models: list[MaskablePPO], episodes: int) -> list[str]:
    game, name = setup_for(env_id).game, FIGURES.get(env_id, "wins")
    plain = game.house_player.name if game.house_player else "greedy"
    best = "trained" if "trained" in built_in(game) else "search"
    random, house, ours = (measure(each, env_id, episodes) for each in ("random", plain, best))
    deterministic = "Solitaire" not in env_id  # where the likeliest action goes in circles
    runs = [measure(each, env_id, episodes, deterministic=deterministic).mean for each in models]
    ppo = estimate_over_runs(
        runs, {"wins": (0, 1), "cards turned": (0, 44), "exact reward": (-1, 1)}[name]
    )
    ppo = ppo if len({*runs}) > 1 else Figure(ppo.mean, None)  # equal runs show no spread
    return [f"`{env_id}`", name, *(cell(each, name) for each in (random, house, ppo, ours))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=Path, required=True, help="the folder that keeps them")
    parser.add_argument("--ids", nargs="+", choices=IDS, default=IDS, metavar="ID")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--minutes", type=float, default=3, help="of CPU time, for each model")
    parser.add_argument("--episodes", type=int, default=1000)
    given = parser.parse_args()
    given.models.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    for env_id in given.ids:
        models = [stock_ppo(env_id, seed, given.minutes, given.models) for seed in given.seeds]
        print(f"| {' | '.join(row(env_id, models, given.episodes))} |", flush=True)


if __name__ == "__main__":
    main()
