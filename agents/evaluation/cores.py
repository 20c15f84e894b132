"""The machine's processor, and how much of it to use."""

import contextlib
import os
import platform
from pathlib import Path

from card_envs.core.checks import check_whole

THREADS_VARIABLE = "CARD_ENVS_THREADS"


def core_count() -> int:
    """All the cores that this process may use, unless `CARD_ENVS_THREADS` says how many."""
    if text := os.environ.get(THREADS_VARIABLE, "").strip():
        return check_whole(THREADS_VARIABLE, int(text) if text.isdecimal() else text, 1)
    from joblib import cpu_count

    return cpu_count()


def processor_name() -> str:
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line for line in lines if line.startswith("model name")).split(": ")[-1]
    return platform.processor() or platform.machine()
