"""Plans: the best way to turn a card, or else to deal, and the actions that it takes."""

import threading
from functools import cache

import numpy as np

from card_envs.compiling import compiled, inlined
from card_envs.spider import Spider, rules
from card_envs.spider.rules import COLUMNS
from card_envs.state import State, new_state

from . import stairs
from .columns import EMPTY
from .exploring import explore
from .features import KINDS
from .tree import LOSS, NONE, ROOT, TREE, Tree, plant
from .value import DEAL, FINISH, ONE, TURN, Net

LONGEST_PLAN = 256
_FILL_COST = 8 * ONE  # of an empty column that stops the deal: more than anything is worth
_LAST_CHANCE = 8  # times the nodes, before a game is given up
_MOST_NODES = 100_000

_PLAN_FIELDS = [
    ("head", np.int64),
    ("node", np.int64),  # its goal
    ("value", np.int64),
    ("first_node", np.int64),  # of the search that found the goal
    ("length", np.int64),
    ("made", np.int64),
    ("actions", np.int16, (LONGEST_PLAN + stairs.MOST_STEPS + 1,)),
    # Room to work in.
    ("path", np.int32, (LONGEST_PLAN,)),
    ("spares", np.int64, (COLUMNS,)),
    ("moves", np.int64, (stairs.MOST_STEPS, 4)),
]
PLAN = np.dtype((np.record, _PLAN_FIELDS), align=True)
Plan = State

_threads = threading.local()


def new_plan() -> Plan:
    return new_state(PLAN)


@cache
def _copies(game: Spider) -> np.ndarray:
    return np.bincount(game.cards, minlength=KINDS)


def tree_for(game: Spider) -> Tree:
    """This thread's tree. It is large, and holds nothing from one plan to the next."""
    if not hasattr(_threads, "tree"):
        _threads.tree = np.zeros(1, TREE)[0]
    _threads.tree["pool"]["census"]["copies"][:] = _copies(game)
    return _threads.tree


@inlined
def _consider(tree: Tree, plan: Plan, node: int) -> None:
    if node != NONE and tree.nodes[node].value > plan.value:
        plan.head, plan.node, plan.value = tree.head, node, tree.nodes[node].value
        plan.first_node = tree.first_node


@inlined
def _explore(tree: Tree, net: Net, start: int, head: int, empty_cost: int, nodes: int) -> None:
    """Numba would compile the search again for each constant passed to it."""
    explore(tree, net, np.int64(start), np.int64(head), np.int64(empty_cost), np.int64(nodes))


@compiled
def _consider_dealing(tree: Tree, net: Net, plan: Plan, nodes: int) -> None:
    _explore(tree, net, ROOT, DEAL, 0, nodes)
    _consider(tree, plan, tree.best)
    if tree.best != tree.tidiest:
        _explore(tree, net, tree.tidiest, DEAL, _FILL_COST, max(nodes // 4, 1000))
        _consider(tree, plan, tree.best)


@compiled
def _consider_last_moves(tree: Tree, net: Net, plan: Plan, nodes: int) -> None:
    """With no deal left and no card that can be turned, tidy up: it may end in a win."""
    for effort in (nodes, min(nodes * _LAST_CHANCE, _MOST_NODES)):
        _explore(tree, net, ROOT, FINISH, 0, effort)
        _consider(tree, plan, tree.best)
        if plan.node == NONE and tree.tidiest != ROOT:
            _consider(tree, plan, tree.tidiest)
        if plan.node != NONE:
            return


@compiled
def choose_goal(tree: Tree, net: Net, state: State, plan: Plan, nodes: int) -> None:
    """Set the plan's head, node and value. The node is NONE if nothing is left to try."""
    plant(tree, net, state)
    plan.node, plan.value = NONE, LOSS
    if state.face_down.any():
        _explore(tree, net, ROOT, TURN, 0, nodes)
        _consider(tree, plan, tree.best)
    if plan.node != NONE:
        return
    if state.deals_left:
        _consider_dealing(tree, net, plan, nodes)
    else:
        _consider_last_moves(tree, net, plan, nodes)


@inlined
def _play(state: State, plan: Plan, action: int) -> None:
    plan.actions[plan.length] = action
    plan.length += 1
    rules.apply(state, action)


@compiled
def _play_node(tree: Tree, state: State, plan: Plan, number: int) -> bool:
    """Make a node's move run by run, and tell whether a card has turned, which stops it."""
    node = tree.nodes[number]
    before = tree.nodes[node.parent].columns
    spares = 0
    for place in range(COLUMNS):
        if before[place] == EMPTY and place != node.target:
            plan.spares[spares] = place
            spares += 1
    runs = tree.pool.columns[before[node.source]].runs[node.count]
    steps = stairs.unfold(node.source, node.target, runs, plan.spares[:spares], plan.moves)
    staying, face_down = state.lengths[node.source] - node.count, state.face_down.sum()
    for move in plan.moves[:steps]:
        source, target = move[stairs.SOURCE], move[stairs.TARGET]
        count = np.int64(state.tails[source])
        if source == node.source:
            count = min(count, np.int64(state.lengths[source] - staying))
        _play(state, plan, rules.move_action(source, target, count))
        if state.face_down.sum() < face_down:
            return True
    return False


@compiled
def play_out(tree: Tree, state: State, plan: Plan) -> None:
    """List the plan's actions, up to the first that shows a new card, and make them in `state`."""
    depth, number = 0, plan.node
    while number > ROOT:  # in a ring, so that a path too long for it keeps its start
        plan.path[depth % LONGEST_PLAN] = number
        depth, number = depth + 1, tree.nodes[number].parent
    plan.length = 0
    for step in range(depth - 1, -1, -1):
        turned = _play_node(tree, state, plan, plan.path[step % LONGEST_PLAN])
        if turned or plan.length >= LONGEST_PLAN:
            return
    if plan.node != NONE and plan.head == DEAL:
        _play(state, plan, rules.DEAL)
