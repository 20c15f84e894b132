"""The move of a planner that forgets its plan after every move, made so that it cannot circle.

A search from a plan's second position may prefer the way back. So we look ahead at what the planner
would do, up to a move that cannot be taken back. Each circle on that walk is contracted to a group,
as in Edmonds's algorithm for arborescences, and the walk leaves a group by the best plan in it.

A group and its exit do not depend on where the walk began. The answer is the shortest way to the
exit of the first group, so each move either comes nearer to that exit or leaves the group for good.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from card_envs.core.state import copy_state
from card_envs.spider import rules
from card_envs.spider.rules import SpiderState

_MOST_POSITIONS = 1000  # a plan is made for each


class Proposal(NamedTuple):
    actions: Sequence[int]
    value: int


class _Exit(NamedTuple):
    source: bytes
    action: int
    target: bytes | None
    """None after a move that cannot be taken back."""


def key_of(table: SpiderState) -> bytes:
    """What the player sees."""
    columns = zip(table.columns, table.face_down.tolist(), table.lengths.tolist(), strict=True)
    shown = b"\xff".join(cards[first:end].tobytes() for cards, first, end in columns)
    return bytes([table.deals_left, *table.runs_of_suit, *table.face_down]) + shown


def _is_final(table: SpiderState, action: int, after: SpiderState) -> bool:
    """Whether it cannot be taken back, and so is part of no circle."""
    if action == rules.DEAL or after.runs > table.runs or after.over:
        return True
    source, target, count = rules.move_of(action)
    has_turned = after.face_down[source] < table.face_down[source]
    return has_turned or not rules.can_move(after, target, source, count)


class _Walk:
    def __init__(self, propose: Callable[[SpiderState], Proposal]) -> None:
        self._propose = propose
        self._tables: dict[bytes, SpiderState] = {}
        self._plans: dict[bytes, Proposal] = {}
        self._ways_to: dict[bytes, dict[bytes, int]] = defaultdict(dict)

    def first_action(self, table: SpiderState) -> int | None:
        start = key = key_of(table)
        self._tables[start] = table
        groups: list[set[bytes]] = []
        while len(self._plans) < _MOST_POSITIONS:
            if key not in self._plans:
                self._plans[key] = self._propose(self._tables[key])
                groups.append({key})
            while key not in groups[-1]:
                groups[-2:] = [groups[-2] | groups[-1]]
            way_out = self._way_out(groups[-1])
            if len(groups) == 1:
                first_exit = way_out
            if way_out is None or way_out.target is None:
                break
            key = way_out.target
        return first_exit and self._toward(first_exit, start, groups[0])

    def _way_out(self, group: set[bytes]) -> _Exit | None:
        for key in sorted(group, key=lambda each: (self._plans[each].value, each), reverse=True):
            for action in self._plans[key].actions:
                rules.apply(after := copy_state(self._tables[key]), action)
                if _is_final(self._tables[key], action, after):
                    return _Exit(key, action, None)
                self._tables[target := key_of(after)] = after
                self._ways_to[target][key] = action
                if target not in group:
                    return _Exit(key, action, target)
                key = target
        return None

    def _toward(self, way_out: _Exit, start: bytes, group: set[bytes]) -> int:
        """By breadth-first search from the exit."""
        actions, queue = {way_out.source: way_out.action}, deque([way_out.source])
        while start not in actions:
            for key, action in self._ways_to[queue.popleft()].items():
                if key in group and key not in actions:
                    actions[key] = action
                    queue.append(key)
        return actions[start]


def steady_action(table: SpiderState, propose: Callable[[SpiderState], Proposal]) -> int | None:
    """`propose` must depend on what the table shows alone. None if its plans lead nowhere."""
    return _Walk(propose).first_action(table)
