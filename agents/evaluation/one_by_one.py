"""Plays one deal after another in a real env, as an agent's owner would."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np

from card_agents.players.chat import COUNTS, answered_by
from card_agents.players.guest import Guest, check_wrapped_fit
from card_agents.players.wrapped import Wrapped, WrappedEnv
from card_envs.core.checks import BadInput, agents_code
from card_envs.core.decks import Deck
from card_envs.engine.batch import Batch
from card_envs.env import CardEnv
from card_envs.seating.opponents import SeatedBatch
from card_envs.seating.player import NO_MOVE, Player
from card_envs.seating.turns import Answer, concurrency_of

from .match import Deals, Keep, Match, Outcome, PlayedGame

Waiting = Callable[[Any], AbstractContextManager[None]]
"""What surrounds a call of an agent that has asked for `concurrency`."""


def play_one_by_one(
    match: Match, work: Iterable[Deals], keep: Keep, waiting: Waiting | None = None
) -> None:
    with ExitStack() as stack:
        env_of = cache(lambda side: stack.enter_context(closing(OneByOne(match, side, waiting))))
        for deals in work:
            env_of(deals.side).play(deals, keep)


class _GameOver(BaseException):
    """A wrapper has played the game out by itself, and asks for the next."""


class _Table(SeatedBatch):
    """It deals only what the evaluation asks for, and adds up the rewards beneath all wrappers."""

    _is_fresh: bool | None = None
    rewards: Any = 0

    def deal(self, seed: int, deck: Deck | None) -> None:
        super().reset(None, [seed], [deck] if deck else None)
        self.rewards = np.zeros(self.game.seats)
        self._is_fresh = True

    def reset(
        self, rows: Any = None, seeds: Any = None, decks: Any = None, position: Any = None
    ) -> None:
        if self._is_fresh is None:  # a wrapper tries the env out while it is being built
            return super().reset(rows, seeds, decks, position)
        if not self._is_fresh and self.state().over:
            raise _GameOver
        if decks or position or not self._is_fresh:
            raise BadInput(
                "a wrapper chooses its own deals, so the agent would not play the evaluation's; "
                "leave that wrapper out, and give the deals as decks="
            )
        self._is_fresh = False
        return None

    def _first_step_one(self, *arguments: Any) -> Any:
        result = self.machine_step(*arguments)(*arguments)
        self.rewards += result[2]
        return result

    def clone(self) -> Any:
        twin = super().clone()
        twin.__class__ = SeatedBatch  # type: ignore[assignment]
        twin.step_one = twin._first_step_one
        return twin


class OneByOne:
    """The env of one side. It serves all deals, since a wrapper may learn from game to game."""

    def __init__(self, match: Match, side: int, waiting: Waiting | None = None) -> None:
        self._match, (self._player, setup) = match, match.seating(side)
        self._table = table = _Table(setup, 1, step_limit=match.step_limit, redeals=False)
        self._guests = [each for each in setup.opponent or () if isinstance(each, Guest)]
        self._answers: list[Answer] = []
        for player in (self._player, *(setup.opponent or ())):
            if isinstance(player, Player) and player.queues:
                player.queues.answers = self._answers
                if waiting and concurrency_of(player.agent) > 1:
                    player.queues.while_asking = partial(waiting, player.agent)
        self._wrapped: WrappedEnv | None = None
        if isinstance(match.agent, Wrapped):
            check_wrapped_fit(self._player, setup.game, setup.seat)
            self._wrapped = WrappedEnv(match.agent, self._player, table)
            self._core = self._wrapped.core
        else:
            self._player.check_fit(setup.game, setup.seat)
            self._core = CardEnv(type(setup.game), **asdict(setup.game))
            self._core.play_at(table)

    def play(self, deals: Deals, keep: Keep) -> None:
        match, table, side = self._match, self._table, deals.side
        ended = Batch(match.setup, len(deals.numbers))
        rewards = np.empty((len(deals.numbers), table.game.seats))
        # NumPy copies a struct field by field, and plain bytes far faster.
        last_tables = ended.tables.view(np.uint8).reshape(len(rewards), -1)
        current = table.tables.view(np.uint8)
        keeps_actions = match.keeps_actions
        games: list[PlayedGame] = []
        counts = {p + name: np.zeros(len(rewards)) for p in match.chat_agents for name in COUNTS}
        reported = played = 0

        def report() -> None:
            nonlocal reported
            rows, reported = slice(reported, played), played
            if len(numbers := deals.numbers[rows]):
                values = match.values_of(side, tables := ended.at(rows), rewards[rows])
                values |= {name: each[rows] for name, each in counts.items()}
                actions = tables.actions() if keeps_actions else np.zeros((len(numbers), 0))
                keep(Outcome(side, numbers, values, actions, games[rows]))

        play = partial(self._play_from_answers, side) if match.answers else self._play_game
        with match.reporting(report) as report_if_due:
            for row, number in enumerate(deals.numbers.tolist()):
                play(match.seed + number, deals.decks[row] if deals.decks else None)
                last_tables[row], rewards[row] = current, table.rewards
                if keeps_actions:
                    if (width := table.logs.shape[1]) > ended.logs.shape[1]:
                        ended.keep_latest(width)
                    ended.logs[row, :width] = table.logs[0]
                for answer in self._answers:
                    prefix = "" if answer.chat["seat"] in match.sides[side] else "opponent_"
                    for name in COUNTS if prefix + "calls" in counts else ():
                        counts[prefix + name][row] += answer.counts.get(name, 0)
                if match.keeps_games:
                    chats = [each.chat for each in self._answers]
                    games.append(match.game_at(side, number, table, 0)._replace(chats=chats))
                played += 1
                report_if_due()

    def _play_from_answers(self, side: int, seed: int, deck: Deck | None) -> None:
        assert self._match.answers
        with answered_by(self._match.answers.for_game(seed - self._match.seed, side)):
            self._play_game(seed, deck)

    def _play_game(self, seed: int, deck: Deck | None) -> None:
        self._answers.clear()
        self._table.deal(seed, deck)
        self._player.reset({0: seed})
        with agents_code():
            if self._wrapped and not self._table.state().over:
                self._play_wrapped(self._wrapped, seed)
            else:
                self._play_bare()
        for guest in self._guests:
            guest.leave(self._table)

    def _play_wrapped(self, wrapped: WrappedEnv, seed: int) -> None:
        core, done = self._core, False
        try:
            observation, info = wrapped.env.reset(seed=seed)
            while not (done or core.is_over or core.at_step_limit):
                observation, done, info = wrapped.step(observation, info)
        except _GameOver:
            pass

    def _play_bare(self) -> None:
        core, player = self._core, self._player
        observation, info = core.report()
        while not (core.is_over or core.at_step_limit):
            if not player.reads_table:
                observation, _, _, _, info = core.step(
                    player.ask_one(observation, info["action_mask"], self._table)
                )
            elif (action := player.act(self._table)[0]) == NO_MOVE:
                core.forfeit()
            else:
                core.step(action)

    def close(self) -> None:
        for each in (*self._guests, self._wrapped.env if self._wrapped else self._core):
            each.close()
