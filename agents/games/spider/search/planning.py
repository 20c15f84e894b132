"""Plans: the best way to turn a card, or else to deal."""

import math
import threading
from functools import cache
from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import KINDS
from card_agents.games.spider.value_net.network import DEAL, FINISH, ONE, TURN, Net
from card_envs.core.records import Array, Int64, Record, new_record, record_type
from card_envs.jit import compiled, inlined
from card_envs.spider import Spider
from card_envs.spider.rules import COLUMNS, SpiderState

from . import stairs
from .exploring import explore, retrace, set_out
from .tree import LOSS, NONE, ROOT, TREE, Grove, Tree, plant

LONGEST_PLAN = 256
# By the deals left, a factor on the nodes: the later a choice, the more hangs on it.
STAKES = np.array([3, 1.6, 1.3, 1, 0.6, 0.3])
_LAST_CHANCE = 8  # times the nodes, before a game is given up
LARGEST_SEARCH = 100_000  # nodes; the tree has room for the searches of one plan at this size
_NODES_TO_FILL = 1000  # enough to fill every column, however small the effort
# The cost of an empty column: none, or more than anything is worth when it stops the deal.
_FREE, _FILL_COST = 0, 8 * ONE


class Plan(Record):
    head: Int64
    node: Int64  # its goal
    value: Int64
    first_node: Int64  # of the search that found the goal
    kind: Int64
    length: Int64
    made: Int64
    actions: Annotated[Array, np.int16, LONGEST_PLAN + 1]
    # The moves toward its goal that wait for the new card, which the next search starts with.
    waiting: Int64
    rest: Annotated[Array, np.uint16, LONGEST_PLAN]
    # Room to work in.
    path: Annotated[Array, np.int32, LONGEST_PLAN]
    spares: Annotated[Array, np.int64, COLUMNS]
    moves: Annotated[Array, np.int64, stairs.MOST_STEPS, 4]


PLAN = record_type(Plan)

_threads = threading.local()


def new_plan() -> Plan:
    return new_record(PLAN)


@cache
def _copies(game: Spider) -> np.ndarray:
    return np.bincount(game.cards, minlength=KINDS)


def grove_for(game: Spider) -> Grove:
    """This thread's tree. It is large, and holds nothing from one plan to the next."""
    if not hasattr(_threads, "grove"):
        _threads.grove = np.zeros(1, TREE)
    _threads.grove["pool"]["census"]["copies"] = _copies(game)
    return _threads.grove


@inlined
def _consider(tree: Tree, plan: Plan, node: int) -> None:
    if node != NONE and tree.nodes[node].value > plan.value:
        plan.head, plan.node, plan.value = tree.head, node, tree.nodes[node].value
        plan.first_node = tree.first_node


@compiled
def chance_of(value: int) -> float:
    return 1 / (1 + math.exp(-value / ONE))


@compiled
def doubt_of(value: int) -> float:
    """A better plan adds the more to the chance of a win, the nearer that chance is to a half."""
    return 4 * chance_of(value) * (1 - chance_of(value))


@compiled
def _search(
    tree: Tree,
    net: Net,
    start: int,
    head: int,
    empty_cost: int,
    effort: tuple[int, int],
    moves: Array,
) -> None:
    """`effort` is the nodes of a first look, and those of a search that is wholly in doubt."""
    first_look, most = effort
    most = min(int(most * STAKES[tree.deals_left]), LARGEST_SEARCH)
    set_out(tree, net, start, head, empty_cost, max(first_look, most))
    retrace(tree, net, moves)
    for is_first in (True, False):
        doubt = 1.0 if tree.best == NONE or head == FINISH else doubt_of(tree.best_value)
        explore(tree, net, first_look if is_first else int(most * doubt))


@compiled
def _consider_dealing(tree: Tree, net: Net, plan: Plan, effort: tuple[int, int]) -> None:
    _search(tree, net, ROOT, DEAL, _FREE, effort, plan.rest[:0])
    _consider(tree, plan, tree.best)
    if tree.best != tree.tidiest:
        nodes = max(effort[1] // 4, _NODES_TO_FILL)
        _search(tree, net, tree.tidiest, DEAL, _FILL_COST, (_NODES_TO_FILL, nodes), plan.rest[:0])
        _consider(tree, plan, tree.best)


@compiled
def _consider_last_moves(tree: Tree, net: Net, plan: Plan, effort: tuple[int, int]) -> None:
    """With no deal left and no card that can be turned, tidy up: it may end in a win."""
    set_out(tree, net, ROOT, FINISH, _FREE, min(effort[1] * _LAST_CHANCE, LARGEST_SEARCH))
    for times in (1, _LAST_CHANCE):
        explore(tree, net, min(effort[1] * times, LARGEST_SEARCH))
        _consider(tree, plan, tree.best)
        if plan.node == NONE and tree.tidiest != ROOT:
            _consider(tree, plan, tree.tidiest)
        if plan.node != NONE:
            return


@compiled
def choose_goal(
    grove: Grove,
    net: Net,
    state: SpiderState,
    plan: Plan,
    effort: tuple[int, int],
    earlier: Plan,
    may_turn: bool,
) -> None:
    """Set the plan's head, node and value. The node is NONE if nothing is left to try.

    `earlier` is the plan that led to `state`.
    """
    tree = grove[0]
    plant(tree, net, state)
    plan.node, plan.value = NONE, LOSS
    if may_turn and state.face_down.any():
        _search(tree, net, ROOT, TURN, _FREE, effort, earlier.rest[: earlier.waiting])
        _consider(tree, plan, tree.best)
    if plan.node != NONE:
        return
    if state.deals_left:
        _consider_dealing(tree, net, plan, effort)
    else:
        _consider_last_moves(tree, net, plan, effort)
