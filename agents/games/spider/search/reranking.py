"""Reranking: the judge values the best few goals of a search again.

So that those goals differ, they are sorted into buckets, a few for each signature, and only the
best goal of each bucket is considered.
"""

from card_agents.games.spider.judge.counts import Goal
from card_agents.games.spider.judge.network import Judge, judged_value
from card_agents.games.spider.value_net.features import DISTINCT_CARDS
from card_agents.games.spider.value_net.network import FINISH_HEAD, LOGIT
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS

from .columns import is_turning, shows_a_card
from .planning import Plan
from .tree import (
    BUCKETS_EACH,
    NONE,
    ROOT,
    SIGNATURES,
    WIN,
    Node,
    Tree,
    TreeArray,
    is_goal,
    last_ranks,
)

# How far below the best value a goal may be, before the last deal and after it.
_MARGIN, _LAST_MARGIN = LOGIT * 3 // 4, LOGIT * 2


@compiled
def signature_of(tree: Tree, node: Node) -> int:
    """Hashes what the first new card would meet: last ranks, empty columns, and its column."""
    while tree.nodes[max(node.parent, ROOT)].turned:
        node = tree.nodes[node.parent]
    signature = last_ranks(tree, node) * COLUMNS + node.empty
    for place in range(COLUMNS):
        signature += is_turning(node.columns[place]) * (place + 1) * 1_000_003
    return signature % SIGNATURES


@compiled
def write_goal(tree: Tree, head: int, node: Node, goal: Goal) -> None:
    goal.value, goal.runs = node.value, node.runs
    goal.head, goal.deals_left = head, tree.deals_left
    for card in range(DISTINCT_CARDS):
        goal.unseen[card] = tree.pool.encoder.unseen[card]
    cards = 0
    for place in range(COLUMNS):
        column, first = int64(node.columns[place]), cards
        while shows_a_card(column):
            goal.cards[cards] = tree.pool.columns[column].card
            column, cards = int64(tree.pool.columns[column].without[1]), cards + 1
        goal.face_down[place], goal.face_up[place] = column, cards - first


@inlined
def _fill_buckets(tree: Tree, plan: Plan) -> None:
    for bucket in range(len(tree.best_in_bucket)):
        tree.best_in_bucket[bucket] = NONE
    least = plan.value - (_MARGIN if tree.deals_left else _LAST_MARGIN)
    for number in range(plan.first_node, tree.size):
        node = tree.nodes[number]
        if node.value >= least and is_goal(tree, node):
            bucket = signature_of(tree, node) * BUCKETS_EACH + number % BUCKETS_EACH
            best = tree.best_in_bucket[bucket]
            if best == NONE or node.value > tree.nodes[best].value:
                tree.best_in_bucket[bucket] = number


@compiled
def _insert(tree: Tree, length: int, most: int, number: int, value: int) -> int:
    """One step of insertion sort into `tree.ranked[:length]`. Returns the new length."""
    ranked, place = tree.ranked, length
    while place > 0 and ranked[place - 1].value < value:
        ranked[place] = ranked[place - 1]
        place -= 1
    ranked[place].node, ranked[place].value = number, value
    return min(length + 1, most)


@compiled
def rerank(trees: TreeArray, judge: Judge, plan: Plan, most: int) -> int:
    """Put up to `most` goals in `tree.ranked`, and the best in `plan`. Returns their number."""
    tree = trees[0]
    if plan.node == NONE or plan.head == FINISH_HEAD or plan.value >= WIN:
        return 0
    _fill_buckets(tree, plan)
    length = _insert(tree, 0, most, plan.node, plan.value)
    for number in tree.best_in_bucket:
        if number != NONE and number != plan.node:
            length = _insert(tree, length, most, number, tree.nodes[number].value)
    for place in range(length if judge.is_present else 0):
        number = tree.ranked[place].node
        write_goal(tree, plan.head, tree.nodes[number], tree.judge_scratch.goal)
        _insert(tree, place, most, number, judged_value(judge, tree.judge_scratch))
    plan.node, plan.value = tree.ranked[0].node, tree.ranked[0].value
    return length
