"""The player who plans the way to the next unknown card, and then plans again."""

from typing import cast

import numpy as np

from card_envs.checks import check_whole
from card_envs.compiling import compiled
from card_envs.game import Game
from card_envs.spider import Spider, rules
from card_envs.spider.observation import observe
from card_envs.state import State, copy_state

from ..agent import Agent
from .lookahead import GUESSES, best_rival
from .planning import Plan, choose_goal, new_plan, play_out, tree_for
from .seeing import check_same_rules, table_seen
from .tree import NONE
from .value import FINISH, tuned_net

DEFAULT_NODES = 10_000
_MOST_NODES = 10**7
_LOOKAHEAD_FROM = 50_000  # nodes; with fewer, all go to one search
_RIVALS = 5
_NO_ACTION = -1


@compiled
def _follow(plan: Plan, state: State, seen: np.ndarray, mask: np.ndarray, room: np.ndarray) -> int:
    """The plan's next action, if the table is the expected `state`. A lost game's is any."""
    for place in range(len(room)):
        room[place] = 0
    observe(state, 0, room)
    for place in range(len(room)):
        if room[place] != seen[place]:
            return _NO_ACTION
    if plan.node == NONE:
        action = np.int64(mask.argmax())
    elif plan.made < plan.length:
        action = np.int64(plan.actions[plan.made])
    else:
        return _NO_ACTION
    if not (mask[action] and rules.is_legal(state, action)):
        return _NO_ACTION
    plan.made += 1
    rules.apply(state, action)
    return action


class SearchAgent(Agent):
    """`nodes` is how many positions it may value for each plan, of which a game needs about 45."""

    remembers = True
    batched = False
    slow = True

    def __init__(self, game: Game, seed: int | None = None, nodes: int = DEFAULT_NODES) -> None:
        super().__init__(game, seed)
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        # Kept as arrays, since a copy of a bare record cannot be passed to compiled code.
        self._plan, self._expected = new_plan().base, self.game.blank_state().base
        self._room = np.zeros(self.game.layout.size, np.float32)

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_same_rules(self, game)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self._choose_one, observations, masks), np.int64, len(masks))

    def _choose_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        action = _follow(self._plan[0], self._expected[0], observation, mask, self._room)
        if action == _NO_ACTION:
            self._expected[0] = table_seen(self.game, observation)
            self._plan[0] = self._make_plan(self._expected[0])
            action = _follow(self._plan[0], self._expected[0], observation, mask, self._room)
        return int(mask.argmax()) if action == _NO_ACTION else action

    def _make_plan(self, state: State) -> Plan:
        game = cast(Spider, self.game)
        tree, net, plan = tree_for(game), tuned_net(game), new_plan()
        looks_ahead = self.nodes >= _LOOKAHEAD_FROM
        first_nodes = self.nodes // 6 if looks_ahead else self.nodes
        choose_goal(tree, net, state, plan, first_nodes)
        if looks_ahead and plan.node != NONE and plan.head != FINISH:
            nodes = (self.nodes - first_nodes) // (_RIVALS * GUESSES)
            return best_rival(tree, net, state, plan, _RIVALS, nodes)
        play_out(tree, copy_state(state), plan)
        return plan
