"""Plays many deals side by side, so that an agent is asked about all of them at once."""

import time

import numpy as np

from card_agents.kit import kit_for
from card_envs.players.opponents import SeatedBatch
from card_envs.players.player import Player

from .match import TRAIL_LENGTH, Deals, Keep, Match, Outcome
from .one_by_one import needs_its_own_loop


def suits_lockstep(match: Match) -> bool:
    """Whether some player gains from batches, and none could mix the games up."""
    if any(map(needs_its_own_loop, match.entrants)):
        return False
    return any(Player(each).gets_batches for each in match.entrants)


def shares_random_numbers(match: Match) -> bool:
    """Whether a game depends on which others are played beside it."""
    return suits_lockstep(match) and any(
        hasattr(each, "reset") and getattr(each, "plays_by_chance", True) for each in match.entrants
    )


def play_in_lockstep(match: Match, deals: Deals, keep: Keep) -> None:
    (player, setup), side, count = match.seating(deals.side), deals.side, len(deals.numbers)
    # A second deal for one agent alone would no longer be the same deals for all.
    batch = SeatedBatch(setup, count, step_limit=match.limit, redeals=False)
    if match.keeps_games:
        batch.keep_logs()
    elif kit_for(setup.game).trails:
        batch.keep_latest(TRAIL_LENGTH)
    player.ask_for_logs(batch)
    seeds = [match.seed + number for number in deals.numbers.tolist()]
    batch.reset(seeds=seeds, decks=deals.decks)
    player.reset({0: seeds[0]})
    step_rewards, actions = batch.states()["rewards"], np.zeros(count, np.int64)
    rewards, unreported = step_rewards.astype(np.float64), np.ones(count, bool)
    rows, due = batch.unfinished(), 0.0

    def report() -> None:
        ended = unreported.copy()
        ended[rows] = False
        unreported[ended] = False
        if len(ended := ended.nonzero()[0]):
            numbers = deals.numbers[ended]
            kept = zip(numbers.tolist(), ended.tolist(), strict=True) if match.keeps_games else ()
            games = [match.game_at(side, number, batch, row) for number, row in kept]
            keep(
                Outcome(
                    side, numbers, match.values_of(side, batch.at(ended), rewards[ended]), games
                )
            )

    try:
        while len(rows):
            if time.monotonic() >= due:
                report()
                due = time.monotonic() + match.seconds_between_reports
            actions[rows] = player.act(batch, rows)
            batch.advance(actions)
            rewards += step_rewards
            rows = batch.unfinished()
    finally:
        report()
