"""Monte Carlo playouts by any agent, side by side. `solving/playouts.py` has the compiled ones."""

from typing import Any

import numpy as np

from card_envs.core.options import Setup
from card_envs.engine.batch import Batch

from .opponents import SeatedBatch
from .player import Player

_NO_MOVE_GIVEN = np.zeros((1, 0), np.int64)


def play_out(
    table: Batch,
    seed: int,
    count: int,
    agent: Any,
    opponent: Any,
    moves: np.ndarray = _NO_MOVE_GIVEN,
    resample: bool = True,
) -> np.ndarray:
    """Each seat's reward in `count` games after each of `moves`, as rows that go move by move.

    `agent` holds the seat to act at the only table of `table`. A move is its actions, padded
    with -1, and all moves meet the same determinizations.
    """
    game, position, steps = table.game, table.position(0, resample), table.steps_left(0)
    player, rewards = Player(agent), np.zeros((len(moves) * count, game.seats), np.float32)
    player.check_fit(game, position.seat)
    if not rewards.size or position.state.over or steps <= 0:
        return rewards
    if opponent is agent:  # so that an error does not speak of an opponent
        opponent = [Player(agent, place) for place in range(1, game.seats)]
    setup = Setup(game, position.seat, opponent if game.seats > 1 else None, "lose")
    batch = SeatedBatch(setup, len(rewards), step_limit=steps, redeals=False)
    player.ask_for_logs(batch)
    seeds = np.random.SeedSequence(seed).generate_state(count, np.uint64).tolist() * len(moves)
    batch.reset(seeds=seeds, position=position)
    player.reset(dict(enumerate(seeds)))
    given = iter(moves.repeat(count, axis=0).T)
    while len(rows := batch.unfinished()):
        actions = next(given, np.full(len(rewards), -1)).astype(np.int64)
        if len(rows := rows[actions[rows] < 0]):
            actions[rows] = player.act(batch, rows)
        batch.advance(actions)
        rewards += batch.states()["rewards"]
    return rewards
