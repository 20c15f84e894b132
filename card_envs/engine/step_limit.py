"""The step limit, which counts one seat's own steps. Each id's is set in `registry.py`."""

from card_envs.core.checks import check_whole
from card_envs.jit import inlined

from .table import Table

NO_LIMIT = 2**62
STEPS_WITHOUT_A_LIMIT = 10_000  # of one seat in a playout, since random play can go on for ever


def read_step_limit(max_episode_steps: int | None) -> int:
    """As in `gymnasium.make`, -1 lifts the limit."""
    if max_episode_steps in (None, -1):
        return NO_LIMIT
    return min(check_whole("max_episode_steps", max_episode_steps, 1), NO_LIMIT)


@inlined
def is_at_limit(table: Table) -> bool:
    """Whether the seat whose observation is due has used its steps. Nothing else judges that."""
    return table.steps[table.viewer] >= table.step_limit
