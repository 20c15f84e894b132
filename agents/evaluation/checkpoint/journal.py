"""A checkpoint's file for one match: a line of JSON for each group of games and each answer."""

import os
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import msgspec
import numpy as np

from card_agents.evaluation.answers import KeptAnswer
from card_agents.evaluation.match import Match, Outcome, PlayedGame
from card_agents.evaluation.scoresheet import Scoresheet
from card_envs.core.checks import BadInput


class Games(msgspec.Struct, tag="games"):
    side: int
    deals: list[int]
    values: dict[str, list[float | None]]
    games: list[PlayedGame]
    actions: list[list[int]] = []
    episodes: int | None = None
    """Those of the call that played them. Format 1 has neither these nor the actions."""

    @classmethod
    def of(cls, outcome: Outcome, episodes: int) -> "Games":
        values = {name: each.tolist() for name, each in outcome.values.items()}
        actions = [row[row >= 0].tolist() for row in outcome.actions]
        return cls(outcome.side, outcome.numbers.tolist(), values, outcome.games, actions, episodes)

    def outcome(self) -> Outcome:
        values = {name: np.array(each, np.float64) for name, each in self.values.items()}
        columns = [*zip_longest(*self.actions, fillvalue=-1)]
        actions = np.array(columns, np.int16).reshape(len(columns), len(self.deals)).T
        return Outcome(self.side, np.array(self.deals), values, actions, self.games)


class _Walk(msgspec.Struct, tag="exact"):
    """Format 1 kept the exact figures, but nothing shows that they are this agent's."""


class Kept(Scoresheet):
    """All that a journal holds, which may be more or fewer deals than are asked for now."""

    def __init__(self, match: Match, episodes: int) -> None:
        super().__init__(replace(match, episodes=max(episodes, match.episodes)))
        self.batch_ends = np.zeros(self.played.shape, np.int64)
        """Where the batch ended in which each game was played, or 0 if it must be played again."""
        self.answers: list[KeptAnswer] = []

    def batch_end(self, deals: np.ndarray, episodes: int) -> np.ndarray:
        size = self.match.deals_at_once
        return np.minimum(deals // size * size + size, episodes)

    def add_line(self, line: Games) -> None:
        self.add(outcome := line.outcome())
        ends = self.batch_end(outcome.numbers, line.episodes or 0)
        self.batch_ends[outcome.numbers, outcome.side] = ends

    def hand_over(self, sheet: Scoresheet) -> None:
        """The games that are just what playing the sheet's match would give."""
        match, deals = sheet.match, np.arange(sheet.match.episodes)
        for side, ends in enumerate(self.batch_ends[deals].T):
            fits = ends > 0
            if match.shares_random_numbers:
                fits &= ends == self.batch_end(deals, match.episodes)
            if match.keeps_games:
                fits &= [(deal, side) in self.games for deal in deals.tolist()]
            if fits.any():
                sheet.add(self.outcome(side, deals[fits]))


def read_lines(path: Path) -> list[Games | KeptAnswer]:
    """A line that a kill has torn is taken out of the file."""
    if not path.exists():
        return []
    *whole, torn = path.read_bytes().split(b"\n")
    lines = []
    for number, line in enumerate(whole, start=1):
        try:
            lines.append(msgspec.json.decode(line, type=Games | KeptAnswer | _Walk))
        except msgspec.DecodeError as error:
            raise BadInput(f"{path} is damaged in line {number} ({error})") from None
    if torn:
        os.truncate(path, path.stat().st_size - len(torn))
    return [each for each in lines if not isinstance(each, _Walk)]


def append_line(path: Path, line: Games | KeptAnswer) -> None:
    """The file is not held open, since a tournament has hundreds."""
    with path.open("ab") as file:
        file.write(msgspec.json.encode(line) + b"\n")
