"""The agent `search`: online replanning by best-first search, with a learned value function.

A plan ends at a goal, which is a position where a card turns or a deal is made. The agent searches
the face-up cards for goals (`planning.py`, `best_first.py`), has the judge rerank the best ones
(`reranking.py`), and with enough nodes compares those on samples of the next unknown cards
(`determinization.py`). It plays until a new card shows (`route.py`), and then plans again.
"""

from typing import Any

import numpy as np

from card_agents.games.spider import run_folders
from card_agents.games.spider.judge.network import judge_of
from card_agents.games.spider.observing import NO_TABLE, fits_mask
from card_agents.games.spider.run_folders import RunFolder, best_judge, judge_weights, value_weights
from card_agents.games.spider.value_net.network import FINISH_HEAD, TURN_HEAD, quantized
from card_agents.players.agent import Agent, Searcher
from card_agents.players.policy import SearchGuide, Weights
from card_envs.core.checks import Misfit, check_whole
from card_envs.core.game import Game
from card_envs.core.state import copy_state
from card_envs.core.structs import Array
from card_envs.jit import compiled, int64
from card_envs.seating.turns import Turn, actions_by_move
from card_envs.spider import Spider, rules
from card_envs.spider.observation import observe, read
from card_envs.spider.rules import SpiderState

from . import planning
from .advice import TableAdvice, calibrated_chance
from .determinization import best_candidate, plan_probability
from .planning import PLAN, Plan, choose_goal, new_plan, thread_tree, win_probability
from .reranking import rerank
from .route import extract_actions
from .steady import key_of
from .tree import BUCKETS, NONE

# By suits. The budget shrinks with the uncertainty, so few plans of one suit use all of theirs.
_DEFAULT_NODES = {1: 1_500_000, 2: 300_000, 4: 200_000}
_MOST_NODES = 10**8
# These divide the budget. Their values are heuristic.
_PROBE_NODES = 2_000  # for the first estimate of the win probability
_NODES_PER_RERANKED = 60  # the judge sees one more goal for so many nodes of the search
_DETERMINIZE_FROM = 8_000  # nodes; with fewer, all go to the search for goals
_SEARCH_SHARE = 0.15  # of the nodes, for that search when determinization follows
_TURN_FACTOR = 0.3  # on the nodes for determinization, if it samples one card and not a deal's ten
_LARGEST_FACTOR = 2  # caps `BUDGET_FACTORS` there, since each sample's search applies them again
_EARLY_DEAL_BUDGET = 500, 500  # for the search that considers a deal while a card could be turned
_EARLY_DEAL_GAIN = 0.01  # the least gain in win probability for which it makes that deal
_QUICK_NODES = 500  # for a run folder that plays as an agent by itself
# Advice tries each move in so many determinizations, and searches on with this part of the budget.
_ADVICE_WORLDS, _ADVICE_DIVISOR = 48, 60
_NO_ACTION = -1


@compiled
def _follow(plans: Array, states: Array, observation: Array, mask: Array, scratch: Array) -> int:
    """The plan's next action, if the table is the expected one. In a lost game, any action."""
    plan, state = plans[0], states[0]
    for place in range(len(scratch)):
        scratch[place] = 0
    observe(state, 0, scratch)
    for place in range(len(scratch)):
        if scratch[place] != observation[place]:
            return _NO_ACTION
    if plan.node == NONE:
        action = int64(mask.argmax())
    elif plan.played < plan.length:
        action = plan.actions[plan.played]
    else:
        return _NO_ACTION
    if not (mask[action] and rules.is_legal(state, action)):
        return _NO_ACTION
    plan.played += 1
    rules.apply(state, action)
    return action


class Networks:
    """The copies of an agent, one for each game, share these."""

    def __init__(self, value: Weights, judge: Weights | None) -> None:
        self.weights, self.net, self.judge = (value, judge), quantized(value), judge_of(judge)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Networks":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Networks, self.weights


