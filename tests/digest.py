"""Seeded games through every compiled function, shipped agent and trainer, as hashes.

    python -m tests.digest [PART…]

prints the hash of each part as JSON. `tests/data/digest.json` pins them.
"""

import hashlib
import json
import sys
from functools import partial

import gymnasium
import numpy as np

import card_agents
import card_envs
from card_agents.players.catalog import built_in, numbered
from card_agents.players.policy import Policy
from card_envs.dou_dizhu.batch import all_hands, move_history, play_moves, whole_moves
from card_envs.env import CardEnv
from card_envs.registry import setup_for
from tests.contract.games import Penalties
from tests.support import IDS, SEATED_IDS, frozen


def some_legal(masks, step):
    """A spread of legal actions that needs no library's random numbers."""
    counted = np.cumsum(masks, axis=-1, dtype=np.int64)
    wanted = (step * 7919 + 31 * np.arange(len(masks)) + step // 3) % counted[:, -1]
    return (counted > wanted[:, None]).argmax(axis=1)


def batch(env_id, steps=150, games=8, **options):
    envs = gymnasium.make_vec(env_id, games, **options)
    observations, info = envs.reset(seed=1)
    for step in range(steps):
        yield envs, observations, info
        # Now and then an action that is likely to be illegal.
        actions = some_legal(info["action_mask"], step) if step % 97 < 96 else [1] * games
        observations, *outcome, info = envs.step(actions)
        info |= {"outcome": outcome}


def vector_games(env_id):
    seatings = [{}]
    if env_id in SEATED_IDS:
        first = lambda observation, mask: mask.argmax()  # noqa: E731
        seatings += [{"opponent": each, "seat": None} for each in ("random", None, first)]
    for seating in seatings:
        for _, observations, info in batch(env_id, **seating):
            yield observations, info


def dealt_at_once():
    for envs, observations, info in batch("TenAndHalf-v0", 20, autoreset_mode="same_step"):
        yield observations, list(info.get("final_obs", ())), envs.action_masks()


def single_games(env_id):
    env = gymnasium.make(env_id, **({"reward": "shaped"} if "Spider" in env_id else {})).unwrapped
    _, info = env.reset(seed=2)
    for step in range(120):
        moves = env.legal_moves()
        yield moves, env.actions_for(moves[step % len(moves)])
        action = some_legal(info["action_mask"][None], step)[0]
        if step % 10 == 0:
            yield env.clone(resample=step).step(action)
        *result, info = env.step(action)
        yield result, info
        if result[2]:
            yield env.deck(), env.history()
            _, info = env.reset()


def playouts(env_id):
    env = gymnasium.make(env_id, **({"reward": "shaped"} if "Spider" in env_id else {})).unwrapped
    env.reset(seed=5)
    for player in env.batch.game.compiled_opponents:
        yield env.playouts(10, seed=6, player=player)


def kernel_bodies(env_id):
    import torch

    from card_envs.engine import gpu_tables, kernels

    for envs, _, info in batch(env_id, steps=20):
        tables = gpu_tables.GpuTables(envs.batch, torch.device("cpu"))
        actions = torch.tensor(some_legal(info["action_mask"], 0))
        tables._launch(envs.batch.compiled.check_row, tables._tables, actions, tables._faults)
        yield [each.numpy() for each in tables.run(kernels.STEP_OR_DEAL, actions)]


def steady(agent):
    """Rounding differs between processors, and must not decide between equal moves."""
    if isinstance(agent, Policy):
        agent.weights = {name: each.astype(np.float64) for name, each in agent.weights.items()}
    return agent


def agent_games(env_id, name, options=None):
    settings = {"nodes": 50_000 if "2Suit" in env_id else 300} if name == "search" else {}
    agent = steady(card_agents.make(name, env_id, env_options=options, **settings))
    env = gymnasium.make(env_id, on_illegal="raise", **(options or {}))
    observation, info = env.reset(seed=3)
    # These think at each step.
    for _ in range({"optimal": 20, "search": 150 if "Dou" in env_id else 600}.get(name, 600)):
        action = agent.act(observation, info["action_mask"])
        observation, reward, over, _, info = env.step(action)
        yield action, reward
        if over:
            observation, info = env.reset()


def spider_dead_ends():
    from card_agents.games.spider.dead_end import is_dead_end

    for envs, _, _ in batch("SpiderSolitaire-v0"):
        yield list(map(is_dead_end, envs.states()))


def exact_values():
    exact = card_agents.evaluate("dealer", "TenAndHalf-v0", episodes=1).exact
    yield round(exact.expected_reward, 9), round(exact.optimal_reward, 9)


def regrets():
    result = card_agents.evaluate("dealer", "TenAndHalf-v0", episodes=200, exact=False)
    yield round(result.figures["regret"].mean, 9)


def dou_dizhu_features():
    from card_agents.games.dou_dizhu.critic_features import critic_features
    from card_agents.games.dou_dizhu.features import policy_features

    for envs, observations, info in batch("DouDizhu-v0", opponent=None):
        moves = whole_moves(observations)
        live = np.flatnonzero(moves.counts)
        yield list(moves), moves.best(moves.cards.sum(axis=1))
        yield policy_features(observations[live], moves.of(live))
        yield critic_features(observations[live], all_hands(envs)[live], info["seat"][live])


def spider_tuning_games():
    from card_agents.games.spider.judge.features import features_of
    from card_agents.games.spider.judge.network import judge_of
    from card_agents.games.spider.run_folders import judge_weights, value_weights
    from card_agents.games.spider.search.training_games import play_games, restart_states
    from card_agents.games.spider.value_net.network import quantized
    from card_agents.training.new_deals import new_deals

    game = setup_for("SpiderSolitaire2Suit-v0").game
    net, judge = quantized(value_weights(game)), judge_of(judge_weights(game))
    states = new_deals(game, range(3))
    for _ in range(2):
        goals, games = play_games(game, net, judge, states, 300)
        yield goals["counts"], features_of(goals["goal"].copy()), games["steps"], games["runs"]
        states = restart_states(games, range(3))


TRAININGS = {
    ("JackFishingChoice-v0", "ppo"): {"n_steps": 8, "batch_size": 32},
    ("JackFishingChoice-v0", "selfplay"): {"n_steps": 8},
    ("TenAndHalf-v0", "dqn"): {"buffer_size": 1000, "batch_size": 32},
    ("TenAndHalf-v0", "qrdqn"): {"buffer_size": 1000, "batch_size": 32},
    ("TenAndHalf-v0", "a2c"): {},
    ("TenAndHalf-v0", "selfplay"): {},
    ("DouDizhu-v0", "imitate"): {"n_steps": 8},
    ("DouDizhu-v0", "selfplay"): {"n_steps": 16},
    ("DouDizhu-v0", "bids"): {},
    ("SpiderSolitaire1Suit-v0", "moves"): {"n_steps": 8},
}


def training(env_id, algo):
    """Torch's numbers differ between builds, so this notes only what a sound update must give."""
    from card_agents.training.recipe import make_recipe
    from card_agents.training.run import Run

    settings = TRAININGS[env_id, algo]
    recipe = make_recipe(env_id, {"on_illegal": "raise"}, algo, changes={"envs": 8} | settings)
    trainer = Run(recipe, []).trainer
    before = trainer.policy().weights
    yield trainer.advance(0.0)
    after = trainer.policy()
    yield all(np.isfinite(each).all() for each in after.weights.values())
    yield any((before[name] != each).any() for name, each in after.weights.items())
    for _, observations, info in batch(env_id, steps=3):
        yield info["action_mask"][range(8), after.act(observations, info["action_mask"])]
    trainer.close()


def game_with_chance():
    env = CardEnv(Penalties, opponent=None)
    env.reset(seed=6)
    for step in range(10):
        yield env.deck(), env.clone(resample=step).snapshot().holder
        yield env.step(env.action_masks().argmax())
    yield env.forfeit()


def searched_moves(env_id):
    env = gymnasium.make(env_id, opponent="random").unwrapped
    env.reset(seed=7)
    for rollouts in env.batch.game.compiled_opponents:
        agent = card_agents.make("ismcts", env_id, seed=0, simulations=400, rollouts=rollouts)
        yield agent.choose_move(env.turn()), card_agents.advise(env_id, env.turn(), agent=agent)


def from_positions():
    envs = gymnasium.make_vec("DouDizhu-v0", 4, opponent=None)
    position = {"seat": 1, "hand": "3334455789TJQKKA2", "moves": ["bid 1"]}
    observations, _ = envs.reset(seed=8, options={"position": position})
    for _ in range(20):
        history, moves = envs.unwrapped.action_history(12), whole_moves(observations)
        observations = play_moves(envs, moves.actions[moves.best(moves.cards.sum(axis=1))])[0]
        yield history, move_history(history), observations
    advice = card_agents.advise(
        "DouDizhu-v0", {"hands": ["33445K", "6666A"]}, env_options={"reward": "score"}
    )
    yield advice, advice.line


def aec_games(env_id):
    env = card_envs.make_aec(env_id, max_episode_steps=40)
    env.reset(seed=4)
    for step, _ in enumerate(env.agent_iter()):
        seen, _, over, cut_off, _ = last = env.last()
        yield last
        env.step(None if over or cut_off else some_legal(seen["action_mask"][None], step)[0])


PARTS = {
    **{f"{env_id} vector": partial(vector_games, env_id) for env_id in IDS},
    **{f"{env_id} single": partial(single_games, env_id) for env_id in IDS},
    **{f"{env_id} playouts": partial(playouts, env_id) for env_id in IDS},
    "JackFishingChoice-v0 kernels": partial(kernel_bodies, "JackFishingChoice-v0"),
    **{f"{env_id} aec": partial(aec_games, env_id) for env_id in SEATED_IDS},
    **{
        f"{env_id} {name}": partial(agent_games, env_id, name)
        for env_id in IDS
        for name in built_in(setup_for(env_id).game) | numbered(setup_for(env_id).game)
        if name not in ("random", "trained")
    },
    **{
        f"TenAndHalf-v0 {name}, ten_is_half": partial(
            agent_games, "TenAndHalf-v0", name, {"ten_is_half": True}
        )
        for name in numbered(setup_for("TenAndHalf-v0", {"ten_is_half": True}).game)
    },
    "TenAndHalf-v0 ismcts": partial(searched_moves, "TenAndHalf-v0"),
    "DouDizhu-v0 positions": from_positions,
    "a game with chance": game_with_chance,
    "TenAndHalf-v0 same step": dealt_at_once,
    "TenAndHalf-v0 exact": exact_values,
    "TenAndHalf-v0 regret": regrets,
    "SpiderSolitaire-v0 dead ends": spider_dead_ends,
    "DouDizhu-v0 features": dou_dizhu_features,
    "SpiderSolitaire2Suit-v0 tuning": spider_tuning_games,
    **{f"{env_id} train {algo}": partial(training, env_id, algo) for env_id, algo in TRAININGS},
}


def digest_of(part):
    digest = hashlib.sha256()
    for value in PARTS[part]():
        digest.update(repr(frozen(value)).encode())
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps({part: digest_of(part) for part in sys.argv[1:] or sorted(PARTS)}, indent=2))
