"""Best-first search with a transposition table, partial expansion and supermoves.

The value network is its heuristic. Unlike A*, it does not stop at the first goal, but keeps the
best that it meets within a node budget.

Most moves gain nothing by themselves, and they can be combined in very many ways. Partial expansion
(Yoshizumi et al., 2000) puts a node back in the queue with only some of its children made. We do so
if a node's value is no higher than the peak value on its path. Its first children are then the
moves that use a column touched since that peak, and the others are made much later.
"""

import numpy as np

from card_agents.games.spider.value_net.features import RANKS
from card_agents.games.spider.value_net.network import Net
from card_envs.core.cards import rank_of
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import trailing_zeros
from card_envs.spider.rules import COLUMNS, FULL_RUN, continues_run, count_onto

from . import columns, frontier
from .columns import EMPTY, Column
from .priority import deferred_priority, priority_of, root_priority
from .tree import LOSS, NONE, ROOT, WIN, Node, Tree, is_goal, make_child, select_head, value_of

_ALL_COLUMNS = 2**COLUMNS - 1
_HALF = COLUMNS // 2  # the sources whose targets fit one integer
_MOST_CHILDREN = COLUMNS * (COLUMNS + FULL_RUN)


@inlined
def packed(source: int, target: int, count: int) -> int:
    return source | target << 4 | count << 8


@inlined
def _unpacked(move: int) -> tuple[int, int, int]:
    return move & 15, move >> 4 & 15, move >> 8


@inlined
def _enqueue(tree: Tree, number: int) -> None:
    node = tree.nodes[number]
    if node.value > tree.best_value and is_goal(tree, node):
        tree.best, tree.best_value = number, node.value
    if node.value > tree.nodes[tree.best_unturned].value and node.turned == 0:
        tree.best_unturned = number
    node.partly_expanded = False
    frontier.push(tree.frontier, number, node.priority)


@compiled
def _add_child(tree: Tree, net: Net, number: int) -> None:
    node, pool = tree.nodes[tree.size], tree.pool
    new_columns = 2 - pool.columns[node.columns[node.source]].has_accumulator
    new_columns -= pool.columns[node.columns[node.target]].has_accumulator
    node.value = value_of(tree, net, node, number)
    node.priority = priority_of(tree, node, new_columns)
    _enqueue(tree, tree.size)
    tree.size += 1


@inlined
def _splits_run(giver: Column, count: int) -> bool:
    return (count < giver.stair) & (giver.runs[min(count + 1, FULL_RUN)] == giver.runs[count])


@inlined
def _is_useful(tree: Tree, giver: Column, taker: Column, count: int) -> bool:
    """A run is split only to make a longer one."""
    longer = taker.tail > giver.tails_left[count]
    return (not _splits_run(giver, count)) | longer & continues_run(giver.highs[count], taker.card)


@inlined
def _targets_due(node: Node, source: int) -> int:
    """A bit for each target that belongs to this part of the node's expansion."""
    touched = int64(node.touched)
    is_free = (touched == 0) | (touched >> source & 1)
    return (touched | is_free * _ALL_COLUMNS) ^ node.partly_expanded * _ALL_COLUMNS


