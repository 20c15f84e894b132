"""Refuses a batch that cannot fit, because the system would otherwise kill the process later."""

import contextlib
import os
from pathlib import Path

from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .binding import step_for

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
    # A batched Box keeps two bounds and their flags for every env.
    space_bytes = 3 * 4 * game.layout.size
    _check_fits(game, count, space_bytes, memory_size(), "memory")


def check_fits_gpu(game: Game, count: int, free: int) -> None:
    _check_fits(game, count, 0, free, "free memory on the GPU")


def _check_fits(game: Game, count: int, extra_bytes: int, available: int, where: str) -> None:
    step_bytes = 4 * game.layout.size + game.actions + 64
    # The caller still holds one step's arrays while the next are filled.
    game_bytes = step_for(game).TABLE.itemsize + extra_bytes + 2 * step_bytes
    if count * game_bytes > available:
        raise BadInput(
            f"num_envs={count:,} needs about {count * game_bytes / GIB:,.0f} GiB of {where}, and "
            f"there are {available / GIB:,.0f} GiB; "
            f"at most {available // game_bytes:,} games of {game.name} fit"
        )
