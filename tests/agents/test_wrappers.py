"""An agent scores here what it scores in its owner's own loop on the same deals, or is refused."""

import threading
import zlib
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium import wrappers as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common import wrappers as contrib
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor

import card_agents
from card_envs import MaskInObservation
from tests.support import first_legal

TEN, JACK, NO_BIDDING = "TenAndHalf-v0", "JackFishingChoice-v0", "DouDizhuNoBidding-v0"
SPIDER = "SpiderSolitaire1Suit-v0"


def flat(observation):
    if isinstance(observation, dict):
        return np.concatenate([flat(observation[key]) for key in sorted(observation)])
    return np.ravel(observation).astype(np.float64)


def by_hash(observation, mask):
    """Any change in what it is given changes what it does."""
    legal = np.flatnonzero(mask)
    return legal[zlib.crc32(flat(observation).tobytes()) % len(legal)]


class PlaysForcedMoves(gymnasium.Wrapper):
    def reset(self, **arguments):
        observation, info = self.env.reset(**arguments)
        observation, _, terminated, _, info = self._go_on(observation, 0, False, False, info)
        return self.reset() if terminated else (observation, info)

    def step(self, action):
        return self._go_on(*self.env.step(action))

    def _go_on(self, observation, reward, terminated, truncated, info):
        while not (terminated or truncated) and info["action_mask"].sum() == 1:
            observation, more, terminated, truncated, info = self.env.step(
                info["action_mask"].argmax()
            )
            reward += more
        return observation, reward, terminated, truncated, info


class ShowsItsInfo(gymnasium.Wrapper):
    """It has the name of a harmless wrapper, and reads the last step's reward and info."""

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation + reward + info["seat"], reward, terminated, truncated, info


ShowsItsInfo.__name__ = "Monitor"


def tried_out(env):
    env.step(env.reset()[1]["action_mask"].argmax())
    return env


def cautious_mask(env):
    """Never stand under 5, and never hit from 8."""
    total = env.unwrapped.turn().observation[:23].argmax() / 2
    return np.array([total >= 5, total < 8])


def without_the_last_choice(env):
    mask = env.unwrapped.action_masks()
    mask[np.flatnonzero(mask)[1:][-1:]] = False
    return mask


WRAPPERS = {
    "ActionMasker": lambda env: contrib.ActionMasker(env, without_the_last_choice),
    "Autoreset": gym.Autoreset,
    "ClipReward": lambda env: gym.ClipReward(env, -0.5, 0.5),
    "DelayObservation": lambda env: gym.DelayObservation(env, 2),
    "DiscretizeObservation": lambda env: gym.DiscretizeObservation(env, 3, multidiscrete=True),
    "DtypeObservation": lambda env: gym.DtypeObservation(env, np.float16),
    "FilterObservation": lambda env: gym.FilterObservation(MaskInObservation(env), ["action_mask"]),
    "FlattenObservation": lambda env: gym.FlattenObservation(MaskInObservation(env)),
    "FrameStackObservation": lambda env: gym.FrameStackObservation(env, 3),
    "MaxAndSkipObservation": lambda env: gym.MaxAndSkipObservation(env, 2),
    "NormalizeObservation": gym.NormalizeObservation,
    "NormalizeReward": gym.NormalizeReward,
    "OrderEnforcing": gym.OrderEnforcing,
    "PassiveEnvChecker": gym.PassiveEnvChecker,
    "RecordEpisodeStatistics": gym.RecordEpisodeStatistics,
    "RepeatAction": lambda env: gym.RepeatAction(env, 2),
    "RescaleObservation": lambda env: gym.RescaleObservation(env, np.float32(-1), np.float32(1)),
    "ReshapeObservation": lambda env: gym.ReshapeObservation(
        env, (1, *env.observation_space.shape)
    ),
    "StickyAction": lambda env: gym.StickyAction(env, 0.3),
    "TimeAwareObservation": lambda env: gym.TimeAwareObservation(gym.TimeLimit(env, 30)),
    "TimeFeatureWrapper": contrib.TimeFeatureWrapper,
    "TimeLimit": lambda env: gym.TimeLimit(env, 2),
    "TransformAction": lambda env: gym.TransformAction(env, lambda a: a // 2, spaces.Discrete(4)),
    "TransformObservation": lambda env: gym.TransformObservation(env, np.flip, None),
    "TransformReward": lambda env: gym.TransformReward(env, lambda reward: 7 * reward),
}
OTHERS = {
    "Monitor": Monitor,
    "forced moves": PlaysForcedMoves,
    "a known name": ShowsItsInfo,
    "tries the env out": tried_out,
}
# They need pictures, continuous actions or another library's arrays.
MISFITS = {
    *("AddRenderObservation", "AddWhiteNoise", "AtariPreprocessing", "GrayscaleObservation"),
    *("HumanRendering", "ObstructView", "RecordVideo", "RenderCollection", "ResizeObservation"),
    *("ClipAction", "DiscretizeAction", "RescaleAction"),
    *("ArrayConversion", "JaxToNumpy", "JaxToTorch", "NumpyToTorch", "vector"),
}
KNOWN = {*gym.__all__, *contrib.__all__}


class Tally(gymnasium.Wrapper):
    """The game's own rewards and steps, beneath the wrappers under test."""

    def reset(self, **arguments):
        self.reward = self.steps = 0
        return self.env.reset(**arguments)

    def step(self, action):
        result = self.env.step(action)
        self.reward, self.steps = self.reward + result[1], self.steps + 1
        return result


def own_loop(act, env_id, wrapper, deals, **options):
    env, games = wrapper(tally := Tally(gymnasium.make(env_id, **options))), []
    for seed in range(deals):
        (observation, _), done = env.reset(seed=seed), False
        while not done:
            mask = env.get_wrapper_attr("action_masks")()
            mask = mask if len(mask) == env.action_space.n else np.ones(env.action_space.n)
            observation, _, terminated, truncated, _ = env.step(act(observation, mask))
            done = terminated or truncated
        games.append((tally.reward, tally.steps))
    return games


def games_of(result):
    return list(zip(result.per_deal["reward"], result.per_deal["moves"], strict=True))


def test_no_wrapper_of_the_libraries_is_left_out():
    assert KNOWN - MISFITS - WRAPPERS.keys() == set()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("env_id", "options"), [(TEN, {}), (NO_BIDDING, {"seat": 0})])
