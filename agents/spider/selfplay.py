"""Whole games of the search in compiled code, recorded for tuning its network."""

import numpy as np

from card_envs.chance import branch
from card_envs.compiling import compiled
from card_envs.spider import Spider, rules
from card_envs.state import State

from .columns import list_features
from .features import FEATURES, FINISHED, list_setting, room_feature
from .planning import Plan, choose_goal, grove_for, new_plan
from .route import play_out
from .tree import NONE, Grove, Tree, landing_of
from .value import FINISH, Net

STEP_LIMIT = 1000

GOAL = np.dtype([("head", np.uint8), ("deals_left", np.uint8), ("counts", np.uint8, FEATURES.size)])
GAME = np.dtype([(name, np.int64) for name in ("won", "runs", "face_down", "steps", "goals")])
_MOST_GOALS = rules.FIRST_FACE_DOWN + rules.DEALS


@compiled
def _record(tree: Tree, state: State, plan: Plan, goal: State) -> None:
    census, node, counts = tree.pool.census, tree.nodes[plan.node], goal.counts
    goal.head, goal.deals_left = plan.head, state.deals_left
    counts[room_feature(node.empty, node.turned)] += 1
    counts[landing_of(tree, node)] += 1
    counts[FINISHED + node.runs] += 1
    list_setting(census, state)
    for column in node.columns:
        list_features(tree.pool, column)
        for feature in census.list[: census.listed]:
            counts[feature] += 1
        census.listed = 0


@compiled
def _play_game(
    grove: Grove, net: Net, state: State, plan: Plan, nodes: int, goals: np.ndarray
) -> tuple[int, int]:
    """The search reads only the face-up cards of `state`, so it may be given the real one."""
    steps = recorded = 0
    while not state.over and steps < STEP_LIMIT:
        choose_goal(grove, net, state, plan, nodes)
        if plan.node == NONE:
            break
        if plan.head != FINISH and recorded < len(goals):
            _record(grove[0], state, plan, goals[recorded])
            recorded += 1
        play_out(grove, state, plan)
        steps += plan.length
    return steps, recorded


def play_games(game: Spider, net: Net, seeds: range, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The `GOAL` of each plan, game after game, and how each `GAME` went."""
    goals, games = np.zeros(len(seeds) * _MOST_GOALS, GOAL), np.zeros(len(seeds), GAME)
    grove, plan, cards, end = grove_for(game), new_plan(), np.array(game.cards), 0
    for row, seed in enumerate(seeds):
        state = game.blank_state()
        state["deck"], state["shuffler"]["position"] = cards, branch(seed, 0)
        rules.start(state)
        steps, recorded = _play_game(grove, net, state, plan, nodes, goals[end : end + _MOST_GOALS])
        won = state["won"][0] and steps <= STEP_LIMIT
        games[row] = won, state["runs"], state["face_down"].sum(), steps, recorded
        end += recorded
    return goals[:end].copy(), games
