"""Times each game's first use, from an empty compile cache and from a full one.

python benchmarks/first_use.py
"""

import os
import subprocess
import sys
import tempfile

from card_agents.evaluation.cores import processor_name

PAIRS = [
    ("TenAndHalf-v0", "optimal"),
    ("SpiderSolitaire-v0", "search"),
    ("DouDizhu-v0", "trained"),
    ("DouDizhuNoBidding-v0", "search"),
    ("JackFishingChoice-v0", "greedy"),
]
FIRST_USE = """
import sys, time
start = time.perf_counter()
import gymnasium, card_agents
env_id, name = sys.argv[1:]
env = gymnasium.make(env_id)
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
stepped = time.perf_counter()
observation, info = env.reset(seed=0)
card_agents.make(name, env_id).act(observation, info["action_mask"])
print(stepped - start, time.perf_counter() - stepped)
"""


def seconds(env_id: str, agent: str, cache: str) -> list[float]:
    """To the env's first step, and then to the agent's first action."""
    command = [sys.executable, "-c", FIRST_USE, env_id, agent]
    variables = os.environ | {"NUMBA_CACHE_DIR": cache}
    done = subprocess.run(command, env=variables, capture_output=True, check=True)
    return list(map(float, done.stdout.split()))


if __name__ == "__main__":
    print("| id | first step | then an agent's first action | both, in a later run |")
    print("|---|---|---|---|")
    for env_id, agent in PAIRS:
        with tempfile.TemporaryDirectory() as cache:
            (step, act), later = seconds(env_id, agent, cache), seconds(env_id, agent, cache)
        print(f"| `{env_id}` | {step:.0f} s | `{agent}`: {act:.0f} s | {sum(later):.1f} s |")
    print(processor_name())
