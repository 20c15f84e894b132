"""Tells whether a checkpoint's games are these players', by playing some of them again."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from card_agents.evaluation.answers import KeptAnswers, NotKept
from card_agents.evaluation.match import Deals, Outcome
from card_agents.evaluation.progress import Progress
from card_agents.evaluation.spread import spread
from card_agents.evaluation.terms import Terms
from card_agents.players.catalog.names import CHAT_MODEL
from card_agents.players.chat import ChatAgent
from card_agents.players.wrapped import Wrapped
from card_envs.core.checks import BadInput, agents_code
from card_envs.engine.batch import Batch
from card_envs.seating.player import Player

from .journal import Kept
from .weights import repeats

_ONE_IN, _AT_LEAST, _ANSWERS_ASKED_AGAIN = 10, 10, 3


def check_by_playing(journals: Sequence[Kept], terms: Terms) -> None:
    with Progress("kept games played again, as a check", quiet=terms.quiet) as progress:
        for kept in journals:
            _ask_again(kept)
            # A language model's games are replayed from its answers, whether it repeats or not.
            if all(repeats(each) or isinstance(each, ChatAgent) for each in kept.match.agents):
                _play_again(kept, terms, progress)
            elif not kept.match.shares_random_numbers:
                _follow_again(kept)


def _ask_again(kept: Kept) -> None:
    """A `chat-model` is never asked twice. Its name says what it is."""
    match = kept.match
    asked = [(match.holder(match.sides[each.side], each.seat), each) for each in kept.answers]
    for holder, (agent, label) in enumerate(zip(match.lineup, match.labels, strict=True)):
        is_a_function = repeats(agent) and not label.base.startswith(CHAT_MODEL)
        own = [each for who, each in asked if who == holder and is_a_function]
        for answer in _spread(own, _ANSWERS_ASKED_AGAIN):
            with agents_code():
                if agent.ask(answer.messages)["text"] != answer.reply["text"]:
                    raise _refusal(kept, f"an answer in deal {answer.deal} is different")


def _play_again(kept: Kept, terms: Terms, progress: Progress) -> None:
    def compare(again: Outcome) -> None:
        progress.advance(len(again.numbers))
        before = kept.outcome(again.side, again.numbers)
        differs = np.zeros(len(again.numbers), bool)
        for name, values in again.values.items():
            differs |= ~np.isclose(values, before.values.get(name, values), equal_nan=True)
        for row, (old, new) in enumerate(zip(before.actions, again.actions, strict=True)):
            differs[row] |= (old >= 0).any() and [*old[old >= 0]] != [*new[new >= 0]]
        # A batch that is played whole has games that were not kept, or come from another batch.
        if len(deals := again.numbers[differs & is_checked[again.numbers, again.side]]):
            raise _refusal(kept, f"deal {deals[0]} goes differently")

    match, ends = kept.match, kept.batch_ends.copy()
    if match.chat_agents:  # whose games are replayed from their answers, if those were kept
        match = replace(match, answers=KeptAnswers(kept.answers, store=None))
        begun = {(each.deal, each.side) for each in kept.answers if each.call == 0}
        for game in kept.games.keys() - begun:
            ends[game] = 0
    work, is_checked = _sample(kept, ends)
    try:
        spread(match, work, terms, compare)
    except NotKept:
        raise _refusal(kept, "a language model is asked other questions") from None


def _follow_again(kept: Kept) -> None:
    """Against an agent that does not repeat, the others are asked along the kept actions."""
    match, game = kept.match, kept.match.setup.game
    for deal, side in _share([*zip(*kept.batch_ends.nonzero(), strict=True)]):
        seats, seed, players = match.sides[side], match.seed + int(deal), {}
        for seat in range(game.seats):
            each = match.lineup[match.holder(seats, seat)]
            if not isinstance(each, str | Wrapped | ChatAgent) and repeats(each):
                players[seat] = Player(each, (seat - seats[0]) % game.seats, may_offend=True)
        table = Batch(replace(match.setup, opponent=None), 1, match.step_limit, redeals=False)
        table.tables["plays_past_limit"] = True
        table.keep_logs()
        table.reset(seeds=[seed], decks=match.decks and [match.decks[deal]])
        for player in players.values():
            player.reset({0: seed})
        for action in kept.actions[deal, side].astype(np.int64)[:, None]:
            asked = players.get(int(table.state().seat))
            if action < 0:
                break
            if asked and asked.act(table) != action:
                raise _refusal(kept, f"deal {deal} goes differently")
            table.advance(action)


def _sample(kept: Kept, ends: np.ndarray) -> tuple[list[Deals], np.ndarray]:
    """The work of playing a share of the games again, and which of its games are to be compared."""
    match, size, is_checked = kept.match, kept.match.deals_at_once, np.zeros(ends.shape, bool)
    if match.shares_random_numbers:  # so that only a whole batch goes as it went
        work = []
        for side, of_side in enumerate(ends.T):
            for first in _share([*np.unique(of_side.nonzero()[0] // size * size)], size):
                # Two calls may have left games of one batch, and then the longer one counts.
                own = of_side[first : first + size]
                is_checked[first : first + size, side] = own == own.max()
                work.append(match.deals(side, np.arange(first, own.max())))
        return work, is_checked
    deals, sides = ends.nonzero()
    chosen = _share(range(len(deals)))
    is_checked[deals[chosen], sides[chosen]] = True
    numbers = [each.nonzero()[0] for each in is_checked.T]
    return [
        match.deals(side, each[first : first + size])
        for side, each in enumerate(numbers)
        for first in range(0, len(each), size)
    ], is_checked


def _share(items: Sequence[Any], games_in_each: int = 1) -> list[Any]:
    return _spread(items, max(ceil(len(items) / _ONE_IN), ceil(_AT_LEAST / games_in_each)))


def _spread(items: Sequence[Any], count: int) -> list[Any]:
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]


def _refusal(kept: Kept, what: str) -> BadInput:
    players = " against ".join(filter(None, (kept.match.name, kept.match.opponent_name)))
    return BadInput(
        f"with {players}, {what} now. Choose another folder; or if an agent is unchanged but "
        "cannot repeat its games, give it the attribute `repeats = False`"
    )
