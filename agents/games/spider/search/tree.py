"""The search tree: the positions that the face-up cards allow, and their values.

A card that a move turns is unknown, so no later move in the tree uses its column.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.judge.network import JudgeScratch
from card_agents.games.spider.value_net import features, network
from card_agents.games.spider.value_net.features import RANKS
from card_agents.games.spider.value_net.network import DEAL_HEAD, LOGIT, UNITS, Net
from card_envs.core.structs import Array, Bits, Flag, Int16, Int32, Int64, Struct, UInt8, UInt16
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS, FULL_RUN, RUNS_TO_WIN, SpiderState, may_deal

from . import columns, frontier
from .columns import EMPTY, Pool, is_turning, with_accumulator, with_cards
from .frontier import Frontier
from .supermoves import IMPOSSIBLE, STEPS

ROOT, NONE = 0, -1
WIN, LOSS = 200 * LOGIT, -400 * LOGIT
STEP_COST = LOGIT // 500  # taken off a value for each action, to keep games within the step limit
FAMILIES = 1024  # see `priority.py`
SIGNATURES, BUCKETS_EACH = 251, 4  # see `reranking.py`
BUCKETS = SIGNATURES * BUCKETS_EACH


class Node(Struct):
    key: Bits  # the same for any order of the columns
    columns: Annotated[Array, np.uint16, COLUMNS]
    parent: Int32
    value: Int32  # less the cost of its steps
    steps: Int16  # the game's actions from the root to here
    source: UInt8  # of the move from the parent
    target: UInt8
    count: UInt8
    runs: UInt8  # finished
    empty: UInt8  # columns
    turned: UInt8  # cards since the root
    priority: Int32
    peak: Int32  # the highest optimistic value on the path
    penalty: Int32
    touched: UInt16  # a bit for each column that the moves since that peak have used
    family: UInt16
    partly_expanded: Flag


class Ranked(Struct):
    node: Int32
    value: Int32


class Tree(Struct):
    context: Annotated[Array, np.int32, UNITS]  # the accumulator's part that all positions share
    accumulator: Annotated[Array, np.int32, UNITS]  # that, plus the columns of the node `focus`
    outputs: Annotated[Array, np.int32, UNITS]
    bias: Int64
    focus: Int64
    head: Int64  # of the value network
    empty_cost: Int64
    deals_left: Int64
    deal_on_empty: Flag
    cards: Int64  # on the table, with the finished runs
    best: Int64  # the best node that is a goal
    best_value: Int64
    best_unturned: Int64  # the best node that turns no card
    first_node: Int64  # of the current search; a plan's searches share the tree
    size: Int64
    # By rank, a bit for each column whose last card has that rank or a lower one.
    takers: Annotated[Array, np.uint16, RANKS]
    moves: Annotated[Array, np.uint16, COLUMNS * (COLUMNS + FULL_RUN)]
    family_values: Annotated[Array, np.int32, FAMILIES]  # the best in each family
    landings: Annotated[Array, np.uint16, 2**RANKS]  # caches `landing_feature`; 0 is a miss
    best_in_bucket: Annotated[Array, np.int32, BUCKETS]
    ranked: Annotated[Array, Ranked, BUCKETS + 2]
    judge_scratch: JudgeScratch
    nodes: Annotated[Array, Node, frontier.CAPACITY]
    pool: Pool
    frontier: Frontier


# An array of one tree. Python takes a millisecond to pass so large a struct by itself.
TreeArray = np.ndarray


@compiled
def set_root(tree: Tree, net: Net, state: SpiderState) -> None:
    """Empty the tree, and make the table of `state` its root."""
    pool, root = tree.pool, tree.nodes[ROOT]
    features.count_cards(pool.encoder, state)
    features.encode_context(pool.encoder, state)
    network.accumulate(pool.encoder, net.features, tree.context)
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
def select_head(tree: Tree, net: Net, head: int, empty_cost: int) -> None:
    """Value positions by one of the network's heads from now on."""
    tree.head, tree.empty_cost, tree.first_node = head, empty_cost, tree.size
    tree.bias = net.biases[head, tree.deals_left]
    for unit in range(UNITS):
        tree.outputs[unit] = net.outputs[head, tree.deals_left, unit]


@inlined
def is_goal(tree: Tree, node: Node) -> bool:
    """Whether a plan may end here, with a deal, a turned card or a win."""
    if tree.head == DEAL_HEAD:
        return may_deal(tree.deal_on_empty, node.empty, tree.cards - node.runs * FULL_RUN)
    return node.turned > 0 or node.runs == RUNS_TO_WIN


@inlined
def last_ranks(tree: Tree, node: Node) -> int:
    ranks = 0
    for place in range(COLUMNS):
        ranks |= tree.pool.columns[node.columns[place]].rank_bit
    return ranks


@inlined
def position_features(tree: Tree, node: Node) -> tuple[int, int, int]:
    ranks = last_ranks(tree, node)
    if tree.landings[ranks] == 0:
        tree.landings[ranks] = features.landing_feature(tree.pool.encoder, ranks)
    space = features.space_feature(node.empty, node.turned)
    return space, int64(tree.landings[ranks]), features.FINISHED + node.runs


@compiled
def _focus(tree: Tree, net: Net, number: int) -> None:
    tree.focus = number
    for unit in range(UNITS):
        tree.accumulator[unit] = tree.context[unit]
    for column in tree.nodes[number].columns:
        part = with_accumulator(tree.pool, net, column).accumulator
        for unit in range(UNITS):
            tree.accumulator[unit] += part[unit]


@compiled
def value_of(tree: Tree, net: Net, node: Node, near: int) -> int:
    """An incremental update from the node `near`, which is this one or its parent."""
    if node.runs == RUNS_TO_WIN:
        return WIN
    if tree.focus != near:
        _focus(tree, net, near)
    pool, old, new = tree.pool, tree.nodes[near].columns, node.columns
    removed = pool.columns[old[node.source]].accumulator, pool.columns[old[node.target]].accumulator
    source = with_accumulator(pool, net, new[node.source])
    added = source.accumulator, with_accumulator(pool, net, new[node.target]).accumulator
    active, before = position_features(tree, node), tree.accumulator
    value = network.forward(net.features, tree.outputs, before, removed, added, active, None)
    return value + tree.bias - node.steps * STEP_COST - node.empty * tree.empty_cost


@inlined
def make_child(tree: Tree, number: int, source: int, target: int, count: int) -> bool:
    """Write a child after the last node. False for an impossible move or a transposition."""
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
    if (turned and tree.head == DEAL_HEAD) or not frontier.is_new(tree.frontier, key):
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
