import copy
import multiprocessing
import pickle
import random

import gymnasium
import pytest
import textarena
from textarena import wrappers
from textarena.envs.registration import ENV_REGISTRY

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
    assert "必须出牌" in env.get_observation()[1][-1][1]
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


@pytest.fixture
def registered():
    before = dict(ENV_REGISTRY)
    card_envs.register_with_textarena()
    yield
    ENV_REGISTRY.clear()
    ENV_REGISTRY.update(before)


def first_prompt(env_id, seed=0, **options):
    env = textarena.make(env_id, **options)
    env.reset(num_players=1, seed=seed)
    return env.get_observation()[1]


@pytest.mark.parametrize("env_id", IDS)
def test_make_gives_the_prompt_of_a_chat_agent(registered, env_id):
    env = gymnasium.make(env_id).unwrapped
    env.reset(seed=0)
    assert first_prompt(env_id) == env.turn().messages()[0]["content"]
    assert first_prompt(f"{env_id}-train", language="zh") == env.turn().messages("zh")[0]["content"]
    assert env.turn().rules in first_prompt(f"{env_id}-raw")[0][1]


def test_a_users_ids_are_registered_too(registered, kuhn_poker, monkeypatch, caplog):
    spec = gymnasium.spec("TenAndHalf-v0")
    kwargs = spec.kwargs | {"ten_is_half": True, "on_illegal": "ignore"}
    derived = gymnasium.envs.registration.EnvSpec("Halves-v0", spec.entry_point, kwargs=kwargs)
    monkeypatch.setitem(gymnasium.registry, "Halves-v0", derived)
    for _ in range(2):
        card_envs.register_with_textarena()
    assert caplog.text.count("takes the place") == 1
    assert "Your legal moves" in first_prompt(kuhn_poker)
    assert "2 to 9" in first_prompt("Halves-v0")
    env = textarena.make("Halves-v0", error_allowance=0)
    env.reset(num_players=1, seed=0)
    assert (env.step("?")[0], env.close()[0]) == (True, {0: -1})


def test_a_worker_process_registers_the_ids_for_itself(registered):
    with multiprocessing.get_context("spawn").Pool(1, card_envs.register_with_textarena) as pool:
        env = pool.apply_async(textarena.make, ["TenAndHalf-v0"]).get(120)
    env.reset(num_players=1, seed=0)
    for twin in (pickle.loads(pickle.dumps(env)), copy.deepcopy(env)):
        assert twin.get_observation()[1] == first_prompt("TenAndHalf-v0")


def test_pythons_random_deals_when_there_is_no_seed(registered):
    used = textarena.make("DouDizhu-v0")

    def deal(seed):
        random.seed(seed)
        used.reset(num_players=1)
        return used.get_observation()[1]

    assert deal(1) == deal(1) != deal(2)
    random.seed(1)
    assert first_prompt("DouDizhu-v0", None) == deal(1)
    series = [[first_prompt("DouDizhu-v0", seed) for seed in (5, None, None)] for _ in range(2)]
    assert (series[0], len(set(series[0]))) == (series[1], 3)


@pytest.mark.parametrize("allowance", [0, 3])
def test_the_states_error_allowance_counts(registered, allowance):
    env = textarena.make("TenAndHalf-v0")
    env.reset(num_players=1, seed=0)
    env.state.error_allowance = allowance
    for _ in range(allowance):
        assert not env.step("[fold]")[0]
        assert env.get_observation()[1].count("'fold' is no move") == 1
    assert env.step("[fold]")[0]
    assert "Invalid move" in env.get_observation()[1]


def test_spiders_prompt_stays_short(registered):
    env, done, lengths = textarena.make("SpiderSolitaire1Suit-v0"), False, []
    env.reset(num_players=1, seed=1)
    while not done:
        lengths.append(len(prompt := env.get_observation()[1]))
        done, _ = env.step(f"{'Hmm. ' * 20}\n[{moves_in(prompt)[0]}]")
    assert (len(lengths), max(lengths) < 4000) == (1000, True)
