"""The search's advice on one table: its own move, and the reward that each move can expect.

The networks predict only wins. A lost game is credited with the runs that the face-up cards make
certain, or with what the lost games among a few playouts earn, if that is more.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from card_agents.games.spider.value_net.network import FINISH_HEAD, LOGIT
from card_envs.core.state import copy_state
from card_envs.spider import Spider, rules
from card_envs.spider.rules import PROGRESS_REWARD, RUN_REWARD, RUNS_TO_WIN, SpiderState

from .planning import Plan, new_plan, thread_tree, win_probability
from .route import extract_actions
from .steady import Proposal, key_of, steady_action
from .tree import NONE, WIN

# By suits, the log odds that a chance of winning adds to the judge's value. Each was fitted to
# 1,000 or more games of the default search, and must be fitted again if the networks change.
_CALIBRATION = {1: 0.6, 2: 0.4, 4: 0.55}
_PLAYOUTS, _PLAYOUT_NODES = 12, 500
_MOST_PLANS = 200  # of a playout, which needs about 45

Planner = Callable[[SpiderState, int], Plan]
"""A new plan for a table with so many nodes. It reads no hidden card."""


def calibrated_chance(game: Spider, plan: Plan) -> float:
    return win_probability(plan.value + int(_CALIBRATION[game.suits] * LOGIT))


def _actions(plan: Plan) -> list[int]:
    return [] if plan.node == NONE else plan.actions[: plan.length].tolist()


def _earned(table: SpiderState) -> float:
    """Since the deal."""
    progress = rules.progress_of(table) if table.shaped else 0
    return int(table.runs) * RUN_REWARD + progress * PROGRESS_REWARD


class _Outlook(NamedTuple):
    chance: float | None
    """Of a win. None where no card can be turned or dealt, which the networks have not learned."""
    certain_runs: int
    """That the face-up cards can finish."""
    proposal: Proposal
    """For the win, or for those runs if they are worth more."""
    worth: float
    """Of the proposal, in runs."""


class TableAdvice:
    """`nodes` are for choosing the move, and `quick_nodes` for each table that is valued."""

    def __init__(self, game: Spider, planner: Planner, nodes: int, quick_nodes: int) -> None:
        self._game, self._planner = game, planner
        self._nodes, self._quick_nodes = nodes, quick_nodes

    def action(self, table: SpiderState) -> int | None:
        return steady_action(table, self._proposal)

    def values(
        self, worlds: Sequence[SpiderState], actions: Sequence[int], own: int | None
    ) -> np.ndarray:
        """The full search chose `own`, and knows better than the quick ones that value the tables.
        So no other action is valued above it."""
        ends = map(self._play_out, worlds[:_PLAYOUTS])
        if_lost = float(np.mean([_earned(end) for end in ends if end.runs < RUNS_TO_WIN] or 0))
        certain_now = _earned(worlds[0]) + self._outlook(worlds[0]).certain_runs * RUN_REWARD
        known: dict[bytes, tuple[float, float]] = {}
        found = np.zeros((len(worlds), len(actions), 2))
        for world, row in zip(worlds, found, strict=True):
            for place, action in enumerate(actions):
                rules.apply(after := copy_state(world), action)
                if (key := key_of(after)) not in known:
                    known[key] = self._totals(after, if_lost, certain_now)
                row[place] = known[key]
        expected, certain = found[:, :, 0].mean(axis=0), found[:, :, 1].min(axis=0)
        if own is not None:
            place = actions.index(own)
            expected[place] = max(expected[place], certain.max())
            expected = np.minimum(expected, expected[place])
        return expected - _earned(worlds[0])

    def _totals(
        self, table: SpiderState, if_lost: float, certain_before: float
    ) -> tuple[float, float]:
        """What the whole game can be expected to earn, and what it is certain to."""
        if table.over:
            return _earned(table), _earned(table)
        chance, runs, *_ = self._outlook(table)
        certain = _earned(table) + runs * RUN_REWARD
        if chance is None:
            return max(_earned(self._play_out(table)), certain), certain
        if_lost = max(certain, if_lost - max(certain_before - certain, 0))
        return chance * self._game.reward_range[1] + (1 - chance) * if_lost, certain

    def _outlook(self, table: SpiderState) -> _Outlook:
        plan, trees = self._planner(table, self._quick_nodes), thread_tree(self._game)
        is_learned = plan.node != NONE and plan.head != FINISH_HEAD
        chance = calibrated_chance(self._game, plan) if is_learned else None
        nodes = trees["nodes"][0, : trees["size"][0]]
        most = np.flatnonzero(nodes["runs"] == nodes["runs"].max())
        runs = int(nodes["runs"][most[0]] - table.runs)
        if (to_win := (chance or 0) * (RUNS_TO_WIN - int(table.runs))) >= runs:
            return _Outlook(chance, runs, Proposal(_actions(plan), int(plan.value)), to_win)
        way = new_plan()
        way.head, way.node = FINISH_HEAD, most[nodes["steps"][most].argmin()]
        extract_actions(trees, copy_state(table), way)
        return _Outlook(chance, runs, Proposal(_actions(way), WIN - 1), runs)

    def _proposal(self, table: SpiderState) -> Proposal:
        """The full search's plan, unless a quick one finds something that is worth more."""
        best, plan = self._outlook(table), self._planner(table, self._nodes)
        if plan.value < WIN and best.chance is None:
            best = max([best, *self._after_each_move(table)], key=lambda each: each.worth)
            if best.worth:
                return best.proposal
        if plan.value < WIN and best.worth == best.certain_runs > 0:
            return best.proposal
        return Proposal(_actions(plan), int(plan.value))

    def _after_each_move(self, table: SpiderState) -> Iterator[_Outlook]:
        """The search leaves out most moves that split a run, and one may be the last way on."""
        for move in self._game.legal_moves(table):
            (action,) = self._game.actions_for(table, move)
            rules.apply(after := copy_state(table), action)
            has_turned = (after.face_down != table.face_down).any()
            if not (action == rules.DEAL or has_turned or after.over):
                outlook = self._outlook(after)
                actions, value = outlook.proposal
                yield outlook._replace(proposal=Proposal([action, *actions], value))

    def _play_out(self, world: SpiderState) -> SpiderState:
        world = copy_state(world)
        for _ in range(_MOST_PLANS):
            if world.over or not (actions := _actions(self._planner(world, _PLAYOUT_NODES))):
                break
            for action in actions:
                rules.apply(world, action)
        return world
