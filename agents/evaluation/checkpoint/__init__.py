"""Keeps an evaluation's finished games in a folder, so that the same call plays only the rest.

`checkpoint.json` has the format's number, and says which matches the folder is for. Match N has
the journal `games-N.jsonl`, to which its games are appended as they end.
"""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from card_agents.evaluation.answers import KeptAnswer, KeptAnswers
from card_agents.evaluation.match import Match
from card_agents.evaluation.scoresheet import Scoresheet
from card_agents.evaluation.terms import Terms
from card_agents.players.wrapped import without_wrappers
from card_agents.storage.claiming import held, is_leftover
from card_agents.storage.formats import decode
from card_agents.storage.writing import write_whole
from card_envs.core.checks import BadInput, notice, with_context

from . import format_1
from .identity import identity
from .journal import Games, Kept, append_line, read_lines
from .replaying import check_by_playing
from .weights import weights_of

FORMAT = 2
_DESCRIPTION = "checkpoint.json"


class _Description(msgspec.Struct):
    format: int
    matches: list[dict[str, Any]]
    weights: list[list[str]] = []
    """For each player, the digests of its arrays that playing has not changed."""


@contextlib.contextmanager
def checkpoint_in(terms: Terms, sheets: Sequence[Scoresheet]) -> Iterator["Checkpoint | None"]:
    """Give the sheets the games that the checkpoint holds, if the terms name one."""
    if terms.checkpoint is None:
        yield None
        return
    if any(sheet.match.carries_state for sheet in sheets):
        raise BadInput(
            "these wrappers carry state from game to game, or draw unseeded random numbers, so a "
            "resumed evaluation would give another result; freeze them, or leave out the checkpoint"
        )
    folder = Path(terms.checkpoint)
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and a checkpoint is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with held(folder, "evaluating"):
        checkpoint = Checkpoint(folder, sheets, terms)
        try:
            yield checkpoint
        except BaseException:
            if any(folder.glob("games-*")):
                notice(f"{folder} has the finished games; the same command plays the rest")
            raise
        finally:
            checkpoint.close()


class Checkpoint:
    """A folder that is refused, or that gets no new game, is left as it was."""

    def __init__(self, folder: Path, sheets: Sequence[Scoresheet], terms: Terms) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._has_grown = self._is_full = False
        self._journals = {sheet: folder / f"games-{n}.jsonl" for n, sheet in enumerate(sheets)}
        seated = (zip(each.match.labels, each.match.lineup, strict=True) for each in sheets)
        players = {id(label): agent for label, agent in chain.from_iterable(seated)}
        self._players = [*map(without_wrappers, players.values())]
        self._weights = [*map(weights_of, self._players)]
        self._matches: list[dict[str, Any]] = []
        self.kept: list[Kept] = []
        if (folder / _DESCRIPTION).exists():
            self._resume(sheets, terms)
        elif all(map(is_leftover, folder.iterdir())):
            self._matches = [identity(sheet.match, sheet.match.episodes) for sheet in sheets]
            self._describe()
        else:
            raise BadInput(f"{folder} is neither empty nor a checkpoint; choose another folder")
        for number, sheet in enumerate(sheets):
            if sheet.match.chat_agents:
                answers = self.kept[number].answers if self.kept else []
                store = partial(self.append, sheet)
                sheet.match = replace(sheet.match, answers=KeptAnswers(answers, store))

    def _resume(self, sheets: Sequence[Scoresheet], terms: Terms) -> None:
        try:
            stored = decode((self._folder / _DESCRIPTION).read_bytes(), _Description, FORMAT)
        except BadInput as error:
            raise BadInput(f"{self._folder / _DESCRIPTION} {error}") from None
        refusing = partial(with_context, f"{self._folder} is the checkpoint of another match")
        with refusing():
            self._compare(stored, [sheet.match for sheet in sheets])
        self.kept = [*map(self._read, sheets, self._matches)]
        with refusing():
            for kept, sheet, old in zip(self.kept, sheets, stored.matches, strict=True):
                format_1.keep_prompts_apart(kept, sheet, old["episodes"])
            check_by_playing(self.kept, terms)
        for kept, sheet in zip(self.kept, sheets, strict=True):
            kept.hand_over(sheet)

    def _compare(self, stored: _Description, matches: list[Match]) -> None:
        if len(stored.matches) != len(matches):
            raise BadInput("it has another number of agents; choose another folder")
        for old, match in zip(stored.matches, matches, strict=True):
            if type(old.get("episodes")) is not int:
                raise BadInput("it gives no number of episodes")
            old = format_1.described(old, match) if stored.format == 1 else old
            for key, value in identity(match, old["episodes"]).items():
                if old.get(key) != value:
                    change = f"{key} {old.get(key)!r}, not {value!r}"
                    raise BadInput(f"it has {change}; choose another folder")
            is_longer = match.episodes > old["episodes"]
            self._matches.append(old | identity(match, match.episodes) if is_longer else old)
        for old_weights, weights in zip(map(set, stored.weights), self._weights, strict=False):
            # An array that only one of them has may be a cache.
            if old_weights - weights and weights - old_weights:
                raise BadInput(
                    "it has weights that the players have not. Choose another folder; or if an "
                    "agent holds arrays that it does not play with, such as a target network or a "
                    "buffer, delete those from it"
                )

    def _read(self, sheet: Scoresheet, described: dict[str, Any]) -> Kept:
        kept, path = Kept(sheet.match, described["episodes"]), self._journals[sheet]
        lines = read_lines(path)
        try:
            for line in lines:
                if isinstance(line, KeptAnswer):
                    kept.answers.append(line)
                elif line.episodes is None:
                    format_1.add_line(kept, line, described[format_1.EPISODES])
                else:
                    kept.add_line(line)
        except (LookupError, ValueError) as error:
            raise BadInput(f"{path} is damaged ({error})") from None
        return kept

    def append(self, sheet: Scoresheet, line: Games | KeptAnswer) -> None:
        """A full disk ends the journals, but not the evaluation."""
        with self._lock:
            try:
                if not self._has_grown:
                    self._has_grown = True
                    self._describe()
                if not self._is_full:
                    append_line(self._journals[sheet], line)
            except OSError as error:
                self._is_full = True
                notice(f"cannot keep more games in {self._folder} ({error.strerror}); play goes on")

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._has_grown:
                self._describe()

    def _describe(self) -> None:
        for weights, player in zip(self._weights, self._players, strict=True):
            with contextlib.suppress(RuntimeError):  # a game's thread may change what is walked
                weights &= weights_of(player)
        description = _Description(FORMAT, self._matches, [*map(sorted, self._weights)])
        text = json.dumps(msgspec.to_builtins(description), indent=2)
        write_whole(self._folder / _DESCRIPTION, text.encode())
