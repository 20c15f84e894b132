"""A best-first search of the tree. A move takes any part of a stair that the empty columns allow.

Most moves gain nothing by themselves, and their combinations are countless. So after a move that
beats no earlier value on its path, the search goes on with the columns that such moves touched,
and comes back for the other moves much later.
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
from .promise import first_promise, promise_of, put_aside
from .tree import LOSS, NONE, ROOT, WIN, Node, Tree, aim, grow, is_goal, value_of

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
def _admit(tree: Tree, number: int) -> None:
    node = tree.nodes[number]
    if node.value > tree.best_value and is_goal(tree, node):
        tree.best, tree.best_value = number, node.value
    if node.value > tree.nodes[tree.tidiest].value and node.turned == 0:
        tree.tidiest = number
    node.expanded = False
    frontier.push(tree.frontier, number, node.promise)


@compiled
def _take_in(tree: Tree, net: Net, number: int) -> None:
    node, pool = tree.nodes[tree.size], tree.pool
    news = 2 - pool.columns[node.columns[node.source]].valued
    news -= pool.columns[node.columns[node.target]].valued
    node.value = value_of(tree, net, node, number)
    node.promise = promise_of(tree, node, news)
    _admit(tree, tree.size)
    tree.size += 1


@inlined
def _splits_run(giver: Column, count: int) -> bool:
    return (count < giver.stair) & (giver.runs[min(count + 1, FULL_RUN)] == giver.runs[count])


@inlined
def _is_useful(tree: Tree, giver: Column, taker: Column, count: int) -> bool:
    """A run is split only to make a longer one."""
    longer = taker.tail > giver.tails_left[count]
    return (not _splits_run(giver, count)) | longer & continues_run(giver.heads[count], taker.card)


@inlined
def _targets_in_turn(node: Node, source: int) -> int:
    touched = int64(node.touched)
    is_free = (touched == 0) | (touched >> source & 1)
    return (touched | is_free * _ALL_COLUMNS) ^ node.expanded * _ALL_COLUMNS


@inlined
def _list_move(tree: Tree, listed: int, source: int, target: int, count: int) -> None:
    tree.moves[listed] = packed(source, target, count)


@inlined
def _list_moves_onto_cards(tree: Tree, node: Node, first: int, listed: int) -> int:
    """From half of the columns. With few branches, since the processor cannot foresee them."""
    pool, pairs = tree.pool, 0
    for source in range(first, first + _HALF):
        giver = pool.columns[node.columns[source]]
        foot = rank_of(giver.card)
        targets = int64(tree.takers[foot] ^ tree.takers[min(foot + giver.stair, RANKS - 1)])
        pairs |= (targets & _targets_in_turn(node, source)) << COLUMNS * (source - first)
    while pairs:
        pair = np.uint32(trailing_zeros(pairs))
        pairs &= pairs - 1
        source, target = first + int64(pair // COLUMNS), int64(pair % COLUMNS)
        giver, taker = pool.columns[node.columns[source]], pool.columns[node.columns[target]]
        count = count_onto(giver.card, taker.card, pool.census.same_suit)
        _list_move(tree, listed, source, target, count)
        listed += (count > 0) & _is_useful(tree, giver, taker, count)
    return listed


@inlined
def _list_moves_to_empty(tree: Tree, node: Node, empty: int, listed: int) -> int:
    """A run is split only to fill a column for the deal."""
    for source in range(COLUMNS):
        giver, targets = tree.pool.columns[node.columns[source]], _targets_in_turn(node, source)
        counts = (2 << int64(giver.stair)) - 2 if tree.empty_cost else int64(giver.whole_runs)
        counts &= ~(int64(giver.without[giver.stair] == EMPTY) << giver.stair)
        while counts * (targets & empty):
            _list_move(
                tree, listed, source, trailing_zeros(targets & empty), trailing_zeros(counts)
            )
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
        if grow(tree, number, source, target, count):
            _take_in(tree, net, number)
    if node.touched and not node.expanded:
        node.expanded = True
        frontier.push(tree.frontier, number, put_aside(node))


@inlined
def _has_room(tree: Tree) -> bool:
    nodes_fit = tree.size + _MOST_CHILDREN < frontier.CAPACITY
    return nodes_fit and tree.pool.size + _MOST_CHILDREN * FULL_RUN < columns.CAPACITY


@compiled
def set_out(tree: Tree, net: Net, start: int, head: int, empty_cost: int, most: int) -> None:
    """Begin a search of at `most` so many positions that follow from the node `start`."""
    aim(tree, net, head, empty_cost)
    node = tree.nodes[start]
    frontier.reset(tree.frontier, min(most + _MOST_CHILDREN, frontier.CAPACITY))
    frontier.is_new(tree.frontier, node.key)
    node.value = value_of(tree, net, node, start)
    node.promise = first_promise(tree, node)
    tree.best, tree.best_value, tree.tidiest = NONE, LOSS, start
    _admit(tree, start)


@compiled
def explore(tree: Tree, net: Net, nodes: int) -> None:
    """Go on until that search has valued about `nodes` positions. Sets `best` and `tidiest`."""
    end = tree.first_node + nodes
    while tree.frontier.size and tree.size < end and tree.best_value < WIN and _has_room(tree):
        _expand(tree, net, frontier.pop(tree.frontier))


@compiled
def retrace(tree: Tree, net: Net, moves: np.ndarray) -> None:
    """Start the search with these moves from the root, as far as they can be made."""
    number = int64(ROOT)
    for move in moves:
        source, target, count = _unpacked(move)
        places = tree.nodes[number].columns
        giver, taker = tree.pool.columns[places[source]], tree.pool.columns[places[target]]
        fits = taker.rank_bit and count == count_onto(
            giver.card, taker.card, tree.pool.census.same_suit
        )
        if count > giver.stair or not (fits or places[target] == EMPTY):
            return
        if not grow(tree, number, source, target, count):
            return
        _take_in(tree, net, number)
        number = tree.size - 1
