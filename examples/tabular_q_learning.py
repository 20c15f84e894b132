"""Tabular Q-learning on Ten and a Half, as on Gymnasium's Blackjack, scored with no sampling."""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

import card_agents
import card_envs

ENV_ID = "TenAndHalf-v0"
EPISODES, EXPLORATION = 100_000, 0.3


def main() -> None:
    env = card_envs.TupleObservation(gymnasium.make(ENV_ID))
    values: dict[Any, np.ndarray] = defaultdict(lambda: np.zeros(2))
    visits: dict[Any, int] = defaultdict(int)
    rng = np.random.default_rng(0)

    def greedy(observation: Any, mask: Any = None) -> int:
        return int(values[observation].argmax())

    def exact_reward() -> float:
        result = card_agents.evaluate(
            greedy, ENV_ID, episodes=1, wrapper=card_envs.TupleObservation
        )
        assert result.exact
        return result.exact.expected_reward

    before = exact_reward()
    observation, _ = env.reset(seed=1_000_000)
    for _ in range(EPISODES):
        over = False
        while not over:
            action = int(rng.integers(2)) if rng.random() < EXPLORATION else greedy(observation)
            following, reward, over, _, _ = env.step(action)
            target = float(reward) + (0 if over else values[following].max())
            visits[observation, action] += 1
            error = target - values[observation][action]
            values[observation][action] += error / visits[observation, action]
            observation = env.reset()[0] if over else following
    print(f"mean reward: {before:+.3f} before, {exact_reward():+.3f} after")


if __name__ == "__main__":
    main()
