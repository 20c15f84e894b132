"""The positions that can be reached with the cards in sight, and their values.

A card that turns up is unknown, so its column is left alone from then on.
"""

import numpy as np

from card_agents.games.spider.search import columns, frontier
from card_agents.games.spider.search.columns import EMPTY, POOL, is_turning, valued, with_card
from card_agents.games.spider.search.stairs import IMPOSSIBLE, STEPS
from card_agents.games.spider.value_net.features import (
    FINISHED,
    RANKS,
    landing_feature,
    list_setting,
    room_feature,
    take_census,
)
from card_agents.games.spider.value_net.network import DEAL, FLOORS, ONE, UNITS, Net
from card_envs.core.state import State
from card_envs.jit import compiled, inlined
from card_envs.spider.rules import COLUMNS, FULL_RUN, RUNS_TO_WIN, may_deal

ROOT, NONE = 0, -1
WIN, LOSS = 200 * ONE, -400 * ONE
STEP_COST = ONE // 500  # keeps games within the step limit

NODE = np.dtype(
    [
        ("key", np.uint64),  # the same for any order of the columns
        ("columns", np.uint16, (COLUMNS,)),
        ("parent", np.int32),
        ("value", np.int32),  # less the cost of its steps
        ("steps", np.int16),
        ("source", np.uint8),
        ("target", np.uint8),
        ("count", np.uint8),
        ("runs", np.uint8),
        ("empty", np.uint8),
        ("turned", np.uint8),
        # For the order of the search.
        ("peak", np.int32),
        ("doubt", np.int32),
        ("touched", np.uint16),
        ("expanded", np.bool_),
    ],
    align=True,
)
TREE = np.dtype(
    [
        ("setting", np.int32, (UNITS,)),  # the hidden layer's part that all positions share
        ("units", np.int32, (UNITS,)),  # that, with the columns of the node in focus
        ("outputs", np.int32, (UNITS,)),
        ("bias", np.int64),
        ("focus", np.int64),
        ("head", np.int64),
        ("empty_cost", np.int64),
        ("deals_left", np.int64),
        ("deal_on_empty", np.bool_),
        ("cards", np.int64),  # on the table, with the finished runs
        ("best", np.int64),  # the best node that is a goal
        ("best_value", np.int64),
        ("tidiest", np.int64),  # the best node that turns no card
        ("first_node", np.int64),  # the first that was valued by this head
        ("size", np.int64),
        ("takers", np.uint16, (RANKS,)),  # for each rank, a bit for each column that it ends
        ("landings", np.uint16, (2**RANKS,)),  # `landing_feature`, or 0 until it is needed
        ("nodes", NODE, (frontier.CAPACITY,)),
        ("pool", POOL),
        ("frontier", frontier.FRONTIER),
    ],
    align=True,
)
Tree = State
Node = State
# An array of one tree. Python takes a millisecond to pass so large a record by itself.
Grove = np.ndarray


@compiled
def plant(tree: Tree, net: Net, state: State) -> None:
    """Start anew, with the table of `state` as the root."""
    pool, root = tree.pool, tree.nodes[ROOT]
    take_census(pool.census, state)
    list_setting(pool.census, state)
    columns.sum_listed(pool, net, tree.setting)
    columns.clear(pool)
    for ranks in range(len(tree.landings)):
        tree.landings[ranks] = 0
    tree.deals_left, tree.deal_on_empty = state.deals_left, state.deal_on_empty
    tree.size, tree.cards, tree.focus = 1, state.runs * FULL_RUN, NONE
    root.parent, root.runs = NONE, state.runs
    root.key = root.steps = root.empty = root.turned = 0
    for place in range(COLUMNS):
        root.columns[place] = columns.column_of(pool, state, place)
        root.key += pool.columns[root.columns[place]].key
        root.empty += state.lengths[place] == 0
        tree.cards += state.lengths[place]


