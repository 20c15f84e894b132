"""The simulations of information-set Monte Carlo tree search (Cowling and others, 2012).

A node is an information set: the observation of the seat to act, and the actions that it has seen
since the root. So no seat's choice depends on a hidden card or on another's secret move. In a large
game the other seats' hands hardly ever recur. Such a seat therefore goes by a *pooled* node, which
leaves out the observation as single-observer IS-MCTS does, until its own node has enough visits.

The tree is a hash table of edges, in which each seat plays UCT for its side's reward. With the
house player as the rollout policy, the other seats follow that policy throughout.

`binding.py` copies these functions for each game, and `search_tree.py` calls them.
"""

import math
from typing import Annotated, Any

import numpy as np

from card_envs.core.chance import below, branch
from card_envs.core.game import MOST_SEATS
from card_envs.core.state import State
from card_envs.core.structs import Array, Bits, Int64, Struct
from card_envs.engine.determinization import determinize
from card_envs.engine.step import compiled_action, game
from card_envs.engine.table import HOUSE, Table
from card_envs.jit import compiled, inlined, int64

_DEEPEST = 64
_EXPLORATION = 0.7  # UCT's constant, for rewards from -1 to 1
# The visits for each legal action during which a node follows the pooled one, or the house player.
# Exploring sooner makes a much visited line look worse than one that is left to that player.
_PATIENCE = 16
_MIXER, _HALF_A_WORD = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Edge(Struct):
    key: Bits  # 0 for an empty slot
    visits: Int64
    total: Annotated[float, np.float64]


class Search(Struct):
    seed: Bits
    player: Int64  # the rollout policy
    horizon: Int64  # in actions of any seat
    scale: Annotated[float, np.float64]  # the largest size of a reward so far
    depth: Int64
    slots: Annotated[Array, np.int64, _DEEPEST]  # the edges that a simulation has taken
    actors: Annotated[Array, np.int64, _DEEPEST]
    seen: Annotated[Array, np.uint64, MOST_SEATS]  # a hash of the actions that each seat has seen
    mask: Annotated[Array, np.int8, "actions"]


@inlined
def _side_reward(state: State, seat: int) -> float:
    total, members = 0.0, 0
    for each in range(game.SEATS):
        if game.SIDE_OF[each] == game.SIDE_OF[seat]:
            total, members = total + state.rewards[each], members + 1
    return total / members


@compiled
def _apply_seen(search: Search, state: State, action: int) -> None:
    is_secret = game.is_secret(state, action)
    for seat in range(game.SEATS):
        shown = game.ACTIONS if is_secret and seat != state.seat else action
        search.seen[seat] = branch(search.seen[seat], shown * game.SEATS + state.seat)
    game.apply(state, action)


@inlined
def _information_set(search: Search, state: State, observation: Array, words: Array) -> Any:
    """Its hash. `words` are the memory of `observation`, as 64-bit integers."""
    for place in range(len(words)):
        words[place] = 0
    game.observe(state, state.seat, observation)
    key = branch(search.seen[state.seat], state.seat)
    for word in words:
        key = (key ^ word) * _MIXER
        key ^= key >> _HALF_A_WORD
    return key


@inlined
def _slot_of(edges: Array, key: Any) -> int:
    slot = int64(key & np.uint64(len(edges) - 1))
    while edges[slot].key and edges[slot].key != key:
        slot = slot + 1 & len(edges) - 1
    return slot


@inlined
def _visits(search: Search, edges: Array, node: Any) -> int:
    """Of the actions that are legal in this determinization."""
    visits = 0
    for action in range(game.ACTIONS):
        if search.mask[action]:
            visits += edges[_slot_of(edges, branch(node, action))].visits
    return visits