@pytest.mark.parametrize("name", [*(name for name in WRAPPERS if name in KNOWN), *OTHERS])
def test_each_wrapper_gives_the_games_of_a_plain_loop(name, env_id, options):
    wrapper = (WRAPPERS | OTHERS)[name]
    result = card_agents.evaluate(
        by_hash, env_id, episodes=25, wrapper=wrapper, env_options=options, exact=False
    )
    assert games_of(result) == own_loop(by_hash, env_id, wrapper, 25, **options)


def test_rewards_in_mid_game_and_the_step_limit_are_the_games():
    options = {"reward": "shaped"}
    for wrapper in (contrib.TimeFeatureWrapper, ShowsItsInfo):
        result = card_agents.evaluate(
            by_hash, SPIDER, episodes=2, wrapper=wrapper, env_options=options
        )
        expected = own_loop(by_hash, SPIDER, wrapper, 2, **options)
        np.testing.assert_allclose(games_of(result), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["FrameStackObservation", "NormalizeObservation", "forced moves"])
def test_both_peasants_have_wrappers_of_their_own(name):
    """Each peasant's wrappers must show what they show when that peasant is the only learner."""
    wrapper, shown = (WRAPPERS | OTHERS)[name], []

    def first(observation, mask):
        shown.append(flat(observation).tobytes())
        return first_legal(None, mask)

    threads = threading.active_count()
    card_agents.evaluate(first, NO_BIDDING, episodes=4, wrapper=wrapper)
    in_evaluation, shown = sorted(shown), []
    for seat, opponent in enumerate(["rule", [first_legal, "rule"], ["rule", first_legal]]):
        own_loop(first, NO_BIDDING, wrapper, 4, seat=seat, opponent=opponent)
    assert in_evaluation == sorted(shown)
    assert threading.active_count() <= threads


def test_a_wrapper_may_try_the_env_out_in_every_seat():
    wrapped = card_agents.evaluate(by_hash, NO_BIDDING, episodes=4, wrapper=tried_out)
    assert wrapped == card_agents.evaluate(by_hash, NO_BIDDING, episodes=4)


def test_a_rival_in_a_tournament_has_its_wrappers_too():
    wrapper = WRAPPERS["FrameStackObservation"]
    terms = {"episodes": 20, "wrapper": wrapper}
    standings = card_agents.tournament({"a": "rule", "b": by_hash}, NO_BIDDING, **terms)
    alone = card_agents.evaluate(by_hash, NO_BIDDING, **terms)
    assert standings.reward_table["b"]["a"].mean == pytest.approx(alone.mean_reward)