@inlined
def aim(tree: Tree, net: Net, head: int, empty_cost: int) -> None:
    """Value positions by one of the network's heads from now on."""
    tree.head, tree.empty_cost, tree.first_node = head, empty_cost, tree.size
    tree.bias = net.biases[head, tree.deals_left]
    for unit in range(UNITS):
        tree.outputs[unit] = net.outputs[head, tree.deals_left, unit]


@inlined
def is_goal(tree: Tree, node: Node) -> bool:
    if tree.head == DEAL:
        return may_deal(tree.deal_on_empty, node.empty, tree.cards - node.runs * FULL_RUN)
    return node.turned > 0 or node.runs == RUNS_TO_WIN


@inlined
def last_ranks(tree: Tree, node: Node) -> int:
    ranks = 0
    for place in range(COLUMNS):
        ranks |= tree.pool.columns[node.columns[place]].rank_bit
    return ranks


@inlined
def landing_of(tree: Tree, node: Node) -> int:
    ranks = last_ranks(tree, node)
    if tree.landings[ranks] == 0:
        tree.landings[ranks] = landing_feature(tree.pool.census, ranks)
    return tree.landings[ranks]


@compiled
def _focus(tree: Tree, net: Net, number: int) -> None:
    tree.focus = number
    for unit in range(UNITS):
        tree.units[unit] = tree.setting[unit]
    for column in tree.nodes[number].columns:
        units = valued(tree.pool, net, column).units
        for unit in range(UNITS):
            tree.units[unit] += units[unit]


@compiled
def value_of(tree: Tree, net: Net, node: Node, near: int) -> int:
    """`near` is a node that differs from this one at most in the two columns of its move."""
    if node.runs == RUNS_TO_WIN:
        return WIN
    if tree.focus != near:
        _focus(tree, net, near)
    pool, before = tree.pool, tree.nodes[near].columns
    lost, lost_too = pool.columns[before[node.source]], pool.columns[before[node.target]]
    gained = valued(pool, net, node.columns[node.source])
    gained_too = valued(pool, net, node.columns[node.target])
    room = net.features[room_feature(node.empty, node.turned)]
    landing, finished = net.features[landing_of(tree, node)], net.features[FINISHED + node.runs]
    total = np.int32(0)
    for unit in range(UNITS):
        level = tree.units[unit] + room[unit] + landing[unit] + finished[unit]
        level += gained.units[unit] + gained_too.units[unit]
        level -= lost.units[unit] + lost_too.units[unit]
        total = np.int32(total + max(np.int32(level), FLOORS[unit]) * tree.outputs[unit])
    return total + tree.bias - node.steps * STEP_COST - node.empty * tree.empty_cost


@inlined
def grow(tree: Tree, number: int, source: int, target: int, count: int) -> bool:
    """Write a node's child after the last node, unless the move fails or leads nowhere new."""
    pool, parent = tree.pool, tree.nodes[number]
    giver, old_target = pool.columns[parent.columns[source]], parent.columns[target]
    steps = STEPS[giver.runs[count], parent.empty - (old_target == EMPTY)]
    if steps == IMPOSSIBLE:
        return False
    new_source, new_target = giver.without[count], old_target
    for place in range(count, 0, -1):
        new_target = with_card(pool, new_target, giver.heads[place])
    finished = pool.columns[new_target].tail == FULL_RUN
    if finished:
        new_target = pool.columns[new_target].without[FULL_RUN]
    turned = is_turning(new_source) + is_turning(new_target)
    key = parent.key + pool.columns[new_source].key + pool.columns[new_target].key
    key -= giver.key + pool.columns[old_target].key
    if (turned and tree.head == DEAL) or not frontier.is_new(tree.frontier, key):
        return False
    node = tree.nodes[tree.size]
    for place in range(COLUMNS):
        node.columns[place] = parent.columns[place]
    node.columns[source], node.columns[target] = new_source, new_target
    node.parent, node.source, node.target, node.count = number, source, target, count
    node.key, node.steps = key, parent.steps + steps
    node.runs, node.turned = parent.runs + finished, parent.turned + turned
    emptied = (new_source == EMPTY) + (new_target == EMPTY)
    node.empty = parent.empty + emptied - (old_target == EMPTY)
    return True
