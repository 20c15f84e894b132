"""Checks of what users pass in. Each error names the cause and the valid choices."""

import logging
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_LONGEST_QUOTE = 60
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\ufe0e\ufe0f\u200b"))
_LOGIN_IN_A_URL = re.compile(r"(?<=://)[^/\s]*@(?!\w+=)")
# A setting, a field of JSON or a URL's query. Where its name leaves doubt, a short value is none.
_ASSIGNED = r"""["']?(?:=|\s*:\s*(?=[^{}]*\}))["']?"""
_OF_A_VALUE = r"""(?:(?!@\w+=| -)[^&"',}])"""
_SECRET_VALUE = re.compile(
    rf"((?:api[-_]?key|password|secret|authorization){_ASSIGNED}){_OF_A_VALUE}+"
    rf"|((?:key|token){_ASSIGNED}){_OF_A_VALUE}{{8,}}"
    rf"|((?<=://)[^\s?]*\?)(?:(?!@\w+=)[^\s\"'])+",
    re.IGNORECASE,
)


class BadInput(ValueError):
    """What a user gave cannot be used. A command shows this as a message, and any other error
    with its traceback."""


class Misfit(BadInput):
    """An agent that is sound, but not for this game or seat."""


class Trusted(str):
    """The name of a file that the user allows to run code when it loads."""


FROM_AN_AGENT = "This error came from an agent's own code."


@contextmanager
def agents_code() -> Iterator[None]:
    """Marks the errors that a command would otherwise show without their traceback."""
    try:
        yield
    except (OSError, MemoryError) as error:
        error.add_note(FROM_AN_AGENT)
        raise


@contextmanager
def with_context(where: str) -> Iterator[None]:
    """Says where in its input a `BadInput` lies."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None


def trusted(name: Any, trust: bool = True) -> Any:
    """A name, or each name of a list."""
    check_choice("trust", trust, (False, True))
    if isinstance(name, list | tuple):
        return [trusted(each, trust) for each in name]
    return Trusted(os.fspath(name)) if trust and isinstance(name, str | os.PathLike) else name


def quoted(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = without_secrets(repr(value.item() if isinstance(value, np.generic) else value))
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def without_secrets(name: str) -> str:
    """An agent's name as it may be printed or stored: with no login in a URL, and no key."""
    return _SECRET_VALUE.sub(r"\1\2\3***", _LOGIN_IN_A_URL.sub("", name))


def plain_text(text: str) -> str:
    """Without full-width forms, and without the marks that editors and emoji leave unseen."""
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE)


def listed(choices: Iterable[object]) -> str:
    return ", ".join(map(repr, choices)) or "none"


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Types must match too: `True` is no seat, and `1` is no flag."""
    plain = value.item() if isinstance(value, np.generic) else value
    if not any(type(plain) is type(choice) and plain == choice for choice in choices):
        raise BadInput(f"{name} cannot be {quoted(value)}; the choices are {listed(choices)}")


def check_whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        bounds = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise BadInput(f"{name} must be a whole number {bounds}, not {quoted(value)}")
    return int(value)


def check_known(kind: str, names: Iterable[Any], known: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise BadInput(f"unknown {kind} {quoted(name)}; the choices are {listed(known)}")


def notice(message: str) -> None:
    """Tell the user, on stderr unless their program has set up logging."""
    logging.getLogger("card_envs").warning("card-envs: %s", message)
