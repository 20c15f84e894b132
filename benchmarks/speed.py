"""Measures every env beside its peers, and writes the manual's speed tables and chart.

    python benchmarks/speed.py [--only PART...] [--scale 1.0] [--out docs] [--release PYTHON]

It needs the extra `bench`, an otherwise idle machine, and about ten minutes. The part `calls`
also needs `--release`, the Python of a venv that has another release.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module, metadata
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import speed_calls
import speed_peers as peers
import speed_sb3
from matplotlib.figure import Figure
from speed_ours import Run, batch, peak_bytes, playouts, resident_bytes_over, single, writing_alone

from card_agents.evaluation.cores import processor_name
from card_envs.registry import ENTRIES

ENVS = 1024
SIZES = (1, 16, 256, 1024, 4096, 65_536)
GAMES = ("TenAndHalf-v0", "SpiderSolitaire-v0", "DouDizhu-v0", "JackFishingChoice-v0")
IDS = tuple(ENTRIES)  # before the examples add theirs
POKER = (("kuhn_poker", "KuhnPoker-v0", "kuhn_poker"), ("leduc", "Leduc-v0", "leduc_holdem"))
ROUNDS = 11
PACKAGES = ("gymnasium", "envpool", "open_spiel", "rlcard", "jax", "pgx", "numba")

Scale = Callable[[int], int]


class Pairing(NamedTuple):
    name: str
    ours: Run
    peer_name: str
    peer: Run
    unit: str = "steps"
    has_replay: bool = True


def one_against_one(scaled: Scale, out: Path) -> str:
    def alone(env_id: str) -> tuple[str, Run]:
        return env_id, single(f"card_envs:{env_id}", scaled(60_000))

    dou_dizhu = "OpenSpiel dou_dizhu", peers.open_spiel("dou_dizhu", scaled(1000))
    solitaire = "OpenSpiel solitaire", peers.open_spiel("solitaire", scaled(250))
    blackjack = "Gymnasium Blackjack-v1", single("Blackjack-v1", scaled(5000))
    rlcard = "RLCard doudizhu", peers.rlcard_dou_dizhu(scaled(25))
    rlcards_rule = "RLCard doudizhu against its rule", peers.rlcard_against_rule(scaled(25))
    by_default = (
        "DouDizhuNoBidding-v0 against `rule`",
        single("card_envs:DouDizhuNoBidding-v0", scaled(20_000), opponent="rule"),
    )
    bots = "OpenSpiel's C++ bots", peers.open_spiel_rollouts("dou_dizhu", scaled(2500))
    played_out = "DouDizhu-v0 `playouts`", playouts("DouDizhu-v0", scaled(20_000))
    return compare(
        Pairing(*alone("TenAndHalf-v0"), *blackjack),
        Pairing(*alone("SpiderSolitaire-v0"), *solitaire),
        Pairing(*alone("DouDizhu-v0"), *dou_dizhu, "games"),
        Pairing(*alone("DouDizhuNoBidding-v0"), *rlcard, "games"),
        Pairing(*by_default, *rlcards_rule, "games", has_replay=False),
        Pairing(*played_out, *dou_dizhu, "games", has_replay=False),
        Pairing(*played_out, *bots, "games", has_replay=False),
    )


def batch_against_batch(scaled: Scale, out: Path) -> str:
    ours = "TenAndHalf-v0 × 1,024", batch("TenAndHalf-v0", ENVS, scaled(2000))
    return compare(
        Pairing(*ours, "EnvPool Blackjack × 1,024", peers.envpool_blackjack(ENVS, scaled(150))),
        Pairing(*ours, "Gymnasium's JAX Blackjack × 1,024", peers.jax_blackjack(ENVS, scaled(300))),
    )


def under_sb3(scaled: Scale, out: Path) -> str:
    others = {"SB3's own": (speed_sb3.sb3s_own, 4), "EnvPool": (speed_sb3.envpools, 80)}
    pairings = []
    for what, timed in (("stepping", speed_sb3.stepping), ("a run of PPO", speed_sb3.training)):
        ours = f"`make_vec_env` × 1,024, {what}", timed(speed_sb3.ours, ENVS, scaled(80))
        for name, (make, calls) in others.items():
            peer = timed(make, ENVS, scaled(calls if timed is speed_sb3.stepping else 80))
            pairings.append(Pairing(*ours, f"{name} Blackjack × 1,024", peer, has_replay=False))
    return compare(*pairings, rounds=5)


def on_the_same_game(scaled: Scale, out: Path) -> str:
    pairings = []
    for package, env_id, theirs in POKER:
        sys.path.append(str(Path(__file__).parents[1] / "examples" / package))
        import_module(package)  # which registers the id
        peer = f"Pgx {theirs} × 1,024", peers.pgx_game(theirs, ENVS, scaled(300))
        for mode in ("next_step", "same_step"):
            ours = batch(env_id, ENVS, scaled(2000), autoreset_mode=mode)
            pairings.append(Pairing(f"{env_id} × 1,024, `{mode}`", ours, *peer, "games"))
    return compare(*pairings)


def batch_against_one(scaled: Scale, out: Path) -> str:
    spider = "SpiderSolitaire-v0 × 1,024", batch("SpiderSolitaire-v0", ENVS, scaled(1000))
    dou_dizhu = "DouDizhu-v0 × 1,024", batch("DouDizhu-v0", ENVS, max(scaled(2000), 150))
    return compare(
        Pairing(*spider, "OpenSpiel solitaire × 1", peers.open_spiel("solitaire", scaled(500))),
        Pairing(
            *dou_dizhu,
            "OpenSpiel dou_dizhu × 1",
            peers.open_spiel("dou_dizhu", scaled(2500)),
            "games",
        ),
    )


def rates(runs: Sequence[Run], choosing: bool, unit: str, rounds: int = ROUNDS) -> list[float]:
    """The median rate of each run. They take turns, so that a slow spell hits them alike."""
    works = zip(*([run(choosing) for run in runs] for _ in range(rounds)), strict=True)
    return [statistics.median(getattr(w, unit) / w.seconds for w in each) for each in works]


def short(number: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def compare(*pairings: Pairing, rounds: int = ROUNDS) -> str:
    rows = []
    for pairing in pairings:
        row = [pairing.name, pairing.peer_name, pairing.unit, "", ""]
        for column, choosing in enumerate((True, False)[: 1 + pairing.has_replay], 3):
            ours, theirs = rates((pairing.ours, pairing.peer), choosing, pairing.unit, rounds)
            row[column] = f"**{ours / theirs:.1f}×** ({short(ours)} to {short(theirs)})"
        rows.append(row)
    return table(["ours", "peer", "a second", "random play", "replay"], rows)


def machine(scaled: Scale, out: Path) -> str:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    return f"One thread of: {processor_name()}. Versions: {versions}."


def against_the_limit(scaled: Scale, out: Path) -> str:
    rows, sizes = [], (ENVS, SIZES[-1])
    for env_id in GAMES:
        rows.append([env_id])
        for envs in sizes:
            calls = scaled(max(20, 500_000 // envs))
            runs = batch(env_id, envs, calls), writing_alone(env_id, envs, calls)
            ours, limit = rates(runs, False, "steps")
            rows[-1].append(f"**{ours / limit:.0%}** of {short(limit)}")
    return table(["id", *(f"× {envs:,}" for envs in sizes)], rows)


def by_size(scaled: Scale, out: Path) -> str:
    figure = Figure(figsize=(9.5, 3.8), layout="constrained")
    speed_axes, memory_axes = figure.subplots(1, 2)
    rows, runs = [], []
    for env_id in IDS:
        runs.append(single(f"card_envs:{env_id}", scaled(10_000)))
        runs += [batch(env_id, n, scaled(min(2000, max(10, 200_000 // n)))) for n in SIZES]
    measured = iter(rates(runs, False, "steps", rounds=7))
    for env_id in IDS:
        alone, *speeds = islice(measured, 1 + len(SIZES))
        sizes = [peak_bytes(env_id, envs) for envs in SIZES]
        rows.append([env_id, *map(short, [alone, *speeds]), f"{sizes[-1] / SIZES[-1]:,.0f}"])
        if env_id in GAMES:
            speed_axes.loglog(SIZES, speeds, ".-", label=env_id)
            memory_axes.loglog(SIZES, [size / 2**20 for size in sizes], ".-")
    speed_axes.set(xlabel="envs", ylabel="steps a second")
    memory_axes.set(xlabel="envs", ylabel="peak memory, MiB")
    for axes in (speed_axes, memory_axes):
        axes.set_xticks(SIZES, [f"{envs:,}" for envs in SIZES])
        axes.grid(alpha=0.3)
    speed_axes.legend()
    figure.savefig(out / "speed.png", dpi=90)
    return table(["id", "single", *(f"× {envs:,}" for envs in SIZES), "bytes an env"], rows)


def by_threads(scaled: Scale, out: Path) -> str:
    rows, sizes = [], (1024, 4096, 16_384)
    for env_id in GAMES:
        rows.append([env_id])
        for envs in sizes:
            calls = scaled(1_000_000 // envs)
            runs = [batch(env_id, envs, calls, threads, time.perf_counter) for threads in (1, 2)]
            one, two = rates(runs, False, "steps")
            rows[-1].append(f"{two / one:.2f}×")
    return table(["id", *(f"× {envs:,}" for envs in sizes)], rows)


def over_time(scaled: Scale, out: Path) -> str:
    steps, rows = scaled(100_000_000), []
    for env_id in GAMES:
        sizes = [size / 2**20 for size in resident_bytes_over(env_id, steps, ENVS)]
        rows.append([env_id, *(f"{size:.1f} MiB" for size in (sizes[0], sizes[4], sizes[-1]))])
    return table(["id", *(f"after {short(steps * part)} steps" for part in (0.1, 0.5, 1))], rows)


# Memory goes first: what the other parts leave free on the heap would hide a leak.
PARTS = {
    "memory": over_time,
    "machine": machine,
    "single": one_against_one,
    "batch": batch_against_batch,
    "sb3": under_sb3,
    "same": on_the_same_game,
    "unlike": batch_against_one,
    "limit": against_the_limit,
    "sizes": by_size,
    "threads": by_threads,
}


def write_part(page: Path, name: str, text: str) -> None:
    """Replace what stands between the part's two marks, or add it to a page that has none."""
    block = f"<!-- {name} -->\n{text}\n<!-- end -->"
    before = page.read_text("utf-8") if page.exists() else ""
    after, found = re.subn(f"(?s)<!-- {name} -->.*?<!-- end -->", lambda _: block, before)
    page.write_text(after if found else f"{before}\n{block}\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "calls"], default=[*PARTS, "calls"])
    parser.add_argument("--release", metavar="PYTHON", help="that of another release's venv")
    parser.add_argument("--scale", type=float, default=1.0, help="shortens or lengthens all runs")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    parts, header = dict(PARTS), ["call", "CPU seconds", "times as fast"]
    if arguments.release:
        parts["calls"] = lambda scaled, out: table(header, [*speed_calls.beside(arguments.release)])
    for name in filter(parts.__contains__, arguments.only):
        text = parts[name](lambda count: max(2, round(count * arguments.scale)), arguments.out)
        print(text, end="\n\n", flush=True)
        write_part(arguments.out / "results.md", name, text)


if __name__ == "__main__":
    main()
