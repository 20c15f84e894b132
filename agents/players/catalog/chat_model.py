"""The agents `chat-model:MODEL`: a model behind any server with OpenAI's interface."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from http import HTTPStatus
from importlib.util import find_spec
from threading import Lock
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from card_agents.players.chat import ChatAgent, Reply
from card_envs.core.checks import BadInput, quoted
from card_envs.core.language import Language
from card_envs.seating.prompts import Messages

from .completions import NoWholeAnswer, whole_answer, words_in
from .imported import is_imported, load

_LONGEST_ERROR = 600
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
        secrets = _secrets(key, self.base_url)
        with _MAKING_A_CLIENT:
            client = _client(self.base_url, key, self.timeout, self.max_retries, os.getpid())
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self.model, messages=messages, extra_body=self.options
            )
        except (openai.OpenAIError, UnicodeError) as error:
            words = _without(secrets, _words_of(error))[:_LONGEST_ERROR]
            shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in words)
            place = urlsplit(self.base_url).netloc.rpartition("@")[2]
            raise ServerFault(f"the server at {place} failed for {self.model}: {shown}") from None
        reply = whole_answer(response.content)
        long_secrets = [each for each in secrets if len(each) >= _SHORTEST_SECRET]
        return reply._replace(text=_without(long_secrets, reply.text))


_MAKING_A_CLIENT = Lock()


@lru_cache(16)
def _client(base_url: str, key: str, timeout: float, max_retries: int, process: int) -> Any:
    from openai import DefaultHttpxClient, OpenAI

    return OpenAI(
        base_url=base_url.partition("?")[0],
        default_query=dict(parse_qsl(urlsplit(base_url).query)),
        api_key=key or "-",  # the client insists on one, which a local server does not need
        timeout=timeout,
        max_retries=max_retries,
        http_client=DefaultHttpxClient(event_hooks={"response": [_fail_unless_whole]}),
    )


def _fail_unless_whole(response: Any) -> None:
    """The client then waits and asks again, as it does after any other fault of a server."""
    if response.is_success:
        try:
            whole_answer(response.read())
        except NoWholeAnswer as fault:
            response.status_code, response.extensions["fault"] = HTTPStatus.BAD_GATEWAY, str(fault)


def _words_of(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is None:
        return f"{error} {error.__cause__ or ''}".strip()
    return (
        response.extensions.get("fault")
        or f"status {response.status_code}, {words_in(response.content)}"
    )


def _secrets(key: str, base_url: str) -> list[str]:
    """In each form in which a server may repeat them."""
    address = urlsplit(base_url)
    login = f"{unquote(address.username or '')}:{unquote(address.password or '')}"
    password = address.password or address.username or ""
    secrets = [key, ascii(key)[1:-1], password, unquote(password)]
    secrets += [value for _, value in parse_qsl(address.query)]
    secrets += [b64encode(login.encode()).decode()] if login != ":" else []
    return sorted(filter(None, secrets), key=len, reverse=True)


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        pattern = "{}" if len(secret) >= _SHORTEST_SECRET else r"(?a)(?<!\w){}(?!\w)"
        text = re.sub(pattern.format(re.escape(secret)), "***", text)
    return text


def _is_address(text: str) -> bool:
    """The client's own error about a bad one may quote a password."""
    try:
        parts = urlsplit(text)
        has_a_host = bool(parts.hostname) and parts.port != 0
        return has_a_host and parts.scheme in ("http", "https") and text.isprintable()
    except ValueError:
        return False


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
    max_completion_tokens: int | None = None,
) -> ChatAgent:
    if not find_spec("openai"):
        raise BadInput("a chat model needs the openai client: pip install 'card-envs[llm]'")
    if not model:
        raise BadInput("name the model too, as in chat-model:MODEL")
    address = base_url or os.environ.get("OPENAI_BASE_URL", "")
    if not _is_address(str(address)):
        raise BadInput(
            "give the server's address as OPENAI_BASE_URL or the setting base_url, such as "
            "http://127.0.0.1:8000/v1 or https://api.openai.com/v1"
        )
    if not isinstance(extra_body, dict | None):
        raise BadInput(f"extra_body must be an object of JSON, not {quoted(extra_body)}")
    given = {
        "temperature": temperature,
        "max_tokens": max_tokens,
        "max_completion_tokens": max_completion_tokens,
    }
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
