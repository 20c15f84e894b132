"""Plays whole games of the search in compiled code, and keeps the goal of each plan."""

from typing import Annotated

import numpy as np

from card_agents.games.spider.judge.counts import Goal
from card_agents.games.spider.judge.network import Judge
from card_agents.games.spider.value_net.features import FEATURES, encode_context
from card_agents.games.spider.value_net.network import FINISH_HEAD, Net
from card_envs.core.chance import branch
from card_envs.core.structs import Array, Int64, Struct, struct_type
from card_envs.jit import compiled
from card_envs.spider import Spider, rules
from card_envs.spider.rules import SpiderState

from .columns import encode_pooled
from .planning import Plan, choose_goal, new_plan, thread_tree
from .reranking import rerank, write_goal
from .route import extract_actions
from .tree import NONE, WIN, Tree, TreeArray, position_features

STEP_LIMIT = 1000


class Example(Struct):
    goal: Goal  # the judge's input
    counts: Annotated[Array, np.uint8, FEATURES.size]  # the value network's input


class Episode(Struct):
    won: Int64
    runs: Int64
    face_down: Int64
    steps: Int64
    examples: Int64
    closest: Annotated[Array, rules.STATE, 1]  # the state whose plan was nearest to even odds
    margin: Int64  # how near, in absolute log odds


EXAMPLE, EPISODE = struct_type(Example), struct_type(Episode)
_PROBE_DIVISOR = 4  # a search's nodes, divided by this, are those of its probe
_RERANKED = 4  # goals of each plan
_RESTARTS = 4  # from each chosen state
_MOST_EXAMPLES = rules.FIRST_FACE_DOWN + rules.DEALS


@compiled
def _write_example(tree: Tree, state: SpiderState, plan: Plan, example: Example) -> None:
    encoder, node = tree.pool.encoder, tree.nodes[plan.node]
    write_goal(tree, plan.head, node, example.goal)
    for feature in position_features(tree, node):
        example.counts[feature] += 1
    encode_context(encoder, state)
    for column in node.columns:
        encode_pooled(tree.pool, column)
        for feature in encoder.active[: encoder.active_count]:
            example.counts[feature] += 1
        encoder.active_count = 0


@compiled
def _play_game(
    trees: TreeArray,
    net: Net,
    judge: Judge,
    state: SpiderState,
    plan: Plan,
    nodes: int,
    examples: np.ndarray,
    episodes: np.ndarray,
) -> None:
    """The search reads only the face-up cards of `state`, so it may be given the real one."""
    episode = episodes[0]
    episode.margin, plan.deferred_count = WIN, 0
    while not state.over and episode.steps < STEP_LIMIT:
        choose_goal(trees, net, state, plan, (nodes // _PROBE_DIVISOR, nodes), plan, True)
        rerank(trees, judge, plan, _RERANKED)
        if plan.node == NONE:
            break
        if plan.head != FINISH_HEAD and episode.examples < len(examples):
            _write_example(trees[0], state, plan, examples[episode.examples])
            episode.examples += 1
            if abs(plan.value) < episode.margin:
                episode.margin, episode.closest[0] = abs(plan.value), state
        extract_actions(trees, state, plan)
        episode.steps += plan.length
    episode.won = state.won[0] and episode.steps <= STEP_LIMIT
    episode.runs, episode.face_down = state.runs, state.face_down.sum()


def restart_states(episodes: np.ndarray, seeds: range) -> np.ndarray:
    """The states of `episodes` that were nearest to even odds, with their hidden cards shuffled."""
    closest = np.argsort(episodes["margin"], kind="stable")[: -(-len(seeds) // _RESTARTS)]
    states = episodes["closest"][np.resize(closest, len(seeds)), 0]
    for state, seed in zip(states, seeds, strict=True):
        state["shuffler"]["position"] = branch(seed, 1)
        rules.resample(state, state["shuffler"])
    return states


def play_games(
    game: Spider, net: Net, judge: Judge, states: np.ndarray, nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Play `states` out. Returns each plan's `EXAMPLE`, game after game, and each `EPISODE`."""
    examples = np.zeros(len(states) * _MOST_EXAMPLES, EXAMPLE)
    episodes, trees, plan, end = np.zeros(len(states), EPISODE), thread_tree(game), new_plan(), 0
    for row, state in enumerate(states):
        own = examples[end : end + _MOST_EXAMPLES]
        _play_game(trees, net, judge, state, plan, nodes, own, episodes[row:])
        end += episodes["examples"][row]
    return examples[:end].copy(), episodes
