"""The positions that can be reached with the cards in sight, and their values.

A card that turns up is unknown, so its column is left alone from then on.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.judge.network import Bench
from card_agents.games.spider.value_net.features import (
    FINISHED,
    RANKS,
    landing_feature,
    list_setting,
    room_feature,
    take_census,
)
from card_agents.games.spider.value_net.network import DEAL, FLOORS, ONE, UNITS, Net, sum_listed
from card_envs.core.records import (
    Array,
    Bits,
    Flag,
    Int16,
    Int32,
    Int64,
    Record,
    UInt8,
    UInt16,
    record_type,
)
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS, FULL_RUN, RUNS_TO_WIN, SpiderState, may_deal

from . import columns, frontier
from .columns import EMPTY, Pool, is_turning, valued, with_cards
from .frontier import Frontier
from .stairs import IMPOSSIBLE, STEPS

ROOT, NONE = 0, -1
WIN, LOSS = 200 * ONE, -400 * ONE
FAMILIES = 1024
OF_A_KIND = 4  # the most goals of one kind that the judge sees
SORTS = 251 * OF_A_KIND
STEP_COST = ONE // 500  # keeps games within the step limit


class Node(Record):
    key: Bits  # the same for any order of the columns
    columns: Annotated[Array, np.uint16, COLUMNS]
    parent: Int32
    value: Int32  # less the cost of its steps
    steps: Int16
    source: UInt8
    target: UInt8
    count: UInt8
    runs: UInt8
    empty: UInt8
    turned: UInt8
    # For the order of the search.
    promise: Int32
    peak: Int32
    doubt: Int32
    touched: UInt16
    family: UInt16
    expanded: Flag


class Listed(Record):
    node: Int32
    value: Int32


class Tree(Record):
    setting: Annotated[Array, np.int32, UNITS]  # the hidden layer's part that all positions share
    units: Annotated[Array, np.int32, UNITS]  # that, with the columns of the node in focus
    outputs: Annotated[Array, np.int32, UNITS]
    bias: Int64
    focus: Int64
    head: Int64
    empty_cost: Int64
    deals_left: Int64
    deal_on_empty: Flag
    cards: Int64  # on the table, with the finished runs
    best: Int64  # the best node that is a goal
    best_value: Int64
    tidiest: Int64  # the best node that turns no card
    first_node: Int64  # the first that was valued by this head
    size: Int64
    takers: Annotated[Array, np.uint16, RANKS]  # a bit for each column that ends up to this rank
    moves: Annotated[Array, np.uint16, COLUMNS * (COLUMNS + FULL_RUN)]
    family_values: Annotated[Array, np.int32, FAMILIES]  # the best of each
    landings: Annotated[Array, np.uint16, 2**RANKS]  # `landing_feature`, or 0 until it is needed
    best_of_sorts: Annotated[Array, np.int32, SORTS]
    listed: Annotated[Array, Listed, SORTS + 2]
    bench: Bench
    nodes: Annotated[Array, Node, frontier.CAPACITY]
    pool: Pool
    frontier: Frontier


TREE = record_type(Tree)
# An array of one tree. Python takes a millisecond to pass so large a record by itself.
Grove = np.ndarray


@compiled
def plant(tree: Tree, net: Net, state: SpiderState) -> None:
    """Start anew, with the table of `state` as the root."""
    pool, root = tree.pool, tree.nodes[ROOT]
    take_census(pool.census, state)
    list_setting(pool.census, state)
    sum_listed(pool.census, net.features, tree.setting)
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
    return int64(total) + tree.bias - node.steps * STEP_COST - node.empty * tree.empty_cost


@inlined
def grow(tree: Tree, number: int, source: int, target: int, count: int) -> bool:
    """Write a node's child after the last node, unless the move fails or leads nowhere new."""
    pool, parent = tree.pool, tree.nodes[number]
    giver, old_target = pool.columns[parent.columns[source]], parent.columns[target]
    steps = STEPS[giver.runs[count], parent.empty - (old_target == EMPTY)]
    if steps == IMPOSSIBLE:
        return False
    new_source = giver.without[count]
    new_target = with_cards(pool, old_target, parent.columns[source], count)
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
