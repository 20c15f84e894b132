import copy

import gymnasium
import pytest
from textarena import wrappers

import card_envs
from tests.chat.stand_ins import moves_in
from tests.support import IDS

WRAPPERS = [
    wrappers.LLMObservationWrapper,
    wrappers.GameBoardObservationWrapper,
    wrappers.GameMessagesObservationWrapper,
    wrappers.GameMessagesAndCurrentBoardObservationWrapper,
]


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("against_the_house", [False, True])
def test_its_games_are_the_envs(env_id, against_the_house):
    wrapper = WRAPPERS[(IDS.index(env_id) + against_the_house) % len(WRAPPERS)]
    text = wrappers.ActionFormattingWrapper(
        wrapper(card_envs.make_text(env_id, max_episode_steps=40))
    )
    seating = {} if against_the_house or "Spider" in env_id else {"opponent": None}
    env = gymnasium.make(env_id, max_episode_steps=40, **seating)
    info, done = env.reset(seed=3)[1], False
    totals, own = info["rewards"].copy(), info["seat"]
    text.reset(num_players=1 if against_the_house else len(totals), seed=3)
    while not done:
        player, prompt = text.get_observation()
        assert player == (0 if against_the_house else info["seat"])
        assert moves_in(prompt) == env.unwrapped.legal_moves()
        assert env.unwrapped.turn().rules in prompt
        done, _ = text.step(f"I'll play {(move := moves_in(prompt)[0])}.")
        for action in env.unwrapped.actions_for(move):
            *_, terminated, truncated, info = env.step(action)
            totals += info["rewards"]
        assert done == (terminated or truncated)
    rewards, _ = text.close()
    assert [*rewards.values()] == ([totals[own]] if against_the_house else totals.tolist())


def test_a_second_invalid_move_loses():
    env = card_envs.make_text("DouDizhuNoBidding-v0", language="zh")
    env.reset(num_players=3, seed=0)
    env.get_observation()
    assert env.step("[pass]") == (False, {})
    assert "不能不要" in env.get_observation()[1][-1][1]
    assert copy.deepcopy(env).step("[pass]")[0] == env.step("?")[0] is True
    rewards, info = env.close()
    assert (rewards, info[0]["invalid_move"]) == ({0: -1, 1: 1, 2: 1}, True)


def test_a_players_reasoning_is_its_own(capsys):
    env = wrappers.LLMObservationWrapper(card_envs.make_text("DouDizhuNoBidding-v0"))
    env = wrappers.SimpleRenderWrapper(env)
    env.reset(num_players=3, seed=0)
    env.step(f"I hold a secret.\n[{(move := moves_in(env.get_observation()[1])[0])}]")
    player, prompt = env.get_observation()
    assert (player, "secret" in prompt, f"seat 0: {move}" in prompt) == (1, False, True)
    assert "Bottom cards" in capsys.readouterr().out


def test_a_wrong_number_of_players_is_refused():
    with pytest.raises(ValueError, match="the choices are 1, 2"):
        card_envs.make_text("TenAndHalf-v0").reset(num_players=3)
