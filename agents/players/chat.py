"""A language model as an agent."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from card_envs.core.checks import BadInput, check_choice, check_whole, notice, quoted
from card_envs.core.game import Game
from card_envs.core.language import IllegalMove, Language
from card_envs.seating.awaiting import awaited
from card_envs.seating.prompts import PROMPT_VERSION, SHORT_PROMPT_VERSION, Messages, refusal
from card_envs.seating.turns import Answer, Turn

from .agent import MoveAgent

COUNTS = ("calls", "prompt_tokens", "completion_tokens", "retries", "cut_off", "forfeits")
_MOST_AT_ONCE = 1024
_MOST_SENT_BACK = 200  # characters of a refused answer


_ANSWERER: ContextVar[Callable[..., Any] | None] = ContextVar("answerer", default=None)


@contextmanager
def answered_by(answerer: Callable[["ChatAgent", int, Messages], Any] | None) -> Iterator[None]:
    """In this thread, `answerer(agent, seat, messages)` is called in place of `ChatAgent.ask`."""
    token = _ANSWERER.set(answerer)
    try:
        yield
    finally:
        _ANSWERER.reset(token)


class Reply(NamedTuple):
    """A model's text, with what its server has told about it."""

    text: str
    cut_off: bool
    tokens: dict[str, int]


class ChatAgent(MoveAgent):
    """`complete(messages)` gives a model's answer, and may be `async`.

    A refused answer is asked for again `retries` times, and is then an illegal action.
    `prompt(turn)` gives your own messages, or the text of one, in place of ours.
    `prompt="short"` has only the table and the legal moves, for a model that is tuned on that.
    """

    forfeits = True
    """Its illegal action loses the game even where it is an opponent, and raises no error."""

    def __init__(
        self,
        complete: Callable[[Messages], Any],
        *,
        retries: int = 2,
        concurrency: int = 8,
        language: Language = "en",
        prompt: Callable[[Turn], Messages | str] | str | None = None,
    ) -> None:
        if not callable(complete) or not (prompt in (None, "short") or callable(prompt)):
            raise BadInput(
                "`complete` must be a function of messages, and `prompt` one of a turn or 'short'"
            )
        check_choice("language", language, ("en", "zh"))
        self.complete, self.language, self.prompt = complete, language, prompt
        self.retries = check_whole("retries", retries, 0)
        self.concurrency = check_whole("concurrency", concurrency, 1, _MOST_AT_ONCE)
        self.name = getattr(complete, "__name__", type(complete).__name__)
        self.repeats = getattr(complete, "repeats", True)
        self._noticed: set[str] = set()

    @property
    def prompt_version(self) -> str:
        if not callable(self.prompt):
            return f"{SHORT_PROMPT_VERSION if self.prompt else PROMPT_VERSION}-{self.language}"
        name = getattr(self.prompt, "__name__", type(self.prompt).__name__)
        return str(getattr(self.prompt, "version", f"own-{name}"))

    def check_fit(self, game: Game, seat: int | None) -> None:
        if self.prompt is None and type(game).rules_text is Game.rules_text:
            self._notice(f"{game.name} has no `rules_text`, so the model is not told its rules")

    def messages(self, turn: Turn) -> Messages:
        if not callable(self.prompt):
            return turn.messages(self.language, self.prompt)
        given = self.prompt(turn)
        return [{"role": "user", "content": given}] if isinstance(given, str) else [*given]

    def choose_move(self, turn: Turn) -> str:
        if len(turn.legal_moves) == 1:
            return turn.legal_moves[0]
        prompt = self.messages(turn)
        sent, transcript, counts = [*prompt], [*prompt], Counter[str]()
        answerer = _ANSWERER.get()
        for attempt in range(1 + self.retries):
            reply = answerer(self, turn.seat, sent) if answerer else self.ask(sent)
            counts.update(reply["tokens"], calls=1, retries=attempt > 0, cut_off=reply["cut_off"])
            transcript.append({"role": "assistant", "content": reply["text"]})
            try:
                return Answer.of(self._move_in(reply, turn), turn.seat, transcript, counts)
            except IllegalMove as error:
                fault = error
            why = refusal(turn.world, fault.reason(self.language), self.language)
            transcript.append({"role": "user", "content": why})
            sent = [*sent, {"role": "assistant", "content": _end_of(reply["text"])}, transcript[-1]]
        counts.update(forfeits=1)
        return Answer.of("", turn.seat, transcript[:-1], counts, refusal=str(fault))

    def ask(self, messages: Messages) -> dict[str, Any]:
        """A `Reply` as JSON can hold it. Every answer passes through here. It is not public."""
        answer = awaited(self.complete([dict(each) for each in messages]))
        reply = Reply(answer, False, {}) if isinstance(answer, str) else answer
        if not isinstance(reply, Reply):
            raise BadInput(f"`complete` must return the answer as text, not {quoted(answer)}")
        # Half a character cannot be stored.
        return reply._asdict() | {"text": reply.text.encode(errors="replace").decode()}

    def _move_in(self, reply: dict[str, Any], turn: Turn) -> str:
        if not reply["cut_off"]:
            return turn.read(reply["text"])
        self._notice(
            f"an answer of {self.name} was cut off by the token limit, and is refused; the result "
            "counts such answers as cut_off, and the setting max_tokens or max_completion_tokens "
            "raises the limit"
        )
        raise IllegalMove(
            "it was cut off at the token limit, so be brief", "超出了长度上限，请简短些"
        )

    def _notice(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            notice(text)


def _end_of(text: str) -> str:
    """Servers refuse an empty message, and an answer may have filled the whole context."""
    text = text.strip()
    return text if 0 < len(text) <= _MOST_SENT_BACK else f"…{text[-_MOST_SENT_BACK:]}"
