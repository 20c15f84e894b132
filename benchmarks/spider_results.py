"""Measures a Spider agent as a row of the manual's tables, on the deals seeded from 0.

    python benchmarks/spider_results.py search --suits 1 2 4 --deal-on-empty --episodes 3000
    python benchmarks/spider_results.py search --suits 4 --nodes 1000 10000 100000

It plays on one core, to give the CPU time of a game; `card-envs evaluate` finds the same wins on
all cores. `--beside NAME` adds how many more cards an agent turns than that one in the same deals.
"""

import argparse
import time
from itertools import product
from typing import Any

import card_agents
from card_agents.evaluation.intervals import estimate
from card_agents.evaluation.results import Interval

ENV_ID = "SpiderSolitaire-v0"
COLUMNS = (
    "agent",
    "suits",
    "deals",
    "wins",
    "95% interval",
    "runs",
    "cards turned",
    "moves",
    "CPU s a game",
)


def percents(interval: Interval | None) -> str:
    return "–".join(f"{100 * end:.1f}" for end in interval or ()) + "%"


def row(
    name: str,
    options: dict[str, Any],
    settings: dict[str, Any],
    episodes: int,
    beside: str | None = None,
) -> list[str]:
    agent = card_agents.make(name, ENV_ID, env_options=options, **settings)
    card_agents.evaluate(agent, ENV_ID, episodes=1, env_options=options)  # compiles it
    started = time.process_time()
    terms: dict[str, Any] = {"episodes": episodes, "env_options": options, "workers": 1}
    result = card_agents.evaluate(agent, ENV_ID, **terms)
    seconds = (time.process_time() - started) / episodes
    turned = f"{result.figures['cards_turned'].mean:.2f}"
    if beside:
        other = card_agents.evaluate(beside, ENV_ID, **terms)
        gain = estimate((result.per_deal["cards_turned"] - other.per_deal["cards_turned"])[:, None])
        assert gain and gain.interval
        turned += ", {:+.3f} ({:+.3f} to {:+.3f})".format(gain.mean, *gain.interval)
    return [
        ", ".join([f"`{name}`", *(f"{key}={value}" for key, value in settings.items())]),
        str(options["suits"]),
        f"{episodes:,}",
        f"{result.win_rate:.1%}",
        percents(result.win_rate_interval),
        f"{result.figures['runs'].mean:.2f}",
        turned,
        f"{result.figures['moves'].mean:.0f}",
        f"{seconds:.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", help="built-in agents, or folders of runs")
    parser.add_argument("--suits", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--build", default="any_suit")
    parser.add_argument("--deal-on-empty", action="store_true")
    parser.add_argument(
        "--nodes", type=int, nargs="+", default=[None], help="node budgets of search"
    )
    parser.add_argument("--network", metavar="DIR", help="a `value` run for search")
    parser.add_argument("--judge", metavar="DIR", help="a `judge` run for search")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--beside", metavar="NAME")
    arguments = parser.parse_args()
    rules = {"build": arguments.build, "deal_on_empty": arguments.deal_on_empty}
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    for name, suits, nodes in product(arguments.agents, arguments.suits, arguments.nodes):
        settings: dict[str, Any] = {} if nodes is None else {"nodes": nodes}
        settings |= {"network": arguments.network} if arguments.network else {}
        settings |= {"judge": arguments.judge} if arguments.judge else {}
        try:
            cells = row(
                name, rules | {"suits": suits}, settings, arguments.episodes, arguments.beside
            )
        except ValueError as error:
            parser.error(str(error))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
