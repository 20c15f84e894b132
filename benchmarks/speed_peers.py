"""Timed runs of the peers, each by its fastest path, in the manner of `speed_ours.py`."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from speed_ours import Run, Work, work_of_batch


def envpool_blackjack(envs: int, calls: int) -> Run:
    import envpool

    plan: list[Any] = [None] * calls

    def run(choosing: bool) -> Work:
        env = envpool.make_gymnasium("Blackjack-v1", num_envs=envs, num_threads=1, seed=0)
        env.reset()
        rng, ends = np.random.default_rng(0), []
        start = time.process_time()
        for call in range(calls):
            if choosing:
                plan[call] = rng.integers(2, size=envs, dtype=np.int32)
            _, _, terminated, truncated, _ = env.step(plan[call])
            ends.append(terminated | truncated)
        return work_of_batch(ends, time.process_time() - start)

    run(True)
    return run


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Threads that start meanwhile, as JAX's do, stay on that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@_on_one_core()
def jax_blackjack(envs: int, calls: int) -> Run:
    """Gymnasium's functional Blackjack, with the whole loop as one `lax.scan` under `jit`."""
    import jax
    from gymnasium.envs.tabular.blackjack import BlackjackFunctional

    game: Any = BlackjackFunctional()

    def step_one(state: Any, action: Any, key: Any) -> tuple[Any, ...]:
        key, draw, deal = jax.random.split(key, 3)
        after = game.transition(state, action, draw)
        reward, over = game.reward(state, action, after, draw), game.terminal(after, draw)
        fresh = game.initial(deal)
        after = jax.tree.map(lambda new, old: jax.numpy.where(over, new, old), fresh, after)
        return (after, key), (game.observation(after, draw), reward, over)

    @jax.jit
    def play(start: Any, plan: Any) -> Any:
        return jax.lax.scan(
            lambda at, chosen: jax.vmap(step_one)(at[0], chosen, at[1]), start, plan
        )

    keys = jax.random.split(jax.random.key(0), envs)
    first = jax.jit(jax.vmap(game.initial))(keys), keys
    choose = jax.jit(lambda: jax.random.randint(keys[0], (calls, envs), 0, 2))
    plan = choose()

    def run(choosing: bool) -> Work:
        start = time.process_time()
        _, (_, _, ends) = jax.block_until_ready(play(first, choose() if choosing else plan))
        seconds = time.process_time() - start
        return Work(envs * calls, int(np.sum(ends)), seconds)

    run(True)
    return run


@_on_one_core()
def pgx_game(name: str, envs: int, calls: int) -> Run:
    """With Pgx's own `auto_reset`, and the whole loop as one `lax.scan` under `jit`."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    game = pgx.make(name)
    step = jax.vmap(auto_reset(game.step, game.init))

    def step_all(state: Any, given: tuple[Any, Any]) -> tuple[Any, Any]:
        (choice, deal), planned = jax.random.split(given[0]), given[1]
        actions = act_randomly(choice, state.legal_action_mask) if planned is None else planned
        state = step(state, actions, jax.random.split(deal, envs))
        seen = state.observation, state.legal_action_mask, state.rewards
        return state, (actions, state.terminated, seen)

    keys = jax.random.split(jax.random.key(0), calls)
    play = jax.jit(lambda start, plan: jax.lax.scan(step_all, start, (keys, plan))[1])
    first = jax.jit(jax.vmap(game.init))(jax.random.split(jax.random.key(1), envs))
    plan = play(first, None)[0]

    def run(choosing: bool) -> Work:
        start = time.process_time()
        _, ends, _ = jax.block_until_ready(play(first, None if choosing else plan))
        seconds = time.process_time() - start
        return Work(envs * calls, int(np.sum(ends)), seconds)

    run(False)
    return run


def open_spiel(name: str, games: int) -> Run:
    """Dealing is by chance nodes, which are no steps. A replay is spared drawing their outcomes."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game(name)
    observation = make_observation(game)
    plans: list[list[tuple[int, int]]] = [[] for _ in range(games)]

    def choose(state: Any, plan: list[tuple[int, int]], draw: Any) -> None:
        plan.clear()
        while (player := state.current_player()) != terminal:
            if player >= 0:
                observation.set_from(state, player)
            legal = state.legal_actions()
            plan.append((player, action := legal[int(draw() * len(legal))]))
            state.apply_action(action)

    def replay(state: Any, plan: list[tuple[int, int]], draw: Any) -> None:
        for player, action in plan:
            if player >= 0:
                observation.set_from(state, player)
                state.legal_actions()
            state.apply_action(action)

    def run(choosing: bool) -> Work:
        play, draw = choose if choosing else replay, random.Random(0).random
        start = time.process_time()
        for plan in plans:
            play(game.new_initial_state(), plan, draw)
        seconds = time.process_time() - start
        return Work(sum(player >= 0 for plan in plans for player, _ in plan), games, seconds)

    terminal = int(pyspiel.PlayerId.TERMINAL)
    run(True)
    return run


def open_spiel_rollouts(name: str, games: int) -> Run:
    """Its random bots, whose games stay in C++ and make no observations."""
    import pyspiel

    game = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]

    def run(choosing: bool) -> Work:
        start = time.process_time()
        for seed in range(games):
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        return Work(0, games, time.process_time() - start)

    return run


def rlcard_dou_dizhu(games: int) -> Run:
    import rlcard

    env, plan = rlcard.make("doudizhu"), {}

    def run(choosing: bool) -> Work:
        env.seed(0)
        rng, steps = random.Random(0), 0
        start = time.process_time()
        for _ in range(games):
            state, _ = env.reset()
            while not env.is_over():
                if choosing:
                    plan[steps] = rng.choice(list(state["legal_actions"]))
                state, _ = env.step(plan[steps])
                steps += 1
        return Work(steps, games, time.process_time() - start)

    run(True)
    return run


def rlcard_against_rule(games: int) -> Run:
    """The caller plays one seat, in turn, and RLCard's rule agent the two others."""
    import rlcard
    from rlcard.models.doudizhu_rule_models import DouDizhuRuleAgentV1

    env, rule = rlcard.make("doudizhu"), DouDizhuRuleAgentV1()

    def run(choosing: bool) -> Work:
        env.seed(0)
        rng, start = random.Random(0), time.process_time()
        for game in range(games):
            state, seat = env.reset()
            while not env.is_over():
                if seat == game % 3:
                    state, seat = env.step(rng.choice(list(state["legal_actions"])))
                else:
                    state, seat = env.step(rule.step(state), raw_action=True)
        return Work(0, games, time.process_time() - start)

    return run
