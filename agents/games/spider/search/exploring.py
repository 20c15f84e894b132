"""A best-first search of the tree. A move takes any part of a stair that the empty columns allow.

Most moves gain nothing by themselves, and their combinations are countless. So after a move that
beats no earlier value on its path, the search goes on with the columns that such moves touched,
and comes back for the other moves much later.
"""

import numpy as np

from card_agents.games.spider.value_net.features import RANKS
from card_agents.games.spider.value_net.network import ONE, Net
from card_envs.core.cards import rank_of
from card_envs.jit import compiled, inlined
from card_envs.spider.rules import COLUMNS, FULL_RUN, continues_run, count_onto

from . import columns, frontier
from .columns import EMPTY, Column
from .tree import LOSS, NONE, WIN, Node, Tree, aim, grow, is_goal, value_of

_PATIENCE = 0.7  # the share of a fall from the peak that is overlooked
_MOVE_DOUBT = ONE // 30  # off the priority for each move since the peak
_ASIDE_DOUBT = ONE * 7 // 10  # and for a move in untouched columns

_ALL_COLUMNS = 2**COLUMNS - 1
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(2**RANKS)], np.int8)
_MOST_CHILDREN = COLUMNS * (COLUMNS + FULL_RUN)


@inlined
def _queue(tree: Tree, number: int) -> None:
    node = tree.nodes[number]
    overlooked = int((node.peak - node.value) * _PATIENCE)
    frontier.push(tree.frontier, number, node.value + overlooked - node.doubt)


@inlined
def _admit(tree: Tree, number: int) -> None:
    node = tree.nodes[number]
    if node.value > tree.best_value and is_goal(tree, node):
        tree.best, tree.best_value = number, node.value
    if node.value > tree.nodes[tree.tidiest].value and node.turned == 0:
        tree.tidiest = number
    node.expanded = False
    _queue(tree, number)


@compiled
def _try_move(tree: Tree, net: Net, number: int, source: int, target: int, count: int) -> None:
    if not grow(tree, number, source, target, count):
        return
    parent, node = tree.nodes[number], tree.nodes[tree.size]
    node.value = value_of(tree, net, node, number)
    if node.value > parent.peak:
        node.peak, node.doubt, node.touched = node.value, 0, 0
    else:
        node.peak, node.doubt = parent.peak, min(parent.doubt + _MOVE_DOUBT, WIN)
        node.touched = (0 if parent.expanded else parent.touched) | 1 << source | 1 << target
    _admit(tree, tree.size)
    tree.size += 1


@inlined
def _splits_run(giver: Column, count: int) -> bool:
    return count < giver.stair and giver.runs[count + 1] == giver.runs[count]


@inlined
def _is_useful(tree: Tree, giver: Column, taker: Column, count: int) -> bool:
    """A run is split only to make a longer one."""
    if not _splits_run(giver, count):
        return True
    longer = taker.tail > tree.pool.columns[giver.without[count]].tail
    return longer and continues_run(giver.heads[count], taker.card)


@inlined
def _targets_in_turn(node: Node, source: int) -> int:
    related = _ALL_COLUMNS if node.touched == 0 or node.touched >> source & 1 else node.touched
    return _ALL_COLUMNS ^ related if node.expanded else related


@inlined
def _try_moves_onto_cards(tree: Tree, net: Net, number: int, source: int, ranks: int) -> None:
    node, pool = tree.nodes[number], tree.pool
    giver = pool.columns[node.columns[source]]
    ranks &= giver.wants
    while ranks:
        targets = tree.takers[_LOWEST_BIT[ranks]] & _targets_in_turn(node, source)
        ranks &= ranks - 1
        while targets:
            target = _LOWEST_BIT[targets]
            targets &= targets - 1
            taker = pool.columns[node.columns[target]]
            count = count_onto(giver.card, taker.card, pool.census.same_suit)
            if count and _is_useful(tree, giver, taker, count):
                _try_move(tree, net, number, source, target, count)


@inlined
def _try_moves_to_empty(tree: Tree, net: Net, number: int, source: int, target: int) -> None:
    """A run is split only to fill a column for the deal."""
    giver = tree.pool.columns[tree.nodes[number].columns[source]]
    for count in range(1, giver.stair + 1):
        if giver.without[count] != EMPTY and (tree.empty_cost or not _splits_run(giver, count)):
            _try_move(tree, net, number, source, target, count)


@compiled
def _expand(tree: Tree, net: Net, number: int) -> None:
    node = tree.nodes[number]
    for rank in range(RANKS):
        tree.takers[rank] = 0
    ranks = empty = 0
    for place in range(COLUMNS):
        column = tree.pool.columns[node.columns[place]]
        tree.takers[rank_of(column.card)] |= (column.rank_bit != 0) << place
        ranks |= column.rank_bit
        empty |= (node.columns[place] == EMPTY) << place
    for source in range(COLUMNS):
        _try_moves_onto_cards(tree, net, number, source, ranks)
        targets = empty & _targets_in_turn(node, source)
        if targets:
            _try_moves_to_empty(tree, net, number, source, _LOWEST_BIT[targets])
    if node.touched and not node.expanded:
        node.expanded = True
        node.doubt += _ASIDE_DOUBT
        _queue(tree, number)


@inlined
def _has_room(tree: Tree) -> bool:
    nodes_fit = tree.size + _MOST_CHILDREN < frontier.CAPACITY
    return nodes_fit and tree.pool.size + _MOST_CHILDREN * FULL_RUN < columns.CAPACITY


@compiled
def explore(tree: Tree, net: Net, start: int, head: int, empty_cost: int, nodes: int) -> None:
    """Value about `nodes` positions that follow from the node `start`; set `best` and `tidiest`."""
    aim(tree, net, head, empty_cost)
    node = tree.nodes[start]
    frontier.reset(tree.frontier, min(nodes + _MOST_CHILDREN, frontier.CAPACITY))
    frontier.is_new(tree.frontier, node.key)
    node.value = node.peak = value_of(tree, net, node, start)
    node.doubt = node.touched = 0
    tree.best, tree.best_value, tree.tidiest = NONE, LOSS, start
    _admit(tree, start)
    end = tree.size + nodes
    while tree.frontier.size and tree.size < end and tree.best_value < WIN and _has_room(tree):
        _expand(tree, net, frontier.pop(tree.frontier))
