"""`check_game`: plays a game at random in the checked build, and holds it to the contract."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from card_envs.core.cards import deck_text
from card_envs.core.chance import Stream, branch
from card_envs.core.game import Game
from card_envs.core.state import State, copy_state, whole_deck
from card_envs.core.structs import new_struct, struct_type
from card_envs.engine.binding import step_for
from card_envs.jit.dispatch import Checked, as_compiled
from card_envs.registry import find, setup_for

_MOST_GAMES, _MOST_STEPS = 200, 2000
_LONGEST_GAME = 10_000  # in steps, for an id without a step limit
_STUDIED_FIRST = 50  # positions get the slow checks too, and then an ever thinner sample
_MOVES_READ = 6  # of each position's legal moves
_RESAMPLINGS = 2


def check(env_id: str, options: dict[str, Any]) -> None:
    referee = _Referee(env_id, setup_for(env_id, options).game)
    for seed in range(_MOST_GAMES):
        referee.play_game(seed)
        if referee.steps > _MOST_STEPS:
            break
    if referee.could_move_cards and not referee.moved_cards:
        referee.fail("resample", "never moves a hidden card")


class _Referee:
    def __init__(self, env_id: str, game: Game) -> None:
        self.env_id, self.game, self.step_limit = env_id, game, find(env_id).step_limit
        step, house = step_for(type(game)), game.house_player
        names = ("start", "apply", "resample", "fill_mask", "forfeit", "observe")
        functions = {name: getattr(step.game, name) for name in names}
        functions["is_legal"] = step.default_fill_mask
        if house:
            functions |= {"choose_seen": house.choose_seen, "choose": house.choose}
        self.functions: dict[str, Callable[..., Any]] = {
            name: Checked(each.py_func, targetoptions=each.targetoptions)
            for name, function in functions.items()
            if function and (each := as_compiled(function))
        }
        self.could_move_cards = self.moved_cards = False
        self.steps = 0
        self.rng = np.random.default_rng(0)
        # `used` plays the same games as `state`, but keeps what the last one left, as a table does.
        self.state, self.used = game.blank_state(), game.blank_state()
        self.actions: list[int] = []

    def fail(self, name: str, fault: str) -> NoReturn:
        raise AssertionError(
            f"{self.env_id} breaks the contract: `{name}` {fault}\n"
            f"with the deck {deck_text(whole_deck(self.state))}, "
            f"after {len(self.actions)} actions, ending in {self.actions[-20:]}"
        )

    def call(self, name: str, *arguments: Any) -> Any:
        try:
            return (self.functions.get(name) or getattr(self.game, name))(*arguments)
        except Exception as error:
            self.fail(name, f"raises {type(error).__name__}: {error}")

    def play_game(self, seed: int) -> None:
        self.state, self.actions = self.game.blank_state(), []
        for state in (self.state, self.used):
            state.deck[:], state.shuffler.position = self.game.cards, branch(seed, 0)
            state.drawn, state.seat, state.over, state.won[:], state.rewards[:] = 0, 0, False, 0, 0
            self.call("start", state)
        last_change = "start"
        move: list[int] = []
        while True:
            self._check_state(last_change)
            if self.state.over or len(self.actions) == self._most_steps():
                break
            mask = self._checked_mask(last_change)
            self.steps += 1
            if self.rng.random() * self.steps < _STUDIED_FIRST:
                self._check_text(mask, move)
                self._check_hidden_cards()
                self._check_house_player(mask)
                self._check_forfeit()
            self.actions.append(int(self.rng.choice(np.flatnonzero(mask))))
            for state in (self.state, self.used):
                self.call("apply", state, self.actions[-1])
            last_change, move = "apply", [*move, self.actions[-1]]
            move = move if self.call("move_text", move) is None else []
        if not self.state.over and self.step_limit is None:
            self.fail("apply", "never ends this game; end it, or register max_episode_steps")

    def _most_steps(self) -> int:
        return min(_LONGEST_GAME, (self.step_limit or _LONGEST_GAME) * self.game.seats)

    def _observe(self, state: State, seat: int) -> np.ndarray:
        observation = np.zeros(self.game.layout.size, np.float32)
        self.call("observe", state, seat, observation)
        return observation

    def _mask(self, state: State, name: str = "is_legal") -> np.ndarray:
        mask = np.zeros(self.game.actions, np.int8)
        self.call(name, state, mask)
        return mask

    def _check_state(self, last_change: str) -> None:
        state, (low, high) = self.state, self.game.reward_range
        if not 0 <= state.seat < self.game.seats:
            self.fail(last_change, f"gives the turn to seat {state.seat}")
        if not np.isfinite(state.rewards).all():
            self.fail(last_change, f"pays {state.rewards}")
        if state.over and not low <= state.rewards.min() <= state.rewards.max() <= high:
            self.fail("reward_range", f"leaves out some of the rewards {state.rewards}")
        for seat in range(self.game.seats):
            observation = self._observe(state, seat)
            for name, field in self.game.layout.fields.items():
                if not 0 <= observation[field].min() <= observation[field].max() <= 1:
                    self.fail(
                        "observe", f"leaves the space of 0 to 1: {name} is {observation[field]}"
                    )
            same = (observation == self._observe(self.used, seat)).all()
            if not same or _course(state) != _course(self.used):
                self.fail("start", "leaves a field as the last game left it")

    def _checked_mask(self, last_change: str) -> np.ndarray:
        mask = self._mask(self.state)
        if len(differing := np.flatnonzero(self._mask(self.state, "fill_mask") != mask)):
            self.fail("fill_mask", f"disagrees with `is_legal` on action {differing[0]}")
        if not mask.any():
            self.fail(last_change, "leaves a game with no end and nothing that `is_legal` allows")
        if not (self.game.has_illegal_actions or mask.all()):
            self.fail("is_legal", "forbids an action, though has_illegal_actions is False")
        return mask

    def _check_text(self, mask: np.ndarray, begun: list[int]) -> None:
        moves = self.call("legal_moves", self.state)
        if len(moves) < mask.sum():
            name = "move_text" if type(self.game).legal_moves is Game.legal_moves else "legal_moves"
            self.fail(name, f"gives {len(moves)} moves for {mask.sum()} legal actions")
        for index in self.rng.permutation(len(moves))[:_MOVES_READ]:
            move, trial = moves[index], copy_state(self.state)
            actions = self.call("actions_for", self.state, move)
            for action in actions:
                if trial.over or action not in np.flatnonzero(self._mask(trial)):
                    self.fail("actions_for", f"gives the illegal action {action} for {move!r}")
                self.call("apply", trial, action)
            if (text := self.call("move_text", [*begun, *actions])) != move:
                self.fail("move_text", f"gives {text!r} for what `actions_for` makes of {move!r}")

    def _shown(self, state: State, seat: int) -> dict[str, Any]:
        """All that the seat is shown, by the function that shows it."""
        return {
            "observe": self._observe(state, seat).tolist(),
            "is_legal": self._mask(state).tolist(),
            "text": [self.call("text", state, seat, language) for language in ("en", "zh")],
            "picture": self.call("picture", state, seat, False),
        }

    def _check_hidden_cards(self) -> None:
        seat = int(self.state.seat)
        hidden, shown = self.call("hidden_cards", self.state, seat), self._shown(self.state, seat)
        for twin in (self._resampled() for _ in range(_RESAMPLINGS)):
            now_hidden = self.call("hidden_cards", twin, seat)
            if sorted(now_hidden or ()) != sorted(hidden or ()):
                self.fail("resample", "moves a card that the seat sees")
            if _course(twin) != _course(self.state):
                self.fail("resample", "changes the turn or the rewards")
            for name, each in self._shown(twin, seat).items():
                if each != shown[name]:
                    self._blame_for_change(name, seat, hidden is not None)
            self.could_move_cards |= len(set(hidden or ())) > 1
            self.moved_cards |= now_hidden != hidden

    def _blame_for_change(self, name: str, seat: int, knows_hidden_cards: bool) -> NoReturn:
        if not knows_hidden_cards:
            self.fail(
                name,
                "changes after `resample`: either it shows a hidden card, or that moves a seen "
                "one. A game with `hidden_cards` is told which",
            )
        first, *others = (self._shown(self._resampled(), seat)[name] for _ in range(50))
        if all(each == first for each in others):
            self.fail("resample", f"changes what `{name}` shows, wherever it puts the hidden cards")
        self.fail(name, "changes with the hidden cards")

    def _resampled(self) -> State:
        twin, stream = copy_state(self.state), new_struct(struct_type(Stream))
        stream.position = self.rng.integers(2**63)
        self.call("resample", twin, stream)
        return twin

    def _check_house_player(self, mask: np.ndarray) -> None:
        if "choose_seen" not in self.functions:
            return
        action = self.call(
            "choose_seen", self._observe(self.state, int(self.state.seat)), mask.copy()
        )
        if action not in np.flatnonzero(mask):
            self.fail("choose_seen", f"gives the illegal action {action}")
        if "choose" in self.functions and self.call("choose", self.state) != action:
            self.fail("choose", "disagrees with `choose_seen`")

    def _check_forfeit(self) -> None:
        trial, seat = copy_state(self.state), self.state.seat
        self.call("forfeit", trial)
        if not trial.over or trial.won[seat]:
            self.fail("forfeit", "does not end the game as a loss of the seat to act")


def _course(state: State) -> list[Any]:
    return [state.seat, state.over, *state.rewards]
