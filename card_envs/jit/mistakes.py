"""Turns Numba's failure on a user's function into a few lines: where, and what to write instead."""

import difflib
import linecache
import re
import traceback
from typing import Any

from numba.core import types

_OWN_PACKAGES = ("card_envs", "card_agents")
_LONGEST_REASON = 160
_OR_ALLOCATE = "or mark the function @allocating instead of @compiled"
# Each is a pattern in the line of source, and its advice.
_FOR_ALLOCATIONS = (
    (r"\b(min|max)\(", "write max(array) or min(array) in place of NumPy's max and min"),
    (r"\bsort(ed)?\(", "write sort_cards(array), which sorts in place"),
    (
        r"np\.(zeros|ones|empty|full|array|arange)|\.copy\(",
        f"@compiled code cannot create an array; add it to the state as a field, {_OR_ALLOCATE}",
    ),
    (
        r"[=(,] *[\[{]|\b(in|return) \[|\b(list|dict|set)\(",
        f"@compiled code cannot create a list, set or dict; use a tuple or a loop, {_OR_ALLOCATE}",
    ),
    ("", f"this needs a new array; write a loop over the elements, {_OR_ALLOCATE}"),
)
_ALLOCATES = re.compile(r"NRT required|_allocate|function empty|npy_m(ax|in)|quicksort")
# Each is a pattern in Numba's message, and its advice.
_FOR_MESSAGES = (
    (r"global name '(\w+)'.*class 'function'", r"mark \1 with @compiled too"),
    (
        r"global name '(\w+)'",
        r"compiled code cannot use \1; a constant is a number, tuple or array",
    ),
    (r"reflected \w+.*variable '(\w+)' in globals", r"make \1 a tuple or a NumPy array"),
    (r"Cannot cast .* to nestedarray", "this field is an array, so fill it with field[:] = value"),
    (r"Cannot bind .*", "this call has the wrong number of arguments"),
    (r"(get|set)item\(\w*array\([^)]*\)[^)]*\), float", "an index is an integer; divide with //"),
)


class CompileError(TypeError):
    """A function of the user's cannot be compiled."""


def is_users(function: Any) -> bool:
    return (function.__module__ or "").partition(".")[0] not in _OWN_PACKAGES


def explained(error: Exception, function: Any, arguments: Any, may_allocate: bool) -> CompileError:
    file = function.__code__.co_filename
    number = _line_of(error, file) or function.__code__.co_firstlineno
    line = linecache.getline(file, number).strip()
    advice = _unknown_field(error, arguments) or _advice(error, line, may_allocate)
    return CompileError(
        f'cannot compile {function.__name__}, in "{file}", line {number}\n    {line}\n{advice}'
    )


def _line_of(error: Exception, file: str) -> int | None:
    if found := re.search(rf"at {re.escape(file)} \((\d+)\)", str(error)):
        return int(found[1])
    # Errors that Numba does not expect have no location, but the objects that raised them do.
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    holders = [error, *(frame.f_locals.get("self") for frame in reversed(frames))]
    places = (vars(each).get("loc") for each in holders if hasattr(each, "__dict__"))
    return next((each.line for each in places if each and each.filename == file), None)


def _unknown_field(error: Exception, arguments: Any) -> str | None:
    fields = [name for each in arguments if isinstance(each, types.Record) for name in each.fields]
    if not (isinstance(error, KeyError) and fields):
        return None
    name = str(error.args[0])
    if close := difflib.get_close_matches(name, fields, 1):
        return f"the state has no field {name!r}; did you mean {close[0]!r}?"
    return f"the state has no field {name!r}; add it to the state's class, as `{name}: Int8`"


def _advice(error: Exception, line: str, may_allocate: bool) -> str:
    text = str(error)
    if not may_allocate and _ALLOCATES.search(text):
        return next(advice for pattern, advice in _FOR_ALLOCATIONS if re.search(pattern, line))
    for pattern, advice in _FOR_MESSAGES:
        if found := re.search(pattern, text):
            return found.expand(advice)
    reasons = (each for each in text.splitlines() if not re.match(r"Failed in|- Res|\s*$", each))
    return (
        f"Numba says: {next(reasons, type(error).__name__)[:_LONGEST_REASON]}\n"
        'The manual\'s page "Your own game" lists what compiled code may use.'
    )