@inlined
def _list_moves_onto_cards(tree: Tree, node: Node, first: int, listed: int) -> int:
    """For five source columns from `first` on. Bit masks avoid mispredicted branches."""
    pool, pairs = tree.pool, 0
    for source in range(first, first + _HALF):
        giver = pool.columns[node.columns[source]]
        low = rank_of(giver.card)
        targets = int64(tree.takers[low] ^ tree.takers[min(low + giver.stair, RANKS - 1)])
        pairs |= (targets & _targets_due(node, source)) << COLUMNS * (source - first)
    while pairs:
        pair = np.uint32(trailing_zeros(pairs))
        pairs &= pairs - 1
        source, target = first + int64(pair // COLUMNS), int64(pair % COLUMNS)
        giver, taker = pool.columns[node.columns[source]], pool.columns[node.columns[target]]
        count = count_onto(giver.card, taker.card, pool.encoder.same_suit)
        tree.moves[listed] = packed(source, target, count)
        listed += (count > 0) & _is_useful(tree, giver, taker, count)
    return listed


@inlined
def _list_moves_to_empty(tree: Tree, node: Node, empty: int, listed: int) -> int:
    """A run is split only to fill a column for the deal."""
    for source in range(COLUMNS):
        giver, targets = tree.pool.columns[node.columns[source]], _targets_due(node, source)
        counts = (2 << int64(giver.stair)) - 2 if tree.empty_cost else int64(giver.whole_runs)
        counts &= ~(int64(giver.without[giver.stair] == EMPTY) << giver.stair)
        while counts * (targets & empty):
            target = trailing_zeros(targets & empty)
            tree.moves[listed] = packed(source, target, trailing_zeros(counts))
            listed, counts = listed + 1, counts & counts - 1
    return listed


@compiled
def _expand(tree: Tree, net: Net, number: int) -> None:
    node, empty = tree.nodes[number], 0
    for rank in range(RANKS):
        tree.takers[rank] = 0
    for place in range(COLUMNS):
        column = tree.pool.columns[node.columns[place]]
        tree.takers[rank_of(column.card)] |= (column.rank_bit != 0) << place
        empty |= (node.columns[place] == EMPTY) << place
    for rank in range(1, RANKS):
        tree.takers[rank] |= tree.takers[rank - 1]
    listed = _list_moves_onto_cards(tree, node, _HALF, _list_moves_onto_cards(tree, node, 0, 0))
    if empty:
        listed = _list_moves_to_empty(tree, node, empty, listed)
    for place in range(listed):
        source, target, count = _unpacked(tree.moves[place])
        if make_child(tree, number, source, target, count):
            _add_child(tree, net, number)
    if node.touched and not node.partly_expanded:
        node.partly_expanded = True
        frontier.push(tree.frontier, number, deferred_priority(node))


@inlined
def _has_capacity(tree: Tree) -> bool:
    nodes_fit = tree.size + _MOST_CHILDREN < frontier.CAPACITY
    return nodes_fit and tree.pool.size + _MOST_CHILDREN * FULL_RUN < columns.CAPACITY


@compiled
def start_search(tree: Tree, net: Net, start: int, head: int, empty_cost: int, budget: int) -> None:
    """Begin a search from the node `start`, with room for `budget` nodes."""
    select_head(tree, net, head, empty_cost)
    node = tree.nodes[start]
    frontier.reset(tree.frontier, min(budget + _MOST_CHILDREN, frontier.CAPACITY))
    frontier.is_new(tree.frontier, node.key)
    node.value = value_of(tree, net, node, start)
    node.priority = root_priority(tree, node)
    tree.best, tree.best_value, tree.best_unturned = NONE, LOSS, start
    _enqueue(tree, start)


@compiled
def continue_search(tree: Tree, net: Net, nodes: int) -> None:
    """Expand nodes until the search has about `nodes` of them in all, or has found a win."""
    end = tree.first_node + nodes
    while tree.frontier.size and tree.size < end and tree.best_value < WIN and _has_capacity(tree):
        _expand(tree, net, frontier.pop(tree.frontier))


@compiled
def warm_start(tree: Tree, net: Net, moves: np.ndarray) -> None:
    """Add these moves, listed last first, as a path from the root, as far as they are possible."""
    number = int64(ROOT)
    for step in range(len(moves) - 1, -1, -1):
        source, target, count = _unpacked(moves[step])
        places = tree.nodes[number].columns
        giver, taker = tree.pool.columns[places[source]], tree.pool.columns[places[target]]
        fitting = count_onto(giver.card, taker.card, tree.pool.encoder.same_suit)
        fits = taker.rank_bit and count == fitting
        if count > giver.stair or not (fits or places[target] == EMPTY):
            return
        if not make_child(tree, number, source, target, count):
            return
        _add_child(tree, net, number)
        number = tree.size - 1