def masked_model(masker):
    model = MaskablePPO("MlpPolicy", masker(gymnasium.make(TEN)), n_steps=64, seed=0, device="cpu")
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.5)
    return model


def test_a_masked_model_keeps_its_mask_or_is_refused(tmp_path, caplog):
    def masker(env):
        return contrib.ActionMasker(env, cautious_mask)

    def act(observation, mask):
        return model.predict(observation, action_masks=mask, deterministic=True)[0]

    model = masked_model(masker)
    result = card_agents.evaluate(model, TEN, episodes=60, wrapper=masker)
    assert games_of(result) == own_loop(act, TEN, masker, 60)
    assert result.exact is None  # the mask is made from more than the observation
    for terms in ({"agent": model}, {"agent": "dealer", "opponent": model}):
        with pytest.raises(ValueError, match="trained under ActionMasker"):
            card_agents.evaluate(env_id=TEN, **terms)
    model.save(tmp_path / "model.zip")
    card_agents.evaluate(tmp_path / "model.zip", TEN, episodes=1, exact=False, trust=True)
    assert "gets the game's own masks" in caplog.text


def test_wrappers_that_change_nothing_need_not_be_given():
    def masker(env):
        return contrib.ActionMasker(env, lambda inner: inner.unwrapped.action_masks())

    model = masked_model(masker)
    bare, wrapped = (
        card_agents.evaluate(model, TEN, episodes=30, wrapper=each, exact=False)
        for each in (None, masker)
    )
    assert bare == wrapped
    widened = PPO("MlpPolicy", gym.TransformObservation(gymnasium.make(TEN), np.float64, None))
    assert card_agents.evaluate(widened, TEN, episodes=3, exact=False).games == 3
    flipped = PPO("MlpPolicy", WRAPPERS["TransformObservation"](gymnasium.make(TEN)))
    with pytest.raises(ValueError, match="trained under TransformObservation"):
        card_agents.evaluate(flipped, TEN)


class KeepsTheTotal(gymnasium.ObservationWrapper):
    def observation(self, observation):
        self.total = observation[:23].argmax() / 2
        return observation

    def action_masks(self):
        return np.array([self.total >= 2, self.total < 2])


def test_the_exact_walk_uses_a_mask_that_follows_from_the_observation():
    masked = card_agents.evaluate(first_legal, TEN, episodes=1, wrapper=KeepsTheTotal)
    plain = card_agents.evaluate(lambda seen, mask: int(seen[:23].argmax() < 4), TEN, episodes=1)
    assert masked.exact == plain.exact is not None


@pytest.mark.parametrize("name", ["NormalizeObservation", "TimeLimit", "TransformAction"])
def test_no_exact_figure_is_given_for_a_policy_that_the_walk_cannot_see(name):
    assert card_agents.evaluate(by_hash, TEN, episodes=1, wrapper=WRAPPERS[name]).exact is None


def test_wrappers_that_learn_play_all_games_in_order(tmp_path):
    slow = SimpleNamespace(act=by_hash, slow=True)  # whose deals come in small pieces
    terms = {"episodes": 20, "wrapper": gym.NormalizeObservation, "exact": False}
    result = card_agents.evaluate(slow, TEN, workers=2, **terms)
    assert games_of(result) == own_loop(by_hash, TEN, gym.NormalizeObservation, 20)
    with pytest.raises(ValueError, match="carry state from game to game"):
        card_agents.evaluate(by_hash, TEN, checkpoint=tmp_path, **terms)


def test_a_wrapper_that_picks_its_deals_is_refused():
    class Picky(gymnasium.Wrapper):
        def reset(self, **arguments):
            self.env.reset(**arguments)
            return self.env.reset()

    with pytest.raises(ValueError, match="chooses its own deals"):
        card_agents.evaluate(first_legal, TEN, wrapper=Picky)


def test_a_model_whose_wrappers_cannot_be_tried_is_refused():
    def wrapper(env):
        wrapped = WRAPPERS["TransformObservation"](env)
        wrapped.lock = threading.Lock()
        return wrapped

    model = PPO("MlpPolicy", wrapper(gymnasium.make(TEN)))
    with pytest.raises(ValueError, match=r"cannot be tried.*wrapper="):
        card_agents.evaluate(model, TEN)
    assert card_agents.evaluate(model, TEN, episodes=3, wrapper=wrapper, exact=False).games == 3
