"""Records one of our agents as a Minari data set, and clones its behaviour from that alone.

pip install "minari[create,hdf5]"
"""

import gymnasium
import minari
import numpy as np
import torch
from torch import nn

import card_agents

ENV_ID, DATASET_ID = "TenAndHalf-v0", "card-envs/ten-and-a-half/trained-v0"


def record(episodes: int) -> None:
    env = minari.DataCollector(gymnasium.make(ENV_ID), record_infos=True)
    agent = card_agents.make("trained", ENV_ID)
    for episode in range(episodes):
        (observation, info), over = env.reset(seed=1_000_000 + episode), False
        while not over:
            observation, _, over, _, info = env.step(agent.act(observation, info["action_mask"]))
    env.create_dataset(DATASET_ID, algorithm_name="PPO", description="The agent `trained`.")


def main() -> None:
    if DATASET_ID not in minari.list_local_datasets():
        record(500)
    dataset = minari.load_dataset(DATASET_ID)
    episodes, env = list(dataset.iterate_episodes()), dataset.recover_environment()
    seen = torch.tensor(np.concatenate([each.observations[:-1] for each in episodes]))
    actions = torch.tensor(np.concatenate([each.actions for each in episodes]))
    torch.manual_seed(0)
    inputs, outputs = map(gymnasium.spaces.flatdim, (env.observation_space, env.action_space))
    network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))
    before = card_agents.evaluate(network, ENV_ID, exact=False).mean_reward
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(200):
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(seen), actions).backward()
        optimizer.step()
    after = card_agents.evaluate(network, ENV_ID, exact=False).mean_reward
    print(f"mean reward: {before:+.3f} before, {after:+.3f} after")


if __name__ == "__main__":
    main()