@compiled
def _select(search: Search, edges: Array, table: Table, node: Any, visits: int) -> int:
    """By UCB1, with the untried actions first and in random order."""
    best, best_bound, untried = 0, -math.inf, 0
    width = _EXPLORATION * search.scale * math.sqrt(math.log(max(visits, 1)))
    for action in range(game.ACTIONS):
        if search.mask[action]:
            edge = edges[_slot_of(edges, branch(node, action))]
            if not edge.visits:
                untried += 1
                best = action if below(table.chance, untried) == 0 else best
            elif not untried:
                bound = edge.total / edge.visits + width / math.sqrt(edge.visits)
                if bound > best_bound:
                    best, best_bound = action, bound
    return best


@compiled
def _take_edge(search: Search, edges: Array, node: Any, action: int, seat: int) -> bool:
    """Put it on the simulation's path. Returns whether it is new."""
    slot = search.slots[search.depth] = _slot_of(edges, branch(node, action))
    edges[slot].key, search.actors[search.depth] = branch(node, action), seat
    search.depth += 1
    return edges[slot].visits == 0


@inlined
def _count_legal(state: State, mask: Array) -> int:
    legal = 0
    for action in range(game.ACTIONS):
        mask[action] = 0
    game.fill_mask(state, mask)
    for action in range(game.ACTIONS):
        legal += mask[action]
    return legal


@compiled
def _descend(search: Search, edges: Array, table: Table, searcher: int, views: Any) -> int:
    """Follow the tree up to a new edge, and add one more at most. Returns the actions taken."""
    state, search.depth, has_added = table.state, 0, False
    for played in range(search.horizon):
        if state.over or search.depth + 2 > _DEEPEST:
            return played
        seat = state.seat
        legal = (
            _count_legal(state, search.mask) if search.player != HOUSE or seat == searcher else 0
        )
        if legal < 2:
            _apply_seen(search, state, compiled_action(table, search.player, search.mask))
            continue
        own = node = branch(search.seen[seat], game.SEATS + seat)  # the pooled one
        visits = _visits(search, edges, node) if seat != searcher else 0
        if seat == searcher or visits >= _PATIENCE * legal:
            own = _information_set(search, state, views[0], views[1])
            own_visits = _visits(search, edges, own)
            if seat == searcher or own_visits >= _PATIENCE * legal:
                node, visits = own, own_visits
        if search.player == HOUSE and visits < _PATIENCE * legal:
            action = game.house_action(table, search.mask)
        else:
            action = _select(search, edges, table, node, visits)
        if node != own and not has_added:
            has_added = _take_edge(search, edges, own, action, seat)
        is_new = _take_edge(search, edges, node, action, seat)
        _apply_seen(search, state, action)
        if is_new:
            return played + 1
    return search.horizon


@compiled
def _simulation(search: Search, edges: Array, table: Table, move: Array, views: Any) -> float:
    state, searcher = table.state, table.state.seat
    for seat in range(game.SEATS):
        search.seen[seat] = state.rewards[seat] = 0
    for action in move:
        if action >= 0:
            _apply_seen(search, state, action)
    played = _descend(search, edges, table, searcher, views)
    while not state.over and played < search.horizon:
        game.apply(state, compiled_action(table, search.player, search.mask))
        played += 1
    for depth in range(search.depth):
        edge, reward = edges[search.slots[depth]], _side_reward(state, search.actors[depth])
        edge.visits += 1
        edge.total += reward
        search.scale = max(search.scale, abs(reward))
    return _side_reward(state, searcher)


@compiled
def simulate(
    searches: Array, edges: Array, tables: Array, views: Any, moves: Array, rewards: Array
) -> None:
    """Try each move in a determinization for each row of `rewards`.

    The first of `tables` is the root, and the next two are scratch. A move is padded with -1.
    """
    search = searches[0]
    for world in range(len(rewards)):
        tables[1], search.seed = tables[0], branch(search.seed, 0)
        determinize(tables[1], search.seed)
        for move in range(len(moves)):
            tables[2] = tables[1]
            rewards[world, move] = _simulation(search, edges, tables[2], moves[move], views)
