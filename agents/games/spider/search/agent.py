"""The player who plans the way to the next unknown card, and then plans again."""

import copy
import os
from typing import Any, cast

import numpy as np

from card_agents.agent import Agent
from card_agents.games.spider.seeing import check_same_rules, table_seen
from card_agents.games.spider.value_net.network import (
    FINISH,
    KIND,
    ONE,
    TURN,
    SharedNet,
    value_weights,
)
from card_agents.players.policy import Learned, Weights
from card_envs.core.checks import check_whole
from card_envs.core.game import Game
from card_envs.core.state import copy_state
from card_envs.jit import compiled, int64
from card_envs.spider import Spider, rules
from card_envs.spider.observation import observe
from card_envs.spider.rules import SpiderState

from .lookahead import best_rival, chance_of, chance_with
from .planning import LARGEST_SEARCH, PLAN, Plan, choose_goal, grove_for, new_plan
from .route import play_out
from .tree import NONE, WIN

# By suits. Games of one suit are seldom in doubt, so few of their plans use so many.
_DEFAULT_NODES = {1: 1_500_000, 2: 100_000, 4: 100_000}
# By suits, in log odds: how much more often the default search wins than the network expects.
_BETTER_ODDS = {1: 1.4, 2: 1.4, 4: 0.3}
_MOST_NODES = 10**8
_FIRST_LOOK = 3_000  # nodes, which tell how much more a plan deserves
_LOOKAHEAD_FROM = 15_000  # nodes; with fewer, all go to one search
_SHARE_OF_A_TURN = 0.4  # one unknown card is less work to guess than a deal's ten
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


def _share_of_effort(plan: Plan) -> float:
    """A better plan adds the more to the chance of a win, the nearer that chance is to a half."""
    if plan.node == NONE or plan.head == FINISH:
        return float(plan.value < WIN)
    chance = chance_of(plan.value)
    return 4 * chance * (1 - chance) * (_SHARE_OF_A_TURN if plan.head == TURN else 1)


class SearchAgent(Agent):
    """`nodes` is about the most positions that it values for a plan. A game needs about 45.

    `network` is the folder of a run of the method `value`.
    """

    remembers = True
    batched = False
    slow = True

    def __init__(
        self,
        game: Game,
        seed: int | None = None,
        nodes: int | None = None,
        network: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(game, seed)
        nodes = _DEFAULT_NODES[cast(Spider, game).suits] if nodes is None else nodes
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        self.network = SharedNet(value_weights(cast(Spider, game), network))
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        # Arrays of one record each, which are quicker than records to pass to compiled code.
        self._plan, self._expected = np.zeros(1, PLAN), np.zeros(1, rules.STATE)
        self._room = np.zeros(self.game.layout.size, np.float32)

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_same_rules(self, game)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self._choose_one, observations, masks), np.int64, len(masks))

    def win_chance(self, observation: Any, action_mask: Any) -> float | None:
        game, plan = cast(Spider, self.game), self._plan[0]
        if game.build == "same_suit":  # the network has never seen that game
            return None
        if plan.node == NONE or plan.head == FINISH:
            return chance_with(plan, self._expected[0])
        return chance_of(plan.value + int(_BETTER_ODDS[game.suits] * ONE))

    def _choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        action = _follow(self._plan, self._expected, observation, mask, self._room)
        if action == _NO_ACTION:
            self._expected[0] = table_seen(self.game, observation, mask)
            self._plan[0] = self._make_plan(self._expected[0])
            action = _follow(self._plan, self._expected, observation, mask, self._room)
        return int(mask.argmax()) if action == _NO_ACTION else action

    def _make_plan(self, state: SpiderState) -> Plan:
        game = cast(Spider, self.game)
        grove, net, plan = grove_for(game), self.network.net, new_plan()
        choose_goal(grove, net, state, plan, min(self.nodes, _FIRST_LOOK))
        nodes = int(self.nodes * _share_of_effort(plan))
        own_nodes = min(nodes // 5, LARGEST_SEARCH) if nodes >= _LOOKAHEAD_FROM else nodes
        if own_nodes > _FIRST_LOOK * 3 // 2:
            choose_goal(grove, net, state, plan, own_nodes)
        if own_nodes < nodes and plan.node != NONE and plan.head != FINISH and plan.value < WIN:
            return best_rival(grove, net, state, plan, nodes - own_nodes)
        play_out(grove, copy_state(state), plan)
        return plan


class QuickSearch(Learned):
    """How the folder of a `value` run plays by itself: as a search of few nodes."""

    kind = KIND
    remembers = True
    batched = False

    def __init__(
        self, game: Game, weights: Weights, seed: int | None = None, deterministic: bool = True
    ) -> None:
        super().__init__(game, weights, seed, deterministic)
        self._search = SearchAgent(game, seed, _QUICK_NODES)
        self._search.network = SharedNet(weights)

    def reset(self, seed: int | None = None) -> None:
        self._search.reset(seed)

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_same_rules(self, game)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._search.choose(observations, masks)

    def __deepcopy__(self, memo: dict[int, Any]) -> "QuickSearch":
        twin = copy.copy(self)
        twin._search = copy.deepcopy(self._search, memo)
        return twin
