"""Lets an agent's methods be `async`."""

import os
import threading
from functools import cache
from types import CoroutineType
from typing import Any

_STARTING_A_LOOP = threading.Lock()


def awaited(answer: Any) -> Any:
    if type(answer) is not CoroutineType:
        return answer
    import asyncio

    with _STARTING_A_LOOP:
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(answer, loop).result()


@cache
def _event_loop(process: int) -> Any:
    """Clients stay bound to their first loop, and a notebook's own thread already runs one."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="card-envs", daemon=True).start()
    return loop
