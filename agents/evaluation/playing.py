"""The games: fills scoresheets from the checkpoint and by playing, and writes the files."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from card_agents.kit import kit_for
from card_agents.players.wrapped_view import NoFixedPolicy
from card_agents.processes import signals_as_interrupts
from card_envs.engine.batch import Batch

from .checkpoint import checkpoint_in
from .checkpoint.journal import Games
from .cluster import ray_connection
from .match import Match, Outcome, PlayedGame
from .one_by_one import OneByOne
from .progress import Progress
from .result_file import ResultFile
from .scoresheet import Scoresheet
from .spread import deals_in_a_piece, spread
from .terms import Terms
from .transcripts import transcripts

Watch = Callable[[Match, list[PlayedGame]], None]


def play(
    sheets: Sequence[Scoresheet],
    terms: Terms,
    files: Sequence[ResultFile] = (),
    watch: Watch = lambda match, games: None,
) -> None:
    """The files are written even if the games are cut short. `watch` is shown each game's moves."""
    for match in (sheet.match for sheet in sheets):
        for side in range(len(match.sides)):
            OneByOne(match, side).close()  # seating the players checks that they fit
    if terms.transcripts is not None:
        files = [*files, ResultFile(Path(terms.transcripts), transcripts)]
    with ExitStack() as stack:
        if files:
            stack.enter_context(signals_as_interrupts())
        if terms.ray is not None:
            stack.enter_context(ray_connection(terms.ray))
        checkpoint = stack.enter_context(checkpoint_in(terms, sheets))
        for file in files:
            file.claim(checkpoint.kept if checkpoint else [])
        for file in files:
            stack.callback(file.write, sheets, terms.on_write_error)
        total = sum(each.played.size for each in sheets)
        with Progress("games played", total, terms.quiet) as progress:

            def keep(sheet: Scoresheet, games: Outcome) -> None:
                if checkpoint:
                    checkpoint.append(sheet, Games.of(games, sheet.match.episodes))
                progress.advance(int(np.count_nonzero(~sheet.played[games.numbers, games.side])))
                sheet.add(games)
                watch(sheet.match, games.games)

            progress.advance(sum(int(each.played.sum()) for each in sheets))
            for sheet in sheets:
                watch(sheet.match, [*sheet.games.values()])
                work = [*sheet.still_to_play(deals_in_a_piece(sheet.match, terms))]
                spread(sheet.match, work, terms, partial(keep, sheet))
        for sheet in sheets:
            _walk(sheet, terms)


def _walk(sheet: Scoresheet, terms: Terms) -> None:
    """Find the exact figures, where the game has them, or else each game's regret."""
    match, kit = sheet.match, kit_for(sheet.match.setup.game)
    if terms.exact and kit.exact:
        what = "positions asked for the exact figures (--no-exact or exact=False skips them)"
        with Progress(what, quiet=terms.quiet) as progress:
            sheet.exact = kit.exact(match.agent, match.setup, match.step_limit, progress.advance)
    # Without `exact`, only an opponent that the engine plays itself is solved.
    if sheet.exact or not kit.regrets or not (terms.exact or len(match.agents) == 1):
        return
    lost, optima = np.empty(sheet.played.shape), np.empty(len(match.sides))
    for side, (seat, *_) in enumerate(match.sides):
        dealt = Batch(replace(match.setup, opponent=None), match.episodes, redeals=False)
        seeds = range(match.seed, match.seed + match.episodes)
        dealt.reset(seeds=seeds, decks=match.decks and match.decks[: match.episodes])
        played = sheet.actions[:, side], sheet.values["reward"][:, side]
        try:
            lost[:, side], optima[side] = kit.regrets(match.setup, seat, dealt, *played)
        except NoFixedPolicy:
            return
    sheet.values["regret"] = np.where(sheet.played, lost, np.nan)
    sheet.optimum = None if match.decks else float(optima.mean())  # it is that of shuffled deals
