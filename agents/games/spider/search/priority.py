"""A node's priority in the best-first search: its value, plus bonuses and penalties.

A family is a set of positions that differ only by reversible moves. The bonuses for new columns
and new families reward novelty, so that the search does not spend itself on one family.

The weights are in log odds. They were fitted so that searches of few nodes come as near as they
can to the results of searches of many.
"""

import numpy as np

from card_agents.games.spider.value_net.network import LOGIT
from card_envs.jit import inlined, int64
from card_envs.spider.rules import COLUMNS

from .columns import EMPTY
from .tree import FAMILIES, LOSS, WIN, Node, Tree

_EMPTY_COLUMN = int(0.14 * LOGIT)  # a bonus for each empty column
_ANY_TURN = int(0.28 * LOGIT)  # a bonus for having turned a card
_NEW_COLUMN = int(0.12 * LOGIT)  # a bonus for each column that no earlier node had
_OPENS_A_MOVE = int(0.26 * LOGIT)  # a bonus for each of `_moves_opened`
_FIRST_OF_FAMILY, _BEST_OF_FAMILY = int(0.33 * LOGIT), int(0.57 * LOGIT)  # bonuses for being so
_DROP_FORGIVEN = 0.7  # the share of a drop from the path's peak that is given back
_MOVE_PENALTY = int(0.03 * LOGIT)  # for each move since that peak
_WHOLE_STAIR_PENALTY = int(0.07 * LOGIT)  # in addition, if that move takes a whole stair
_DEFERRED_PENALTY = int(1.1 * LOGIT)  # for the second part of a partial expansion


@inlined
def _optimistic_value(node: Node) -> int:
    return node.value + node.empty * _EMPTY_COLUMN + (node.turned > 0) * _ANY_TURN


@inlined
def root_priority(tree: Tree, node: Node) -> int:
    for family in range(FAMILIES):
        tree.family_values[family] = LOSS
    node.peak = _optimistic_value(node)
    node.penalty = node.touched = node.family = 0
    return node.peak


@inlined
def _moves_opened(tree: Tree, node: Node) -> int:
    """One if the uncovered stair can take a whole stair, plus one if it has a card to go on."""
    ranks = needed = 0
    for place in range(COLUMNS):
        column = tree.pool.columns[node.columns[place]]
        rank_bit = int64(column.rank_bit) * (place != node.target)
        ranks, needed = ranks | rank_bit, needed | rank_bit << column.stair
    left = tree.pool.columns[node.columns[node.source]]
    return int64(left.rank_bit & needed != 0) + int64(left.rank_bit << left.stair & ranks != 0)


@inlined
def _family_bonus(tree: Tree, node: Node) -> int:
    family = (node.family + 317 * node.empty + 91 * node.runs) & FAMILIES - 1
    best = tree.family_values[family]
    tree.family_values[family] = max(best, node.value)
    if node.value > best:
        return _FIRST_OF_FAMILY if best == LOSS else _BEST_OF_FAMILY
    return (int64(node.value) - best) >> 1


@inlined
def priority_of(tree: Tree, node: Node, new_columns: int) -> int:
    """For a node that has just been valued. Also sets the fields that its children build on."""
    parent, pool, optimistic = tree.nodes[node.parent], tree.pool, _optimistic_value(node)
    giver = pool.columns[parent.columns[node.source]]
    is_whole, below = node.count == giver.stair, giver.without[node.count]
    mark = int64(pool.columns[below].key >> np.uint64(48)) * (is_whole & (below != EMPTY))
    node.family = (parent.family + mark) & FAMILIES - 1
    is_below = optimistic <= parent.peak
    node.peak = max(parent.peak, optimistic)
    penalty = parent.penalty + _MOVE_PENALTY + is_whole * _WHOLE_STAIR_PENALTY
    node.penalty = is_below * min(penalty, WIN // 4)
    touched = int64(parent.touched) * (not parent.partly_expanded)
    node.touched = is_below * (touched | 1 << node.source | 1 << node.target)
    priority = optimistic + int((node.peak - optimistic) * _DROP_FORGIVEN) - node.penalty
    priority += new_columns * _NEW_COLUMN + _moves_opened(tree, node) * _OPENS_A_MOVE
    return max(priority + _family_bonus(tree, node), LOSS)


@inlined
def deferred_priority(node: Node) -> int:
    """The priority with which a partly expanded node goes back into the queue."""
    node.penalty += _DEFERRED_PENALTY
    return node.priority - _DEFERRED_PENALTY
