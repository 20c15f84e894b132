"""`check_game` compiles each game again, with checks."""

import pytest

import card_envs
from tests.support import IDS


@pytest.mark.filterwarnings("error:.*resample")
@pytest.mark.parametrize("env_id", IDS)
def test_our_own_games_keep_the_contract(env_id):
    assert card_envs.check_game(env_id) is None
