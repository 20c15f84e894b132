"""What a chat server sends back. Only what is known to be the model's own answer counts as one."""

import json
from typing import Any

from card_agents.players.chat import Reply

_TOKENS = "prompt_tokens", "completion_tokens"


class NoWholeAnswer(Exception):
    """The server's fault, and never the model's."""


def whole_answer(body: bytes) -> Reply:
    try:
        completion = json.loads(body)
        if error := completion.get("error") or completion["choices"][0].get("error"):
            raise NoWholeAnswer(_in_words(error))
        return _answer_in(completion["choices"][0], completion.get("usage") or {})
    except (AttributeError, LookupError, TypeError, ValueError):
        raise NoWholeAnswer(f"it gave no chat completion, but {words_in(body)}") from None


def _answer_in(choice: dict[str, Any], usage: dict[str, Any]) -> Reply:
    reason, message = choice.get("finish_reason") or "stop", choice["message"]
    if reason not in ("stop", "length"):
        raise NoWholeAnswer(f"the answer ended with the finish reason {reason}")
    content = message["content"] if reason == "stop" else message.get("content")
    chunks = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    text = "".join(each["text"] for each in chunks if each["type"] == "text")
    # Only a plain, empty answer is known to be the model's. Its answer may lie in another field.
    fields = [key for key in message if message[key] and key not in ("role", "content")]
    is_plain = (
        not (content and isinstance(content, list)) and choice.get("finish_reason") and not fields
    )
    if reason == "stop" and not text.strip() and not is_plain:
        raise NoWholeAnswer(f"the answer has no text: {_in_words(message)}")
    return Reply(text, reason == "length", {name: int(usage.get(name) or 0) for name in _TOKENS})


def words_in(body: bytes) -> str:
    try:
        return _in_words(json.loads(body))
    except ValueError:
        return body.decode(errors="replace").strip() or "an empty body"


def _in_words(value: Any) -> str:
    """Without JSON's escapes, so that it can be read, and a secret in it found."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_in_words(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(_in_words, value))}]" if isinstance(value, list) else str(value)
