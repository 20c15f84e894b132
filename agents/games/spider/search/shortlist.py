"""The best few goals of a search, in the order in which the judge ranks them."""

from card_agents.games.spider.judge.network import Judge, judged_value
from card_agents.games.spider.judge.survey import Sight
from card_agents.games.spider.value_net.features import KINDS
from card_agents.games.spider.value_net.network import FINISH, ONE
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS

from .columns import is_turning, shows_a_card
from .planning import Plan
from .tree import NONE, OF_A_KIND, ROOT, SORTS, WIN, Grove, Node, Tree, is_goal, last_ranks

# A goal that is worse than the best by more is not worth a look.
_MARGIN, _LAST_MARGIN = ONE * 3 // 4, ONE * 2


@compiled
def kind_of(tree: Tree, node: Node) -> int:
    """A hash of what the first new card would meet. Goals of one kind differ little."""
    while tree.nodes[max(node.parent, ROOT)].turned:
        node = tree.nodes[node.parent]
    kind = last_ranks(tree, node) * COLUMNS + node.empty
    for place in range(COLUMNS):
        kind += is_turning(node.columns[place]) * (place + 1) * 1_000_003
    return kind % (SORTS // OF_A_KIND)


@compiled
def show(tree: Tree, head: int, node: Node, sight: Sight) -> None:
    sight.value, sight.runs = node.value, node.runs
    sight.head, sight.deals_left = head, tree.deals_left
    for card in range(KINDS):
        sight.unseen[card] = tree.pool.census.unseen[card]
    cards = 0
    for place in range(COLUMNS):
        column, first = int64(node.columns[place]), cards
        while shows_a_card(column):
            sight.cards[cards] = tree.pool.columns[column].card
            column, cards = int64(tree.pool.columns[column].without[1]), cards + 1
        sight.face_down[place], sight.face_up[place] = column, cards - first


@inlined
def _find_best_of_sorts(tree: Tree, plan: Plan) -> None:
    for sort in range(SORTS):
        tree.best_of_sorts[sort] = NONE
    least = plan.value - (_MARGIN if tree.deals_left else _LAST_MARGIN)
    for number in range(plan.first_node, tree.size):
        node = tree.nodes[number]
        if node.value >= least and is_goal(tree, node):
            sort = kind_of(tree, node) * OF_A_KIND + number % OF_A_KIND
            best = tree.best_of_sorts[sort]
            if best == NONE or node.value > tree.nodes[best].value:
                tree.best_of_sorts[sort] = number


@compiled
def _insert(tree: Tree, length: int, most: int, number: int, value: int) -> int:
    """Into the list's first entries, which are in order. Gives their new number."""
    listed, place = tree.listed, length
    while place > 0 and listed[place - 1].value < value:
        listed[place] = listed[place - 1]
        place -= 1
    listed[place].node, listed[place].value = number, value
    return min(length + 1, most)


@compiled
def shortlist(grove: Grove, judge: Judge, plan: Plan, most: int) -> int:
    """After the search that chose `plan`. Fills `listed`, gives its length, and amends the plan."""
    tree, length = grove[0], 0
    if plan.node == NONE or plan.head == FINISH or plan.value >= WIN:
        return 0
    _find_best_of_sorts(tree, plan)
    length = _insert(tree, 0, most, plan.node, plan.value)
    for number in tree.best_of_sorts:
        if number != NONE and number != plan.node:
            length = _insert(tree, length, most, number, tree.nodes[number].value)
    for place in range(length if judge.is_present else 0):
        number = tree.listed[place].node
        show(tree, plan.head, tree.nodes[number], tree.bench.sight)
        _insert(tree, place, most, number, judged_value(judge, tree.bench))
    plan.node, plan.value = tree.listed[0].node, tree.listed[0].value
    return length
