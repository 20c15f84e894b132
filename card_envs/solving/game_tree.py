"""A game in extensive form: a tree with a chance node for each card that the rules draw.

The rules deal inside `start` and `apply`. So a step is tried with the cards chosen so far on top of
the deck, and if it draws more than those, the next card is a chance node.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from card_envs.core.chance import Stream, branch
from card_envs.core.decks import Deck
from card_envs.core.game import Game
from card_envs.core.log import entry_of, forget_secrets, is_hidden_from, read_entry
from card_envs.core.state import copy_state
from card_envs.core.structs import new_struct, struct_type
from card_envs.engine.binding import step_for

# A game with other chance than `draw` has its whole deck dealt first, and then the bytes of a seed.
SEED_BYTES, BYTE_VALUES = 8, 256
LONGEST_RECALL = 64  # the decisions whose observations a node keeps whole
_START = -1
_CACHED, _SHALLOW = 2**15, 16  # solvers walk a small game's whole tree again and again
_STREAM = struct_type(Stream)


@dataclass(frozen=True, eq=False)
class Node:
    """It never changes. `state` is that of the last decision, with the game's rewards so far."""

    game: Game
    step_limit: int | None
    memory: bytes
    """The state's. NumPy does not pickle every detail of a nested struct's type."""
    pending: int | None = _START
    """At a chance node, the action that waits for cards."""
    chosen: tuple[int, ...] = ()
    """Those that it has been given so far."""
    log: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    recalled: tuple[bytes, ...] = ()
    """For each seat, a hash of all its observations at earlier decisions."""
    seen: tuple[tuple[bytes, ...], ...] = ()
    """At each of the first decisions, every seat's observation, or none if it has forgotten it."""

    @classmethod
    def root(cls, game: Game, step_limit: int | None) -> Self:
        state = game.blank_state()
        state.deck[:] = game.cards
        steps, recalled = (0,) * game.seats, (b"",) * game.seats
        return cls(game, step_limit, state.tobytes(), steps=steps, recalled=recalled)._tried(
            _START, ()
        )

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def state(self) -> Any:
        return np.frombuffer(bytearray(self.memory), self.game.rules.state_type)[0]

    @cached_property
    def _rules(self) -> Any:
        return step_for(self.game).game

    @property
    def is_chance(self) -> bool:
        return self.pending is not None

    @property
    def has_begun(self) -> bool:
        return self.pending != _START

    @cached_property
    def is_terminal(self) -> bool:
        if self.is_chance:
            return False
        return bool(self.state.over or self.steps[self.state.seat] == self.step_limit)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if not (rest := self._undrawn(self.chosen)):
            return [(value, 1 / BYTE_VALUES) for value in range(BYTE_VALUES)]
        return [(card, count / len(rest)) for card, count in Counter(rest).items()]

    @cached_property
    def legal_actions(self) -> list[int]:
        mask = np.zeros(self.game.actions, np.int8)
        self._rules.fill_mask(self.state, mask)
        return np.flatnonzero(mask).tolist()

    def observation(self, seat: int) -> np.ndarray:
        observation = np.zeros(self.game.layout.size, np.float32)
        if self.has_begun:
            self._rules.observe(self.state, seat, observation)
        return observation

    @cached_property
    def _observations(self) -> tuple[bytes, ...]:
        return tuple(self.observation(seat).tobytes() for seat in range(self.game.seats))

    def written_values(self, seat: int) -> dict[int, str]:
        """The observation as an information state has it: by place, to six digits, without 0."""
        observation = self.observation(seat)
        return {n: f"{observation[n]:.6g}" for n in np.flatnonzero(observation).tolist()}

    def information_state(self, seat: int) -> str:
        """With perfect recall: two nodes share it only if the seat has seen the same all along."""
        if seat not in self._written:
            self._written[seat] = self._information_state(seat)
        return self._written[seat]

    @cached_property
    def _written(self) -> dict[int, str]:
        return {}

    def _information_state(self, seat: int) -> str:
        actions = (
            f"{actor}:{'?' if is_hidden_from(entry, seat) else action}"
            for entry in self.log
            for action, actor in [read_entry(entry)]
        )
        written, parts = self.written_values(seat), []
        for name, field in self.game.layout.fields.items():
            values = [
                (n - field.start, written[n]) for n in written if field.start <= n < field.stop
            ]
            shown = [str(n) if each == "1" else f"{n}*{each}" for n, each in values]
            parts += [f"{name}={','.join(shown)}"] if shown else []
        return (
            f"seat {seat} | {' '.join(parts)} | {' '.join(actions)} | {self.recalled[seat].hex()}"
        )

    def child(self, choice: int) -> Self:
        """After an action, or an outcome of chance."""
        return _cached_child(self, choice) if len(self.log) < _SHALLOW else self._child(choice)

    @property
    def choices(self) -> list[int]:
        return [*dict(self.chance_outcomes())] if self.is_chance else self.legal_actions

    def _child(self, choice: int) -> Self:
        if self.is_terminal or choice not in self.choices:
            raise ValueError(f"{choice} is no legal action or outcome of chance here")
        if self.pending is not None:
            return self._tried(self.pending, (*self.chosen, choice))
        seat, steps = int(self.state.seat), list(self.steps)
        steps[seat] += 1
        entry = entry_of(choice, seat, bool(self._rules.is_secret(self.state, choice)))
        recalled = tuple(
            hashlib.blake2b(earlier + latest, digest_size=8).digest()
            for earlier, latest in zip(self.recalled, self._observations, strict=True)
        )
        log, seen = (*self.log, entry), (*self.seen, self._observations)[:LONGEST_RECALL]
        waiting = replace(self, log=log, steps=tuple(steps), recalled=recalled, seen=seen)
        return waiting._tried(choice, ())

    def _undrawn(self, chosen: tuple[int, ...]) -> list[int]:
        rest = self.state.deck[self.state.drawn :].tolist()
        for card in chosen[: len(rest)]:
            rest.remove(card)
        return sorted(rest)

    def _tried(self, action: int, chosen: tuple[int, ...]) -> Self:
        state, rules = copy_state(self.state), self._rules
        top, size = int(state.drawn), len(state.deck)
        waiting = replace(self, pending=action, chosen=chosen)
        if not rules.USES_CHANCE:
            state.deck[top:], state.stacked = [*chosen, *self._undrawn(chosen)], top + 1
        elif action == _START:
            if len(chosen) < size + SEED_BYTES:
                return waiting
            state.deck[:], state.stacked = chosen[:size], 1
            state.shuffler.position = int.from_bytes(chosen[size:])
        if action == _START:
            rules.start(state)
        else:
            rules.apply(state, action)
        if state.drawn > top + len(chosen) and not rules.USES_CHANCE:
            return waiting
        return replace(self, memory=state.tobytes(), pending=None, chosen=())

    def resampled(self, seed: int) -> Self:
        """A node that the seat to act cannot tell from this one. The others forget the past."""
        state, stream, seat = copy_state(self.state), new_struct(_STREAM), int(self.state.seat)
        stream.position, state.stacked = branch(seed, 0), 0
        state.shuffler.position = branch(seed, 1)
        self._rules.resample(state, stream)
        forget_secrets(log := np.array(self.log, np.int32), seat)

        def own(by_seat: tuple[bytes, ...]) -> tuple[bytes, ...]:
            return tuple(each if n == seat else b"" for n, each in enumerate(by_seat))

        return replace(
            self,
            memory=state.tobytes(),
            log=tuple(log.tolist()),
            recalled=own(self.recalled),
            seen=tuple(map(own, self.seen)),
        )

    def replayed(self, deck: Deck, log: Iterable[int]) -> tuple[Self, list[int]]:
        """From a root, the node after this deal and a log's actions, and each choice made."""
        node, choices = self, []
        outcomes = iter([*deck.cards, *deck.shuffler_position.to_bytes(SEED_BYTES)])
        actions = [read_entry(entry)[0] for entry in log][::-1]
        while node.is_chance or actions:
            choices.append(next(outcomes) if node.is_chance else actions.pop())
            node = node.child(choices[-1])
        return node, choices


_cached_child: Any = lru_cache(_CACHED)(Node._child)
