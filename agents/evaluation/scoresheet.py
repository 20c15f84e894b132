"""The games of a match, gathered as they end."""

from collections.abc import Iterator

import numpy as np

from card_agents.kit.built_in import Exact

from .match import Deals, Match, Outcome, PlayedGame


class Scoresheet:
    """Its arrays are by deal and side, and are valid where `played`."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self.played = np.zeros((match.episodes, len(match.sides)), bool)
        self.values: dict[str, np.ndarray] = {}
        self.actions = np.zeros((*self.played.shape, 0), np.int16)
        self.games: dict[tuple[int, int], PlayedGame] = {}
        self.prompt_versions = [getattr(each, "prompt_version", None) for each in match.lineup]
        """Those under which the lineup's language models have played."""
        self.is_closed = False
        """Whether it may get no more games, although some are missing."""
        self.exact: Exact | None = None
        self.optimum: float | None = None
        """The optimal reward, where `values` has each game's `regret`."""

    @property
    def is_whole(self) -> bool:
        return bool(self.played.any() if self.is_closed else self.played.all())

    def add(self, outcome: Outcome) -> None:
        where, longest = (outcome.numbers, outcome.side), outcome.actions.shape[1]
        for name, each in outcome.values.items():
            if name not in self.values:
                self.values[name] = np.full(self.played.shape, np.nan)
            self.values[name][where] = each
        if (more := longest - self.actions.shape[2]) > 0:
            self.actions = np.pad(self.actions, [(0, 0), (0, 0), (0, more)], constant_values=-1)
        self.actions[where] = -1
        self.actions[*where, :longest] = outcome.actions
        self.games |= {(each.seed - self.match.seed, outcome.side): each for each in outcome.games}
        self.played[where] = True

    def outcome(self, side: int, numbers: np.ndarray) -> Outcome:
        """The games of these deals, as `add` takes them."""
        values = {name: each[numbers, side] for name, each in self.values.items()}
        keys = ((number, side) for number in numbers.tolist()) if self.games else ()
        games = [self.games[key] for key in keys if key in self.games]
        return Outcome(side, numbers, values, self.actions[numbers, side], games)

    def still_to_play(self, size: int) -> Iterator[Deals]:
        only_whole = self.match.shares_random_numbers
        for first in range(0, 0 if self.is_closed else len(self.played), size):
            for side, played in enumerate(self.played[first : first + size].T):
                if not played.all():
                    yield self.match.deals(side, first + np.flatnonzero(~played | only_whole))
