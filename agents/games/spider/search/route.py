"""The way from the root to a goal, as actions of the game.

Of the cards that the way would turn, it takes the one that needs the least done first. The other
moves can wait until that card is known, and then better ones may be found.
"""

import numpy as np

from card_agents.games.spider.value_net.network import DEAL
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, SpiderState

from . import stairs
from .columns import EMPTY
from .exploring import packed
from .planning import LONGEST_PLAN, Plan
from .tree import NONE, ROOT, Grove, Node, Tree

_FILLING = 3  # filling an empty column counts as so many more moves


@inlined
def _runs_moved(tree: Tree, node: Node) -> int:
    return tree.pool.columns[tree.nodes[node.parent].columns[node.source]].runs[node.count]


@compiled
def _columns_used(tree: Tree, node: Node) -> int:
    used = 1 << node.source | 1 << node.target
    if _runs_moved(tree, node) > 1:
        for place, column in enumerate(tree.nodes[node.parent].columns):
            used |= (column == EMPTY) << place
    return used


@compiled
def _trace(tree: Tree, last: int, used: int, path: np.ndarray) -> tuple[int, int]:
    """List, backward, the moves that those in the `used` columns need. Count and price them."""
    count = price = 0
    while last != ROOT:
        node = tree.nodes[last]
        if _columns_used(tree, node) & used:
            used |= _columns_used(tree, node)
            path[count] = last
            count += 1
            price += 1 + _FILLING * (int64(tree.nodes[node.parent].empty) - node.empty)
        last = node.parent
    return count, price


@compiled
def _cheapest_turn(tree: Tree, last: int, path: np.ndarray) -> int:
    cheapest, lowest = NONE, 0
    while tree.nodes[last].turned:
        node = tree.nodes[last]
        if node.turned > tree.nodes[node.parent].turned:
            price = _trace(tree, last, _columns_used(tree, node), path)[1]
            if cheapest == NONE or price <= lowest:
                cheapest, lowest = last, price
        last = node.parent
    return cheapest


@inlined
def _play(state: SpiderState, plan: Plan, action: int) -> None:
    plan.actions[plan.length] = action
    plan.length += 1
    rules.apply(state, action)


@compiled
def _play_node(tree: Tree, state: SpiderState, plan: Plan, node: Node) -> bool:
    """Make a node's move run by run, and tell whether a card has turned, which stops it."""
    spares = 0
    for place, column in enumerate(tree.nodes[node.parent].columns):
        if column == EMPTY and place != node.target:
            plan.spares[spares] = place
            spares += 1
    runs = _runs_moved(tree, node)
    steps = stairs.unfold(node.source, node.target, runs, plan.spares[:spares], plan.moves)
    staying, face_down = state.lengths[node.source] - node.count, state.face_down.sum()
    for move in plan.moves[:steps]:
        source, target = move[stairs.SOURCE], move[stairs.TARGET]
        count = int64(state.tails[source])
        if source == node.source:
            count = min(count, int64(state.lengths[source] - staying))
        _play(state, plan, rules.move_action(source, target, count))
        if state.face_down.sum() < face_down:
            return True
    return False


@compiled
def _note_rest(tree: Tree, last: int, made: np.ndarray, plan: Plan) -> None:
    """The moves on the way to `last` but those `made`, which are listed backward."""
    skipped = count = 0
    while last != ROOT:
        node = tree.nodes[last]
        if skipped < len(made) and made[skipped] == last:
            skipped += 1
        else:
            plan.rest[count] = packed(node.source, node.target, node.count)
            count += 1
        last = node.parent
    for place in range(count // 2):
        plan.rest[place], plan.rest[count - 1 - place] = (
            plan.rest[count - 1 - place],
            plan.rest[place],
        )
    plan.waiting = count


@compiled
def play_out(grove: Grove, state: SpiderState, plan: Plan) -> None:
    """List the plan's actions, up to the first that shows a new card, and make them in `state`."""
    tree, last, plan.length = grove[0], max(plan.node, ROOT), 0
    while tree.nodes[last].steps > LONGEST_PLAN:
        last = tree.nodes[last].parent
    deals, used = last == plan.node and plan.head == DEAL, 2**COLUMNS - 1
    goal = last
    if tree.nodes[last].turned:
        last = _cheapest_turn(tree, last, plan.path)
        used = _columns_used(tree, tree.nodes[last])
    steps = _trace(tree, last, used, plan.path)[0]
    _note_rest(tree, goal, plan.path[:steps], plan)
    for step in range(steps - 1, -1, -1):
        if _play_node(tree, state, plan, tree.nodes[plan.path[step]]):
            return
    if deals:
        _play(state, plan, rules.DEAL)
