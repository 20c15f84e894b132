"""How soon the search goes on from a position. It looks for more than the position's own value.

A family is the positions that differ only by moves that can be taken back. The weights are in log
odds, and were fitted so that searches of few nodes come nearest to those of many.
"""

import numpy as np

from card_agents.games.spider.value_net.network import ONE
from card_envs.jit import inlined, int64
from card_envs.spider.rules import COLUMNS

from .columns import EMPTY
from .tree import FAMILIES, LOSS, WIN, Node, Tree

_EMPTY_COLUMN, _FIRST_TURN = int(0.14 * ONE), int(0.28 * ONE)
_PATIENCE = 0.7  # the share of a fall from the path's peak that is overlooked
_DOUBT = int(0.03 * ONE)  # for each move since that peak
_DOUBT_FOR_GOOD = int(0.07 * ONE)  # more, for the move of a whole stair
_ASIDE = int(1.1 * ONE)  # for the moves in untouched columns
_NEW_COLUMN = int(0.12 * ONE)
_OPENS_A_MOVE = int(0.26 * ONE)
_FIRST_OF_FAMILY, _BEST_OF_FAMILY = int(0.33 * ONE), int(0.57 * ONE)


@inlined
def _hope(node: Node) -> int:
    return node.value + node.empty * _EMPTY_COLUMN + (node.turned > 0) * _FIRST_TURN


@inlined
def first_promise(tree: Tree, node: Node) -> int:
    for family in range(FAMILIES):
        tree.family_values[family] = LOSS
    node.peak = _hope(node)
    node.doubt = node.touched = node.family = 0
    return node.peak


@inlined
def _moves_opened(tree: Tree, node: Node) -> int:
    """Whether the uncovered stair can take a whole stair, and whether it can leave."""
    ranks = heads = 0
    for place in range(COLUMNS):
        column = tree.pool.columns[node.columns[place]]
        rank_bit = int64(column.rank_bit) * (place != node.target)
        ranks, heads = ranks | rank_bit, heads | rank_bit << column.stair
    left = tree.pool.columns[node.columns[node.source]]
    return int64(left.rank_bit & heads != 0) + int64(left.rank_bit << left.stair & ranks != 0)


@inlined
def _standing_in_family(tree: Tree, node: Node) -> int:
    family = (node.family + 317 * node.empty + 91 * node.runs) & FAMILIES - 1
    best = tree.family_values[family]
    tree.family_values[family] = max(best, node.value)
    if node.value > best:
        return _FIRST_OF_FAMILY if best == LOSS else _BEST_OF_FAMILY
    return (int64(node.value) - best) >> 1


@inlined
def promise_of(tree: Tree, node: Node, new_columns: int) -> int:
    """For a node that has just been valued."""
    parent, pool, hope = tree.nodes[node.parent], tree.pool, _hope(node)
    giver = pool.columns[parent.columns[node.source]]
    is_whole, below = node.count == giver.stair, giver.without[node.count]
    mark = int64(pool.columns[below].key >> np.uint64(48)) * (is_whole & (below != EMPTY))
    node.family = (parent.family + mark) & FAMILIES - 1
    is_below = hope <= parent.peak
    node.peak = max(parent.peak, hope)
    node.doubt = is_below * min(parent.doubt + _DOUBT + is_whole * _DOUBT_FOR_GOOD, WIN // 4)
    touched = int64(parent.touched) * (not parent.expanded) | 1 << node.source | 1 << node.target
    node.touched = is_below * touched
    promise = hope + int((node.peak - hope) * _PATIENCE) - node.doubt
    promise += new_columns * _NEW_COLUMN + _moves_opened(tree, node) * _OPENS_A_MOVE
    return max(promise + _standing_in_family(tree, node), LOSS)


@inlined
def put_aside(node: Node) -> int:
    """The promise of the moves that the node has left for later."""
    node.doubt += _ASIDE
    return node.promise - _ASIDE
