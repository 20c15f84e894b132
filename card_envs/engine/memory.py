"""Refuses a batch that cannot fit, since the system would rather kill the process later."""

import contextlib
import os
from pathlib import Path

from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .binding import table_type

GIB = 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_size() -> int:
    sizes = [2**40]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(ValueError, OSError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes)


def check_batch_fits(game: Game, count: int) -> None:
    spaces = 3 * 4 * game.layout.size  # a batched Box keeps its bounds, and flags, for every env
    _check_fits(game, count, spaces, memory_size(), "memory")


def check_fits_gpu(game: Game, count: int, free: int) -> None:
    _check_fits(game, count, 0, free, "free memory on the GPU")


def _check_fits(game: Game, count: int, more: int, size: int, where: str) -> None:
    step = 4 * game.layout.size + game.actions + 64
    # The caller still holds one step's arrays while the next are filled.
    each = table_type(type(game)).itemsize + more + 2 * step
    if count * each > size:
        raise BadInput(
            f"num_envs={count:,} needs about {count * each / GIB:,.0f} GiB of {where}, and there "
            f"are {size / GIB:,.0f} GiB; at most {size // each:,} games of {game.name} fit"
        )