class SearchAgent(Searcher):
    """`nodes` is about the most positions that it values for a plan. A game needs about 45.

    `network` and `judge` are the folders of runs of the methods `value` and `judge`.
    """

    game: Spider

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        nodes: int | None = None,
        network: RunFolder = None,
        judge: RunFolder = None,
    ) -> None:
        super().__init__(game, seed)
        nodes = _DEFAULT_NODES[self.game.suits] if nodes is None else nodes
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        # A judge corrects the shipped value network, so another network gets none by default.
        judges = None if network or judge else best_judge(self.game)
        judges = judge_weights(self.game, judge) if judge else judges
        self.networks = Networks(value_weights(self.game, network), judges)
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        # Arrays of one struct each, which are quicker than structs to pass to compiled code.
        self._plan, self._expected = np.zeros(1, PLAN), np.zeros(1, rules.STATE)
        self._scratch = np.zeros(self.game.layout.size, np.float32)
        self._advised: tuple[bytes, int | None] = b"", None

    def check_fit(self, game: Game, seat: int | None) -> None:
        """The observation does not show the options, so it goes by those that it was made for."""
        super().check_fit(game, seat)
        for option in ("suits", "build", "deal_on_empty"):
            if (own := getattr(self.game, option)) != (other := getattr(game, option)):
                raise Misfit(
                    f"this agent was made for {option}={own!r}, not {other!r}; "
                    "make it with the id and the env_options of the env that it plays"
                )

    def win_chance(self, observation: Any, action_mask: Any) -> float | None:
        plan = self._plan[0]
        if self.game.build == "same_suit":  # the network has never seen that game
            return None
        if plan.node == NONE or plan.head == FINISH_HEAD:
            return plan_probability(plan, self._expected[0])
        return calibrated_chance(self.game, plan)

    def advised_move(self, turn: Turn) -> str | None:
        """The search's own move, made to depend on the table alone. None if all is lost."""
        action = self._advised_action(turn.sample(0).snapshot())
        return None if action is None else self.game.move_text([action])

    def move_values(self, turn: Turn) -> np.ndarray | None:
        if self.game.build == "same_suit":
            return None
        worlds = [turn.sample(seed).snapshot() for seed in range(_ADVICE_WORLDS)]
        actions, own = actions_by_move(turn)[:, 0].tolist(), self._advised_action(worlds[0])
        return self._advice().values(worlds, actions, own)

    def _advised_action(self, table: SpiderState) -> int | None:
        if key_of(table) != self._advised[0]:
            self._advised = key_of(table), self._advice().action(table)
        return self._advised[1]

    def _advice(self) -> TableAdvice:
        quick_nodes = min(max(self.nodes // _ADVICE_DIVISOR, _QUICK_NODES), _DETERMINIZE_FROM - 1)
        return TableAdvice(self.game, self._new_plan, self.nodes, quick_nodes)

    def _new_plan(self, state: SpiderState, nodes: int) -> Plan:
        """From what the table shows, and with no earlier plan."""
        seen, table = np.zeros_like(self._scratch), self.game.blank_state()
        observe(state, 0, seen)
        read(seen, table)
        return self._make_plan(table, nodes, new_plan())

    def choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        action = _follow(self._plan, self._expected, observation, mask, self._scratch)
        if action == _NO_ACTION:
            table = self.game.blank_state()
            if not (read(observation, table) and fits_mask(table, mask)):
                raise ValueError(NO_TABLE)
            if not np.array_equal(table.lengths, self._expected[0].lengths):
                self._plan["deferred_count"] = 0  # its plan was not followed
            self._expected[0] = table
            self._plan[0] = self._make_plan(self._expected[0], self.nodes, self._plan[0])
            action = _follow(self._plan, self._expected, observation, mask, self._scratch)
        return int(mask.argmax()) if action == _NO_ACTION else action

    def _make_plan(self, state: SpiderState, all_nodes: int, earlier: Plan) -> Plan:
        trees = thread_tree(self.game)
        net, judge = self.networks.net, self.networks.judge
        determinizes = all_nodes >= _DETERMINIZE_FROM
        search_nodes = int(all_nodes * _SEARCH_SHARE) if determinizes else all_nodes
        budget, plan = (min(all_nodes, _PROBE_NODES), search_nodes), new_plan()
        early_deal = self._early_deal(state) if determinizes else None
        choose_goal(trees, net, state, plan, budget, earlier, True)
        ranked = rerank(trees, judge, plan, min(1 + search_nodes // _NODES_PER_RERANKED, BUCKETS))
        to_beat = win_probability(plan.value) + _EARLY_DEAL_GAIN
        if early_deal and ranked and win_probability(early_deal.value) > to_beat:
            return early_deal
        factor = min(planning.BUDGET_FACTORS[state.deals_left], _LARGEST_FACTOR)
        nodes = all_nodes * planning.uncertainty(plan.value) * factor
        nodes *= _TURN_FACTOR if plan.head == TURN_HEAD else 1
        if determinizes and ranked > 1 and nodes >= _DETERMINIZE_FROM / 2:
            return best_candidate(trees, net, judge, state, plan.head, ranked, int(nodes))
        extract_actions(trees, copy_state(state), plan)
        return plan

    def _early_deal(self, state: SpiderState) -> Plan | None:
        """The best plan that deals although a card may yet be turned."""
        if not (state.deals_left and state.face_down.any()):
            return None
        trees, plan = thread_tree(self.game), new_plan()
        choose_goal(trees, self.networks.net, state, plan, _EARLY_DEAL_BUDGET, plan, False)
        if not rerank(trees, self.networks.judge, plan, 2):
            return None
        extract_actions(trees, copy_state(state), plan)
        return plan


class QuickSearch(SearchGuide):
    kind = run_folders.VALUE_KIND

    def new_search(self) -> Agent:
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.networks = Networks(self.weights, None)
        return search


class JudgedSearch(SearchGuide):
    kind = run_folders.JUDGE_KIND

    def new_search(self) -> Agent:
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.networks = Networks(search.networks.weights[0], self.weights)
        return search
