"""Best-first search with an adaptive budget, for the goal of a plan.

The goal is the best way to turn a card, or else the best position to deal from. `best_first.py` has
the search itself. A budget is a pair of node counts, (probe, base). The probe estimates the
probability p of a win. The search then goes on to base × `BUDGET_FACTORS[deals left]` × 4p(1 − p)
nodes, so that a nearly decided game costs little.
"""

import math
import threading
from functools import cache
from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import DISTINCT_CARDS
from card_agents.games.spider.value_net.network import DEAL_HEAD, FINISH_HEAD, LOGIT, TURN_HEAD, Net
from card_envs.core.structs import Array, Int64, Struct, new_struct, struct_type
from card_envs.jit import compiled, inlined
from card_envs.spider import Spider
from card_envs.spider.rules import COLUMNS, SpiderState

from .best_first import continue_search, start_search, warm_start
from .tree import LOSS, NONE, ROOT, Tree, TreeArray, set_root

LONGEST_PLAN = 256
# Factors on the budget, by the deals left: the later a choice, the more depends on it.
BUDGET_FACTORS = np.array([3, 1.6, 1.3, 1, 0.6, 0.3])
_LAST_RESORT = 8  # a factor on the budget of the last search before a game is given up
LARGEST_SEARCH = 100_000  # nodes; the tree has room for the searches of one plan at this size
_NODES_TO_FILL = 1000  # enough to fill every column, however small the budget
# The cost of an empty column: none as a rule, and enough to outweigh all else if it blocks a deal.
_FREE, _FILL_COST = 0, 8 * LOGIT


class Plan(Struct):
    head: Int64  # of the value network
    node: Int64  # its goal, or NONE if nothing is left to try
    value: Int64
    first_node: Int64  # of the search that found the goal
    signature: Int64  # a hash of the position that the next new card would meet
    length: Int64
    played: Int64
    actions: Annotated[Array, np.int16, LONGEST_PLAN + 1]
    # The moves toward the goal that wait for the new card, last first. They start the next search.
    deferred_count: Int64
    deferred: Annotated[Array, np.uint16, LONGEST_PLAN]
    # Scratch buffers.
    path: Annotated[Array, np.int32, LONGEST_PLAN]
    places: Annotated[Array, np.int64, COLUMNS]  # the columns of a supermove


PLAN = struct_type(Plan)
Budget = tuple[int, int]
_threads = threading.local()


def new_plan() -> Plan:
    return new_struct(PLAN)


@cache
def _copies(game: Spider) -> np.ndarray:
    return np.bincount(game.cards, minlength=DISTINCT_CARDS)


def thread_tree(game: Spider) -> TreeArray:
    """This thread's tree. It is large, and holds nothing from one plan to the next."""
    if not hasattr(_threads, "trees"):
        _threads.trees = np.zeros(1, struct_type(Tree))
    _threads.trees["pool"]["encoder"]["copies"] = _copies(game)
    return _threads.trees


@inlined
def _consider(tree: Tree, plan: Plan, node: int) -> None:
    if node != NONE and tree.nodes[node].value > plan.value:
        plan.head, plan.node, plan.value = tree.head, node, tree.nodes[node].value
        plan.first_node = tree.first_node


@compiled
def win_probability(value: int) -> float:
    return 1 / (1 + math.exp(-value / LOGIT))


@compiled
def uncertainty(value: int) -> float:
    """4p(1 − p), which is in proportion to what better log odds add to the win probability p."""
    return 4 * win_probability(value) * (1 - win_probability(value))


@compiled
def _search(
    tree: Tree, net: Net, start: int, head: int, empty_cost: int, budget: Budget, moves: Array
) -> None:
    probe, base = budget
    base = min(int(base * BUDGET_FACTORS[tree.deals_left]), LARGEST_SEARCH)
    start_search(tree, net, start, head, empty_cost, max(probe, base))
    warm_start(tree, net, moves)
    for is_probe in (True, False):
        share = 1.0 if tree.best == NONE or head == FINISH_HEAD else uncertainty(tree.best_value)
        continue_search(tree, net, probe if is_probe else int(base * share))


@compiled
def _consider_dealing(tree: Tree, net: Net, plan: Plan, budget: Budget) -> None:
    no_moves = plan.deferred[:0]
    _search(tree, net, ROOT, DEAL_HEAD, _FREE, budget, no_moves)
    _consider(tree, plan, tree.best)
    if tree.best != tree.best_unturned:
        filling = _NODES_TO_FILL, max(budget[1] // 4, _NODES_TO_FILL)
        _search(tree, net, tree.best_unturned, DEAL_HEAD, _FILL_COST, filling, no_moves)
        _consider(tree, plan, tree.best)


@compiled
def _consider_last_moves(tree: Tree, net: Net, plan: Plan, budget: Budget) -> None:
    """With no deal left and no card that can be turned, search by the heuristic for a win."""
    start_search(tree, net, ROOT, FINISH_HEAD, _FREE, min(budget[1] * _LAST_RESORT, LARGEST_SEARCH))
    for times in (1, _LAST_RESORT):
        continue_search(tree, net, min(budget[1] * times, LARGEST_SEARCH))
        _consider(tree, plan, tree.best)
        if plan.node == NONE and tree.best_unturned != ROOT:
            _consider(tree, plan, tree.best_unturned)
        if plan.node != NONE:
            return


@compiled
def choose_goal(
    trees: TreeArray,
    net: Net,
    state: SpiderState,
    plan: Plan,
    budget: Budget,
    earlier: Plan,
    may_turn: bool,
) -> None:
    """Set the plan's head, node and value. `earlier` is the plan that led to `state`."""
    tree = trees[0]
    set_root(tree, net, state)
    plan.node, plan.value = NONE, LOSS
    if may_turn and state.face_down.any():
        deferred = earlier.deferred[: earlier.deferred_count]
        _search(tree, net, ROOT, TURN_HEAD, _FREE, budget, deferred)
        _consider(tree, plan, tree.best)
    if plan.node != NONE:
        return
    if state.deals_left:
        _consider_dealing(tree, net, plan, budget)
    else:
        _consider_last_moves(tree, net, plan, budget)
