"""The agents `chat-model:MODEL`: a model behind any server with OpenAI's interface."""

import os
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from threading import Lock
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from card_agents.players.chat import ChatAgent, Reply
from card_envs.chat.prompts import Messages
from card_envs.core.checks import BadInput, quoted
from card_envs.core.language import Language

from .imported import is_imported, load

_LONGEST_ERROR = 300
_SHORTEST_SECRET = 8  # a local server's key, such as "x", may be part of any word


class ServerFault(BadInput):
    """It stops whatever is being played, and loses no game."""


@dataclass(frozen=True)
class Server:
    """It never holds the key, so that no copy, file or message can."""

    model: str
    base_url: str
    options: dict[str, Any]
    timeout: Annotated[float, msgspec.Meta(gt=0)]
    max_retries: Annotated[int, msgspec.Meta(ge=0)]

    def __call__(self, messages: Messages) -> Reply:
        import openai

        key = os.environ.get("OPENAI_API_KEY", "").strip()
        with _MAKING_A_CLIENT:
            client = _client(self.base_url, key, self.timeout, self.max_retries, os.getpid())
        try:
            response = client.chat.completions.create(
                model=self.model, messages=messages, extra_body=self.options
            )
            choice, usage = response.choices[0], response.usage
            if choice.finish_reason in ("error", "abort"):
                raise ValueError(f"the answer ended with {choice.finish_reason!r}")
            reply = Reply(_without(key, choice.message.content or ""))
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            kind = "failed" if isinstance(error, openai.OpenAIError) else "gave no chat completion"
            place = urlsplit(self.base_url).netloc.rpartition("@")[2]
            reason = ascii(_without(key, str(error))[:_LONGEST_ERROR])
            raise ServerFault(f"the server at {place} {kind} for {self.model}: {reason}") from None
        names = "prompt_tokens", "completion_tokens"
        reply.tokens = {name: getattr(usage, name, 0) or 0 for name in names}
        reply.is_cut_off = choice.finish_reason == "length"
        return reply


_MAKING_A_CLIENT = Lock()


@lru_cache(16)
def _client(base_url: str, key: str, timeout: float, max_retries: int, process: int) -> Any:
    from openai import OpenAI

    # The client insists on a key, which a local server does not need.
    return OpenAI(base_url=base_url, api_key=key or "-", timeout=timeout, max_retries=max_retries)


def _without(key: str, text: str) -> str:
    return text.replace(key, "***") if len(key) >= _SHORTEST_SECRET else text


def chat_model(
    model: str,
    /,
    base_url: str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    extra_body: dict[str, Any] | None = None,
    language: Language = "en",
    prompt: Any = None,
    retries: int = 2,
    concurrency: int = 8,
    timeout: float = 600,
    max_retries: int = 5,
) -> ChatAgent:
    if not find_spec("openai"):
        raise BadInput("a chat model needs the openai client: pip install 'card-envs[llm]'")
    if not model:
        raise BadInput("name the model too, as in chat-model:MODEL")
    address = base_url or os.environ.get("OPENAI_BASE_URL", "")
    if not str(address).startswith(("http://", "https://")):
        raise BadInput(
            "give the server's address as OPENAI_BASE_URL or the setting base_url, such as "
            "http://127.0.0.1:8000/v1 or https://api.openai.com/v1"
        )
    if not isinstance(extra_body, dict | None):
        raise BadInput(f"extra_body must be an object of JSON, not {quoted(extra_body)}")
    given = {"temperature": temperature, "max_tokens": max_tokens}
    options = {name: each for name, each in given.items() if each is not None} | (extra_body or {})
    fields = {"model": model, "base_url": address, "options": options}
    try:
        server = msgspec.convert(fields | {"timeout": timeout, "max_retries": max_retries}, Server)
    except msgspec.ValidationError as error:
        raise BadInput(f"a setting of chat-model is wrong: {error}") from None
    own = load(prompt) if isinstance(prompt, str) and is_imported(prompt) else prompt
    return ChatAgent(
        server, retries=retries, concurrency=concurrency, language=language, prompt=own
    )
