"""A checkpoint's answers of language models. Each is kept as it arrives, and never asked again."""

from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec

from card_agents.players.chat import ChatAgent
from card_envs.seating.prompts import Messages


class KeptAnswer(msgspec.Struct, tag="answer"):
    deal: int
    side: int
    call: int
    """How many calls the game had made before."""
    seat: int
    messages: list[dict[str, Any]]
    reply: dict[str, Any]


class NotKept(Exception):
    """A game that is only being replayed has come to another question."""


class KeptAnswers:
    """Those of one match. Without `store`, no model is asked at all."""

    def __init__(
        self, answers: list[KeptAnswer], store: Callable[[KeptAnswer], None] | None
    ) -> None:
        self._by_call = {(each.deal, each.side, each.call): each for each in answers}
        self._store = store

    def for_game(self, deal: int, side: int) -> Callable[[ChatAgent, int, Messages], Any]:
        """What answers in that game in place of `ChatAgent.ask`."""
        calls = count()

        def reply(agent: ChatAgent, seat: int, messages: Messages) -> Any:
            kept = self._by_call.get((deal, side, call := next(calls)))
            if kept and kept.messages == msgspec.json.decode(msgspec.json.encode(messages)):
                return kept.reply
            if self._store is None:
                raise NotKept
            answer = KeptAnswer(deal, side, call, seat, messages, {**agent.ask(messages)})
            self._store(answer)
            return answer.reply

        return reply
