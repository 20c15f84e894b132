"""The player who plans the way to the next unknown card, and then plans again."""

import os
from typing import Any, cast

import numpy as np

from card_agents.agent import Agent, Searcher
from card_agents.games.spider.judge.network import KIND as JUDGE_KIND
from card_agents.games.spider.judge.network import judge_of, judge_weights
from card_agents.games.spider.seeing import check_same_rules, table_seen
from card_agents.games.spider.value_net.network import (
    FINISH,
    KIND,
    ONE,
    TURN,
    SharedNet,
    value_weights,
)
from card_agents.players.policy import SearchGuide, Weights
from card_envs.core.checks import check_whole
from card_envs.core.game import Game
from card_envs.core.state import copy_state
from card_envs.jit import compiled, int64
from card_envs.spider import Spider, rules
from card_envs.spider.observation import observe
from card_envs.spider.rules import SpiderState

from .lookahead import best_rival, chance_with
from .planning import PLAN, STAKES, Plan, chance_of, choose_goal, doubt_of, grove_for, new_plan
from .route import play_out
from .shortlist import shortlist
from .tree import NONE, SORTS

# By suits. Games of one suit are seldom in doubt, so few of their plans use so many.
_DEFAULT_NODES = {1: 1_500_000, 2: 300_000, 4: 200_000}
# By suits, in log odds: how much more often the default search wins than the judge expects.
_BETTER_ODDS = {1: 0.6, 2: 0.4, 4: 0.55}
_MOST_NODES = 10**8
_FIRST_LOOK = 2_000  # nodes, which tell how much more a plan deserves
_LOOKAHEAD_FROM = 8_000  # nodes; with fewer, all go to one search
_OWN_SHARE = 0.15  # of the nodes, for the search that finds the rivals
_NODES_A_JUDGMENT = 60
_EARLY_DEAL_EFFORT = 500, 500
_TO_DEAL_EARLY = 0.01  # the least gain in the chance of a win
_SHARE_OF_A_TURN = 0.3  # one unknown card is less work to guess than a deal's ten
_HIGHEST_STAKE = 2  # after the last deal, the search of each guess is larger too
_QUICK_NODES = 500
_NO_ACTION = -1


@compiled
def _follow(
    plans: np.ndarray, states: np.ndarray, seen: np.ndarray, mask: np.ndarray, room: np.ndarray
) -> int:
    """The plan's next action, if the table is the expected one. In a lost game, any action."""
    plan, state = plans[0], states[0]
    for place in range(len(room)):
        room[place] = 0
    observe(state, 0, room)
    for place in range(len(room)):
        if room[place] != seen[place]:
            return _NO_ACTION
    if plan.node == NONE:
        action = int64(mask.argmax())
    elif plan.made < plan.length:
        action = plan.actions[plan.made]
    else:
        return _NO_ACTION
    if not (mask[action] and rules.is_legal(state, action)):
        return _NO_ACTION
    plan.made += 1
    rules.apply(state, action)
    return action


class Networks(SharedNet):
    def __init__(self, value: Weights, judge: Weights | None) -> None:
        super().__init__(value)
        self._judge_weights, self.judge = judge, judge_of(judge)

    def __reduce__(self) -> tuple[Any, ...]:
        return Networks, (self.weights, self._judge_weights)


class SearchAgent(Searcher):
    """`nodes` is about the most positions that it values for a plan. A game needs about 45.

    `network` and `judge` are the folders of runs of the methods `value` and `judge`.
    """

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        nodes: int | None = None,
        network: str | os.PathLike[str] | None = None,
        judge: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(game, seed)
        nodes = _DEFAULT_NODES[cast(Spider, game).suits] if nodes is None else nodes
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        # A judge corrects the shipped value network, so another comes without one unless asked.
        judges = None if network and not judge else judge_weights(cast(Spider, game), judge)
        self.networks = Networks(value_weights(cast(Spider, game), network), judges)
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        # Arrays of one record each, which are quicker than records to pass to compiled code.
        self._plan, self._expected = np.zeros(1, PLAN), np.zeros(1, rules.STATE)
        self._room = np.zeros(self.game.layout.size, np.float32)

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_same_rules(self, game)

    def win_chance(self, observation: Any, action_mask: Any) -> float | None:
        game, plan = cast(Spider, self.game), self._plan[0]
        if game.build == "same_suit":  # the network has never seen that game
            return None
        if plan.node == NONE or plan.head == FINISH:
            return chance_with(plan, self._expected[0])
        return chance_of(plan.value + int(_BETTER_ODDS[game.suits] * ONE))

    def choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        action = _follow(self._plan, self._expected, observation, mask, self._room)
        if action == _NO_ACTION:
            table = table_seen(self.game, observation, mask)
            if not np.array_equal(table.lengths, self._expected[0].lengths):
                self._plan["waiting"] = 0  # its plan was not followed
            self._expected[0] = table
            self._plan[0] = self._make_plan(self._expected[0])
            action = _follow(self._plan, self._expected, observation, mask, self._room)
        return int(mask.argmax()) if action == _NO_ACTION else action

    def _make_plan(self, state: SpiderState) -> Plan:
        grove, net, judge = (
            grove_for(cast(Spider, self.game)),
            self.networks.net,
            self.networks.judge,
        )
        looks_ahead = self.nodes >= _LOOKAHEAD_FROM
        own_nodes = int(self.nodes * _OWN_SHARE) if looks_ahead else self.nodes
        effort, plan = (min(self.nodes, _FIRST_LOOK), own_nodes), new_plan()
        early_deal = self._early_deal(state) if looks_ahead else None
        choose_goal(grove, net, state, plan, effort, self._plan[0], True)
        listed = shortlist(grove, judge, plan, min(1 + own_nodes // _NODES_A_JUDGMENT, SORTS))
        chance = chance_of(plan.value)
        if early_deal and listed and chance_of(early_deal.value) > chance + _TO_DEAL_EARLY:
            return early_deal
        nodes = self.nodes * doubt_of(plan.value) * min(STAKES[state.deals_left], _HIGHEST_STAKE)
        nodes *= _SHARE_OF_A_TURN if plan.head == TURN else 1
        if looks_ahead and listed > 1 and nodes >= _LOOKAHEAD_FROM / 2:
            return best_rival(grove, net, judge, state, plan.head, listed, int(nodes))
        play_out(grove, copy_state(state), plan)
        return plan

    def _early_deal(self, state: SpiderState) -> Plan | None:
        """The best plan that deals although a card may yet be turned."""
        if not (state.deals_left and state.face_down.any()):
            return None
        grove, plan = grove_for(cast(Spider, self.game)), new_plan()
        choose_goal(grove, self.networks.net, state, plan, _EARLY_DEAL_EFFORT, plan, False)
        if not shortlist(grove, self.networks.judge, plan, 2):
            return None
        play_out(grove, copy_state(state), plan)
        return plan


class QuickSearch(SearchGuide):
    kind = KIND

    def new_search(self) -> Agent:
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.networks = Networks(self.weights, None)
        return search


class JudgedSearch(SearchGuide):
    kind = JUDGE_KIND

    def new_search(self) -> Agent:
        search = SearchAgent(self.game, nodes=_QUICK_NODES)
        search.networks = Networks(search.networks.weights, self.weights)
        return search
