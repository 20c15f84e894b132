"""What a value network makes of a table, and of the table after each move. Nothing is searched."""

import numpy as np

from card_agents.games.spider.search import frontier
from card_agents.games.spider.search.columns import valued
from card_agents.games.spider.search.tree import ROOT, Grove, Tree, grow, landing_of, plant
from card_agents.games.spider.value_net.features import FINISHED, room_feature
from card_agents.games.spider.value_net.network import (
    FEATURE_SCALE,
    FINISH,
    FLOORS,
    ONE,
    TURN,
    UNITS,
    Net,
)
from card_envs.jit import compiled
from card_envs.spider import rules
from card_envs.spider.rules import SpiderState

# The network's values, if a card is turned next and if the next move is a deal; then its units.
OUTLOOK = FINISH + UNITS
_VALUE_UNIT = np.float32(2 / ONE)
_UNIT = np.float32(1 / FEATURE_SCALE)
_TABLE_SCALE = np.float32(0.2)  # a table's own numbers are far larger than a move's changes


@compiled
def _write_outlook(tree: Tree, net: Net, number: int, out: np.ndarray) -> None:
    node, units = tree.nodes[number], tree.units
    room = net.features[room_feature(node.empty, node.turned)]
    landing, finished = net.features[landing_of(tree, node)], net.features[FINISHED + node.runs]
    for unit in range(UNITS):
        units[unit] = tree.setting[unit] + room[unit] + landing[unit] + finished[unit]
    for column in node.columns:
        part = valued(tree.pool, net, column).units
        for unit in range(UNITS):
            units[unit] += part[unit]
    for unit in range(UNITS):
        units[unit] = max(units[unit], FLOORS[unit])
        out[FINISH + unit] = np.float32(units[unit]) * _UNIT
    for head in range(FINISH):
        outputs, total = net.outputs[head, tree.deals_left], net.biases[head, tree.deals_left]
        for unit in range(UNITS):
            total += units[unit] * outputs[unit]
        out[head] = np.float32(total) * _VALUE_UNIT


@compiled
def describe_outlooks(
    grove: Grove,
    net: Net,
    state: SpiderState,
    actions: np.ndarray,
    table: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Fill the ends of `table` and of each action's row. A card that a move turns stays unknown."""
    tree, now = grove[0], table[len(table) - OUTLOOK :]
    plant(tree, net, state)
    tree.head = TURN
    _write_outlook(tree, net, ROOT, now)
    for choice, action in enumerate(actions):
        change = changes[choice, changes.shape[1] - OUTLOOK :]
        source, target, count = rules.move_of(action)
        frontier.reset(tree.frontier, 1)
        is_a_move = action != rules.DEAL and grow(tree, ROOT, source, target, count)
        if is_a_move:
            _write_outlook(tree, net, tree.size, change)
        for place in range(OUTLOOK):
            change[place] = change[place] - now[place] if is_a_move else 0
    for place in range(OUTLOOK):
        now[place] *= _TABLE_SCALE
