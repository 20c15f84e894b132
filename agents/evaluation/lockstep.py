"""Plays many deals side by side, so that an agent is asked about all of them at once."""

import numpy as np

from card_envs.seating.opponents import SeatedBatch

from .match import Deals, Keep, Match, Outcome

_ACTIONS_FOR_REGRETS = 64  # a game that is small enough for them has no more


def play_in_lockstep(match: Match, deals: Deals, keep: Keep) -> None:
    (player, setup), side, count = match.seating(deals.side), deals.side, len(deals.numbers)
    # A second deal for one agent alone would no longer be the same deals for all.
    batch = SeatedBatch(setup, count, step_limit=match.step_limit, redeals=False)
    if match.keeps_games or match.is_checkpointed:
        batch.keep_logs()
    elif match.keeps_actions:
        batch.keep_latest(_ACTIONS_FOR_REGRETS)
    player.ask_for_logs(batch)
    seeds = [match.seed + number for number in deals.numbers.tolist()]
    batch.reset(seeds=seeds, decks=deals.decks)
    player.reset({0: seeds[0]})
    step_rewards, actions = batch.states()["rewards"], np.zeros(count, np.int64)
    rewards, unreported = step_rewards.astype(np.float64), np.ones(count, bool)
    rows = batch.unfinished()

    def report() -> None:
        ended = unreported.copy()
        ended[rows] = False
        unreported[ended] = False
        if len(ended := ended.nonzero()[0]):
            numbers = deals.numbers[ended]
            kept = zip(numbers.tolist(), ended.tolist(), strict=True) if match.keeps_games else ()
            games = [match.game_at(side, number, batch, row) for number, row in kept]
            tables = batch.at(ended)
            values = match.values_of(side, tables, rewards[ended])
            played = tables.actions() if match.keeps_actions else np.zeros((len(ended), 0))
            keep(Outcome(side, numbers, values, played, games))

    with match.reporting(report) as report_if_due:
        while len(rows):
            report_if_due()
            actions[rows] = player.act(batch, rows)
            batch.advance(actions)
            rewards += step_rewards
            rows = batch.unfinished()
