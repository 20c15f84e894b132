"""Speed and wins of Dou Dizhu's `selfplay` with our actor, and with a copy given as `network=`.

CARD_ENVS_THREADS=1 python benchmarks/dou_dizhu_own_network.py --seeds 0 1 2
"""

import argparse
import json
import tempfile

from torch import Tensor, nn

import card_agents

ENV_ID = "DouDizhuNoBidding-v0"


class Copy(nn.Module):
    def __init__(self, position_size: int, move_size: int) -> None:
        super().__init__()
        first = nn.Linear(position_size, 256), nn.ReLU(), nn.Linear(256, 192), nn.ReLU()
        self.position = nn.Sequential(*first, nn.Linear(192, 80))
        self.move = nn.Linear(move_size, 80, bias=False)
        self.head = nn.Sequential(nn.Linear(80, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, positions: Tensor, moves: Tensor, games: Tensor) -> Tensor:
        hidden = self.position(positions).index_select(0, games) + self.move(moves)
        return self.head(hidden.relu())


def measure(network: type[Copy] | None, steps: int, seed: int) -> tuple[float, str]:
    """Steps per CPU second, the curve's games included, and the wins against `rule`."""
    with tempfile.TemporaryDirectory() as folder:
        run = card_agents.train(
            ENV_ID, network=network, steps=steps, seed=seed, device="cpu", out=folder
        )
        done, result = json.loads((run.folder / "run.json").read_text()), run.evaluation
    low, high = result.win_rate_interval or (0, 1)
    wins = f"{result.win_rate:.3f} ({low:.3f} to {high:.3f})"
    return done["steps_done"] / done["cpu_seconds"], wins


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options, totals = parser.parse_args(), {"ours": 0.0, "copy": 0.0}
    measure(None, 1, 0)  # which compiles
    for seed in options.seeds:
        for name, network in {"ours": None, "copy": Copy}.items():
            speed, wins = measure(network, options.steps, seed)
            totals[name] += speed
            print(f"seed {seed}, {name}: {speed:,.0f} steps a CPU second, wins {wins}", flush=True)
    print(f"the copy has {totals['copy'] / totals['ours']:.2f} of our speed")


if __name__ == "__main__":
    main()
