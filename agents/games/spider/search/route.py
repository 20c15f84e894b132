"""Turns the path from the root to a goal into the game's actions.

If the path turns several cards, only the moves for the card that is cheapest to reach are played.
The others are deferred until that card is known, since better ones may be found then.
"""

import numpy as np

from card_agents.games.spider.value_net.network import DEAL_HEAD
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, SpiderState

from .best_first import packed
from .columns import EMPTY
from .planning import LONGEST_PLAN, Plan
from .supermoves import FIRST_SPARE, SOURCE, STEPS, TARGET, WAYS
from .tree import NONE, ROOT, Node, Tree, TreeArray

_FILLING_COST = 3  # filling an empty column costs as much as this many more moves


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
    """List, last first, the moves that the `used` columns depend on. Returns count and cost."""
    count = cost = 0
    while last != ROOT:
        node = tree.nodes[last]
        if _columns_used(tree, node) & used:
            used |= _columns_used(tree, node)
            path[count] = last
            count += 1
            cost += 1 + _FILLING_COST * (int64(tree.nodes[node.parent].empty) - node.empty)
        last = node.parent
    return count, cost


@compiled
def _cheapest_turn(tree: Tree, last: int, path: np.ndarray) -> int:
    cheapest, lowest = NONE, 0
    while tree.nodes[last].turned:
        node = tree.nodes[last]
        if node.turned > tree.nodes[node.parent].turned:
            cost = _trace(tree, last, _columns_used(tree, node), path)[1]
            if cheapest == NONE or cost <= lowest:
                cheapest, lowest = last, cost
        last = node.parent
    return cheapest


@inlined
def _play(state: SpiderState, plan: Plan, action: int) -> None:
    plan.actions[plan.length] = action
    plan.length += 1
    rules.apply(state, action)


@compiled
def _play_node(tree: Tree, state: SpiderState, plan: Plan, node: Node) -> bool:
    """Play a node's supermove run by run. Stops and returns True if a card turns."""
    plan.places[SOURCE], plan.places[TARGET], spares = node.source, node.target, 0
    for place, column in enumerate(tree.nodes[node.parent].columns):
        if column == EMPTY and place != node.target:
            plan.places[FIRST_SPARE + spares] = place
            spares += 1
    runs = _runs_moved(tree, node)
    staying, face_down = state.lengths[node.source] - node.count, state.face_down.sum()
    for step in WAYS[runs, spares, : STEPS[runs, spares]]:
        source, target = plan.places[step[0]], plan.places[step[1]]
        count = int64(state.tails[source])
        if source == node.source:
            count = min(count, int64(state.lengths[source] - staying))
        _play(state, plan, rules.move_action(source, target, count))
        if state.face_down.sum() < face_down:
            return True
    return False


@compiled
def _defer(tree: Tree, last: int, played: np.ndarray, plan: Plan) -> None:
    """Keep the moves on the path to `last` that are not among the nodes `played`."""
    skipped = count = 0
    while last != ROOT:
        node = tree.nodes[last]
        if skipped < len(played) and played[skipped] == last:
            skipped += 1
        else:
            plan.deferred[count] = packed(node.source, node.target, node.count)
            count += 1
        last = node.parent
    plan.deferred_count = count


@compiled
def extract_actions(trees: TreeArray, state: SpiderState, plan: Plan) -> None:
    """List the plan's actions, up to the first that shows a new card, and make them in `state`."""
    tree, last, plan.length = trees[0], max(plan.node, ROOT), 0
    while tree.nodes[last].steps > LONGEST_PLAN:
        last = tree.nodes[last].parent
    deals, used = last == plan.node and plan.head == DEAL_HEAD, 2**COLUMNS - 1
    goal = last
    if tree.nodes[last].turned:
        last = _cheapest_turn(tree, last, plan.path)
        used = _columns_used(tree, tree.nodes[last])
    steps = _trace(tree, last, used, plan.path)[0]
    _defer(tree, goal, plan.path[:steps], plan)
    for step in range(steps - 1, -1, -1):
        if _play_node(tree, state, plan, tree.nodes[plan.path[step]]):
            return
    if deals:
        _play(state, plan, rules.DEAL)
