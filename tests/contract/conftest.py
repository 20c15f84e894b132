import gymnasium
import pytest

import card_envs


@pytest.fixture
def register():
    """Gives a game an id for one test."""
    ids = []

    def run(game, env_id=None, **arguments):
        ids.append(env_id or f"Game{len(ids)}-v0")
        card_envs.register(ids[-1], game, **arguments)
        return ids[-1]

    yield run
    for each in ids:
        del card_envs.registry.ENTRIES[each], gymnasium.registry[each]
