"""How much of the machine to use."""

import os

from card_envs.checks import check_whole

_VARIABLE = "CARD_ENVS_THREADS"


def core_count() -> int:
    """All the cores that this process may use, unless `CARD_ENVS_THREADS` says how many."""
    if text := os.environ.get(_VARIABLE, "").strip():
        return check_whole(_VARIABLE, int(text) if text.isdecimal() else text, 1)
    from joblib import cpu_count

    return cpu_count()
