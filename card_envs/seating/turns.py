"""Agents that think in whole moves: what they are told, and how their answers become actions."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pkgutil import resolve_name
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, check_whole, quoted
from card_envs.core.decks import parse_deck
from card_envs.core.game import Game
from card_envs.core.language import IllegalMove, Language
from card_envs.core.log import half_move_in, read_entry
from card_envs.core.state import Position
from card_envs.engine.batch import Batch
from card_envs.engine.step_limit import NO_LIMIT
from card_envs.engine.table import NO_MOVE
from card_envs.solving.game_tree import Node

from .awaiting import awaited
from .prompts import messages_for
from .reading import move_in


@dataclass(frozen=True, eq=False)
class Turn:
    """An information set: what the seat to act may know, and no more."""

    seat: int
    legal_moves: list[str]
    _table: Batch = field(repr=False)
    """A copy of the real one. It has the true cards, so only this module reads it."""
    faces_the_house: bool = field(default=False, repr=False)

    @cached_property
    def observation(self) -> np.ndarray:
        return self._table.observe(np.zeros(1, np.int64))[0][0]

    @cached_property
    def text(self) -> str:
        return self._table.game.text(self._table.state(), self.seat, "en")

    @cached_property
    def history(self) -> list[tuple[int, str]]:
        """This game's moves as (seat, move), with "secret" for another seat's secret move."""
        return self._table.history(0, self.seat)

    @property
    def rules(self) -> str:
        """The game's rules in English, for a reader who has never played."""
        return self._table.game.rules_text("en")

    def messages(
        self, language: Language = "en", prompt: str | None = None
    ) -> list[dict[str, str]]:
        """What a language model is sent. `prompt="short"` has only the table and the moves."""
        return messages_for(self.world, self.faces_the_house, language, prompt)

    def read(self, answer: str) -> str:
        """The legal move that a language model's answer ends in, or a `ValueError` with why not."""
        return move_in(answer, self.world)

    def sample(self, seed: int) -> Any:
        """A possible world: an env at this position, with the hidden cards dealt anew by `seed`.

        The caller plays all its seats. It depends on nothing that this seat cannot know.
        """
        return self._env.clone(resample=check_whole("seed", seed, 0))

    @cached_property
    def world(self) -> Batch:
        """For our own agents, and not public: the table, with the hidden cards dealt anew."""
        world = self._table.at([0])
        world.resample(0)
        return world

    @cached_property
    def _env(self) -> Any:
        # Envs are built on players, so their module cannot be imported here.
        return resolve_name("card_envs.env:env_at")(self._table)

    def _position_in(self, game: Game) -> Position:
        if game != (own := self._table.game):
            raise BadInput(f"this turn is from a game of {own!r}, not {game!r}")
        if not self.legal_moves:
            raise BadInput("the game of this turn is over")
        return self._table.position(0)


def turn_at(batch: Batch, row: int) -> Turn:
    table = batch.at([row])
    table.given_decks = {0: batch.given_decks.get(row)}
    if table.steps_left(0) <= 0:  # a person may play on past the limit
        table.tables["step_limit"] = NO_LIMIT
    faces_the_house = hasattr(batch, "faces_the_house") and batch.faces_the_house(row)
    return Turn(int(batch.state(row).seat), batch.legal_moves(row), table, faces_the_house)


def actions_by_move(turn: Turn) -> np.ndarray:
    """A row for each legal move, with its actions and then -1."""
    game, state = turn._table.game, turn._table.state()
    moves = [game.actions_for(state, move) for move in turn.legal_moves]
    return np.array([*zip_longest(*moves, fillvalue=-1)], np.int64).T.copy()


def node_of(turn: Turn) -> Node:
    """With the true cards, since only a replay of the deal gives all that the seat has observed."""
    table, limit = turn._table, int(turn._table.tables["step_limit"][0])
    root = Node.root(table.game, None if limit == NO_LIMIT else limit)
    return root.replayed(parse_deck(table.deck(), table.game), table.log().tolist())[0]


def move_at(node: Node, choose: Callable[[Node], int]) -> str:
    """The whole move that the actions of `choose` make."""
    if node.is_terminal:  # an env counts the learner's steps alone
        raise BadInput("this opponent cannot play past the step limit; raise max_episode_steps")
    actions = [*half_move_in(node.log, node.game), choose(node)]
    while (move := node.game.move_text(actions)) is None:
        node = node.child(actions[-1])
        actions.append(choose(node))
    return move


def thinks_in_moves(agent: Any) -> bool:
    return hasattr(agent, "choose_move") and not hasattr(agent, "act")


def concurrency_of(agent: Any) -> int:
    """How many of its moves an agent may be asked for at once."""
    wanted = getattr(agent, "concurrency", 1) if thinks_in_moves(agent) else 1
    return wanted if type(wanted) is int and wanted > 1 else 1


class Answer(str):
    """A language model's move, with the conversation that led to it. It is empty if refused."""

    chat: dict[str, Any]
    counts: Mapping[str, int]
    refusal: str

    @classmethod
    def of(
        cls, move: str, seat: int, messages: Any, counts: Mapping[str, int], refusal: str = ""
    ) -> "Answer":
        answer = cls(move)
        answer.chat = {"seat": seat, "messages": messages, "move": move or None}
        answer.counts, answer.refusal = counts, refusal
        return answer


class MoveQueues:
    """Asks for a move once, and then plays its actions for as long as they are followed."""

    def __init__(self) -> None:
        self.refusal = ""
        """Why the last answer that was no legal move was refused."""
        self.answers: list[Answer] | None = None
        """Gathers a language model's, if it is a list."""
        self.while_asking: Callable[[], AbstractContextManager[Any]] = nullcontext
        self._queues: dict[int, tuple[tuple[int, ...], list[int]]] = {}

    def next_action(self, agent: Any, batch: Batch, row: int) -> int:
        table, state = batch.tables[row], batch.state(row)
        episode, logged, seat = int(table["episode"]), int(table["logged"]), int(state.seat)
        expected, actions = self._queues.pop(row, ((), []))
        last = read_entry(int(batch.log(row)[-1])) if actions else ()
        if not actions or expected != (episode, logged, *last):
            turn = turn_at(batch, row)
            with self.while_asking():
                answer = awaited(agent.choose_move(turn))
            if self.answers is not None and isinstance(answer, Answer):
                self.answers.append(answer)
            try:
                if not isinstance(answer, str):
                    raise IllegalMove("a move is text", "着法必须是文字")
                actions = batch.game.actions_for(state, answer)
            except IllegalMove as error:
                self.refusal = f"move {quoted(answer)} is illegal: {error}"
                if isinstance(answer, Answer):
                    self.refusal = f"last answer is illegal: {answer.refusal}"
                return NO_MOVE
        if len(actions) > 1:
            self._queues[row] = (episode, logged + 1, actions[0], seat), actions[1:]
        return actions[0]
