"""`check_game`: plays a game at random in the checked build, and holds it to the contract."""

import math
from typing import Any

import numpy as np

from card_envs.core.game import Game, side_of
from card_envs.core.log import SECRET
from card_envs.core.options import Setup
from card_envs.core.state import State, copy_state
from card_envs.engine.batch import Batch
from card_envs.registry import find, setup_for

from .referee import Referee
from .repetition import Repetition
from .secrecy import Secrecy

_MOST_GAMES, _MOST_STEPS = 200, 2000
_LONGEST_GAME = 10_000  # in steps, for an id without a step limit
_STUDIED_FIRST = 50  # positions get the slow checks too, and then an ever thinner sample
_MOVES_READ = 6  # of each position's legal moves
_ENDS_SHOWN = 6  # finished games whose text and pictures are made
_ROUNDING = 1e-4


def check(env_id: str, options: dict[str, Any]) -> None:
    trial = _Trial(env_id, setup_for(env_id, options))
    for seed in range(_MOST_GAMES):
        trial.play_game(seed)
        if trial.steps > _MOST_STEPS:
            break
    trial.conclude()


class _Trial(Referee):
    def __init__(self, env_id: str, setup: Setup) -> None:
        super().__init__(env_id, setup.game)
        self.setup, self.step_limit = setup, find(env_id).step_limit
        self.most_steps = min(_LONGEST_GAME, (self.step_limit or _LONGEST_GAME) * self.game.seats)
        self.repetition, self.secrecy = Repetition(self), Secrecy(self)
        self.steps = 0
        self.seats_that_acted: set[int] = set()
        self.has_illegal_actions = False
        self.worst_game = math.inf

    def play_game(self, seed: int) -> None:
        state, last_change = self.repetition.deal(seed), "start"
        move: list[int] = []
        forfeits = np.full(self.game.seats, -math.inf)  # the most that one has earned each seat
        while True:
            is_studied = self.rng.random() * self.steps < _STUDIED_FIRST
            self._check_state(state, last_change)
            self.repetition.check(state, is_studied)
            if state.over or len(self.actions) == self.most_steps:
                break
            mask = self._checked_mask(state, last_change)
            action = int(self.rng.choice(np.flatnonzero(mask)))
            self.steps += 1
            self.seats_that_acted.add(int(state.seat))
            if is_studied:
                self._check_text(state, mask, move)
                self.secrecy.check(state, action)
                self._check_house_player(state, mask)
                self._try_forfeit(state, forfeits)
            if "is_secret" in self.functions:
                self.call("is_secret", state, action)
            self.repetition.apply(state, action)
            last_change, move = "apply", [*move, action]
            move = move if self.call("move_text", move) is None else []
        if not state.over and self.step_limit is None:
            self.fail("apply", "never ends this game; end it, or register max_episode_steps")
        if state.over:
            self.worst_game = min(self.worst_game, float(state.rewards.min()))
            seat = int(np.argmax(forfeits - state.rewards))
            self._check_price("forfeit", forfeits[seat], state.rewards[seat])
        if seed < _ENDS_SHOWN:
            self._show_the_end(state)

    def conclude(self) -> None:
        self.secrecy.conclude()
        seats, own = {*range(self.game.seats)}, self.setup.seat
        # A game may have a dummy, but a learner needs turns, and so does some other seat.
        needed = seats if own is None or len(self.seats_that_acted) < 2 else {own}
        if idle := needed - self.seats_that_acted:
            self.fail("apply", f"never hands the turn to seat {min(idle)}")
        if self.has_illegal_actions and "forfeit" not in self.functions:
            lowest = min(Batch(self.setup, 1).tables["reward_range"][0, 0], -1)
            self._check_price("reward_range", lowest, self.worst_game)

    def _check_price(self, name: str, forfeit: float, honest: float) -> None:
        if forfeit > honest + _ROUNDING:
            self.fail(name, f"lets an illegal action earn {forfeit:g}, and honest play {honest:g}")

    def _check_state(self, state: State, last_change: str) -> None:
        low, high = self.game.reward_range
        if not 0 <= state.seat < self.game.seats:
            self.fail(last_change, f"gives the turn to seat {state.seat}")
        if not np.isfinite(state.rewards).all():
            self.fail(last_change, f"pays {state.rewards}")
        if state.over and not low <= state.rewards.min() <= state.rewards.max() <= high:
            self.fail("reward_range", f"leaves out some of the rewards {state.rewards}")
        for team in self.game.teams if state.over else ():
            if len({bool(state.won[seat]) for seat in team}) > 1:
                self.fail(last_change, f"lets only a part of the team {team} win")
        for seat in range(self.game.seats):
            observation = self.observe(state, seat)
            if 0 <= observation.min() <= observation.max() <= 1:
                continue
            for name, field in self.game.layout.fields.items():
                if not 0 <= observation[field].min() <= observation[field].max() <= 1:
                    self.fail(
                        "observe", f"leaves the space of 0 to 1: {name} is {observation[field]}"
                    )

    def _checked_mask(self, state: State, last_change: str) -> np.ndarray:
        mask = self.mask(state)
        if len(differing := np.flatnonzero(self.mask(state, "fill_mask") != mask)):
            self.fail("fill_mask", f"disagrees with `is_legal` on action {differing[0]}")
        if not mask.any():
            self.fail(last_change, "leaves a game with no end and nothing that `is_legal` allows")
        if not (self.game.has_illegal_actions or mask.all()):
            self.fail("is_legal", "forbids an action, though has_illegal_actions is False")
        self.has_illegal_actions |= not mask.all()
        return mask

    def _check_text(self, state: State, mask: np.ndarray, begun: list[int]) -> None:
        moves = self.call("legal_moves", state)
        if len(moves) < mask.sum():
            name = "move_text" if type(self.game).legal_moves is Game.legal_moves else "legal_moves"
            self.fail(name, f"gives {len(moves)} moves for {mask.sum()} legal actions")
        if self.game.rules.is_secret and SECRET in moves:
            self.fail("move_text", f"gives {SECRET!r}, which stands for another seat's secret move")
        for index in self.rng.permutation(len(moves))[:_MOVES_READ]:
            move, trial = moves[index], copy_state(state)
            actions = self.call("actions_for", state, move)
            for action in actions:
                if trial.over or action not in np.flatnonzero(self.mask(trial)):
                    self.fail("actions_for", f"gives the illegal action {action} for {move!r}")
                self.call("apply", trial, action)
            if (text := self.call("move_text", [*begun, *actions])) != move:
                self.fail("move_text", f"gives {text!r} for what `actions_for` makes of {move!r}")

    def _show_the_end(self, state: State) -> None:
        for seat in range(self.game.seats):
            self.shown(state, seat)
        self.call("text", state, None, "en")
        self.call("picture", state, 0, True)

    def _check_house_player(self, state: State, mask: np.ndarray) -> None:
        if "choose_seen" not in self.functions:
            return
        action = self.call("choose_seen", self.observe(state, int(state.seat)), mask.copy())
        if action not in np.flatnonzero(mask):
            self.fail("choose_seen", f"gives the illegal action {action}")
        if "choose" in self.functions and self.call("choose", state) != action:
            self.fail("choose", "disagrees with `choose_seen`")

    def _try_forfeit(self, state: State, earned: np.ndarray) -> None:
        if "forfeit" not in self.functions:
            return
        trial, side = copy_state(state), [*side_of(self.game, int(state.seat))]
        self.call("forfeit", trial)
        if trial.won[side].any():
            self.fail("forfeit", "does not end the game as a loss of the seat to act")
        earned[side] = np.maximum(earned[side], trial.rewards[side])
