"""Our own PPO on a registered solitaire."""

import gymnasium
import pytest

import card_agents
import card_envs
from card_envs.new_game import (
    Game,
    Layout,
    Observation,
    Rules,
    State,
    compiled,
    draw,
    rank_of,
    shuffle,
    sort_cards,
)

LAYOUT = Layout()
RANK = LAYOUT.add("rank", 13)


@compiled
def start(state):
    draw(state)


@compiled
def is_legal(state, action):
    return True


@compiled
def apply(state, action):
    rise = rank_of(draw(state)) - rank_of(state.deck[0])
    state.over, state.won[0] = True, rise > 0 if action else rise < 0
    state.rewards[0] += state.won[0]


@compiled
def resample(state, stream):
    sort_cards(state.deck[1:])
    shuffle(stream, state.deck[1:])


@compiled
def observe(state, seat, out):
    out[RANK + rank_of(state.deck[0])] = 1


class HigherOrLower(Game):
    rules = Rules(
        state=State,
        seats=1,
        actions=2,
        deck_size=52,
        start=start,
        is_legal=is_legal,
        apply=apply,
        resample=resample,
    )
    observation = Observation(LAYOUT, observe)

    def move_text(self, actions):
        return ("lower", "higher")[actions[0]]


def test_our_ppo_finds_the_best_policy(tmp_path):
    card_envs.register("HigherOrLower-v0", HigherOrLower)
    try:
        run = card_agents.train(
            "HigherOrLower-v0",
            algo="selfplay",
            steps=500_000,
            settings={"final_episodes": 20_000},
            out=tmp_path,
        )
    finally:
        del card_envs.registry.ENTRIES["HigherOrLower-v0"], gymnasium.registry["HigherOrLower-v0"]
    best = sum(4 * max(rank, 12 - rank) / 51 for rank in range(13)) / 13
    assert run.evaluation.win_rate == pytest.approx(best, abs=0.015)
