"""Whole games of the search in compiled code, recorded for tuning its network."""

from typing import Annotated

import numpy as np

from card_agents.games.spider.judge.network import Judge
from card_agents.games.spider.judge.survey import Sight
from card_agents.games.spider.value_net.features import (
    FEATURES,
    FINISHED,
    list_setting,
    room_feature,
)
from card_agents.games.spider.value_net.network import FINISH, Net
from card_envs.core.chance import branch
from card_envs.core.records import Array, Int64, Record, record_type
from card_envs.jit import compiled
from card_envs.spider import Spider, rules
from card_envs.spider.rules import SpiderState

from .columns import list_features
from .planning import Plan, choose_goal, grove_for, new_plan
from .route import play_out
from .shortlist import shortlist, show
from .tree import NONE, WIN, Grove, Tree, landing_of

STEP_LIMIT = 1000


class Goal(Record):
    sight: Sight
    counts: Annotated[Array, np.uint8, FEATURES.size]


class Story(Record):
    won: Int64
    runs: Int64
    face_down: Int64
    steps: Int64
    goals: Int64
    certainty: Int64  # how far from even odds its crux was
    crux: Annotated[Array, rules.STATE, 1]  # its position that was most in doubt


GOAL, STORY = record_type(Goal), record_type(Story)
_FIRST_LOOKS = 4  # in the nodes of a plan
_JUDGED = 4  # goals of a plan
_TRIES = 4  # from each crux
_MOST_GOALS = rules.FIRST_FACE_DOWN + rules.DEALS


@compiled
def _record(tree: Tree, state: SpiderState, plan: Plan, goal: Goal) -> None:
    census, node, counts = tree.pool.census, tree.nodes[plan.node], goal.counts
    show(tree, plan.head, node, goal.sight)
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
    grove: Grove,
    net: Net,
    judge: Judge,
    state: SpiderState,
    plan: Plan,
    nodes: int,
    goals: np.ndarray,
    game: np.ndarray,
) -> None:
    """The search reads only the face-up cards of `state`, so it may be given the real one."""
    story = game[0]
    story.certainty, plan.waiting = WIN, 0
    while not state.over and story.steps < STEP_LIMIT:
        choose_goal(grove, net, state, plan, (nodes // _FIRST_LOOKS, nodes), plan, True)
        shortlist(grove, judge, plan, _JUDGED)
        if plan.node == NONE:
            break
        if plan.head != FINISH and story.goals < len(goals):
            _record(grove[0], state, plan, goals[story.goals])
            story.goals += 1
            if abs(plan.value) < story.certainty:
                story.certainty, story.crux[0] = abs(plan.value), state
        play_out(grove, state, plan)
        story.steps += plan.length
    story.won = state.won[0] and story.steps <= STEP_LIMIT
    story.runs, story.face_down = state.runs, state.face_down.sum()


def second_tries(games: np.ndarray, seeds: range) -> np.ndarray:
    """The positions of `games` that were most in doubt, with their hidden cards dealt anew."""
    open_games = np.argsort(games["certainty"], kind="stable")[: -(-len(seeds) // _TRIES)]
    states = games["crux"][np.resize(open_games, len(seeds)), 0]
    for state, seed in zip(states, seeds, strict=True):
        state["shuffler"]["position"] = branch(seed, 1)
        rules.resample(state, state["shuffler"])
    return states


def play_games(
    game: Spider, net: Net, judge: Judge, states: np.ndarray, nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Play `states` out. Gives the `GOAL` of each plan, game after game, and each `STORY`."""
    goals, games = np.zeros(len(states) * _MOST_GOALS, GOAL), np.zeros(len(states), STORY)
    grove, plan, end = grove_for(game), new_plan(), 0
    for row, state in enumerate(states):
        _play_game(
            grove, net, judge, state, plan, nodes, goals[end : end + _MOST_GOALS], games[row:]
        )
        end += games["goals"][row]
    return goals[:end].copy(), games
