"""TorchRL on Ten and a Half: a masked policy gradient on the Gymnasium env and the PettingZoo one.

pip install torchrl
python examples/torchrl_policy_gradient.py [gymnasium|pettingzoo]
"""

import sys
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import ExplorationType, GymWrapper, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

import card_agents
import card_envs

ENV_ID = "TenAndHalf-v0"
STEPS = 96
UPDATES = {"gymnasium": 60, "pettingzoo": 180}  # there, most steps are the dealer's
DEALER = card_agents.make("dealer", ENV_ID)


class Policy(torch.nn.Module):
    batched = True

    def __init__(self, size: int, actions: int) -> None:
        super().__init__()
        self.net = MLP(size, actions, num_cells=[64])

    def forward(self, observation: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.net(observation), mask.bool()

    def act(self, observation: Any, action_mask: Any) -> Any:
        """With this and `batched`, `card_agents.evaluate` can play it."""
        return self.net(torch.from_numpy(observation)).argmax(-1).numpy()


def make_actor(policy: Policy, observation: Any, mask: Any, action: Any) -> ProbabilisticActor:
    """The last three are keys of the env's tensordicts."""
    module = TensorDictModule(policy, [observation, mask], ["logits", "mask"])
    keys = {"logits": "logits", "mask": "mask"}
    return ProbabilisticActor(module, keys, [action], distribution_class=MaskedCategorical)


def keys_of(agent: str) -> tuple[Any, Any, Any]:
    return (agent, "observation", "observation"), (agent, "action_mask"), (agent, "action")


def deal(observation: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(DEALER.act(observation.numpy(), torch.ones_like(mask).numpy()))


def main(kind: str) -> None:
    torch.manual_seed(0)
    plain: Any = gymnasium.make(ENV_ID)
    policy = Policy(plain.observation_space.shape[0], plain.action_space.n)
    players: Any
    action_key: tuple[str, ...]
    reward_key: tuple[str, ...]
    if kind == "gymnasium":
        env = GymWrapper(card_envs.MaskInObservation(plain), categorical_action_encoding=True)
        players = actor = make_actor(policy, "observation", "action_mask", "action")
        action_key, reward_key = ("action",), ("next", "reward")
    else:
        # The documented dealer holds the other seat. TorchRL masks out the seat that is not to act.
        env = PettingZooWrapper(card_envs.make_aec(ENV_ID), use_mask=True, categorical_actions=True)
        actor = make_actor(policy, *keys_of("player_0"))
        seen, mask, action = keys_of("player_1")
        players = TensorDictSequential(actor, TensorDictModule(deal, [seen, mask], [action]))
        action_key, reward_key = ("player_0", "action"), ("next", "player_0", "reward")
    env.set_seed(1_000_000)

    def mean_reward() -> float:
        return card_agents.evaluate(policy, ENV_ID, episodes=3000).mean_reward

    before, optimizer = mean_reward(), torch.optim.Adam(policy.parameters(), 4e-3)
    for _ in range(UPDATES[kind]):
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            steps = env.rollout(STEPS, players, break_when_any_done=False)
        returns, done = steps[reward_key].squeeze(-1).clone(), steps["next", "done"].squeeze(-1)
        for t in reversed(range(STEPS - 1)):
            returns[t] += returns[t + 1] * ~done[t]
        log_prob = actor.get_dist(steps).log_prob(steps[action_key])
        acted = steps.get(("player_0", "mask"), 1.0)
        optimizer.zero_grad()
        (-log_prob * (returns - returns.mean(0)) * acted).mean().backward()
        optimizer.step()
    print(f"mean reward: {before:+.3f} before, {mean_reward():+.3f} after")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "gymnasium")
