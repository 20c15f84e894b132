"""Graded positions: a prompt, and the value of every legal move."""

import contextlib
import itertools
import math
import os
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from card_agents.kit import kit_for
from card_agents.kit.advice import Advice
from card_agents.kit.bout import Bout
from card_agents.players.chat import ChatAgent
from card_agents.processes import in_workers, packed, signals_as_interrupts
from card_agents.storage.record import Record, parse_record
from card_agents.storage.rows import FORMAT, Row, kept_in
from card_envs.core.checks import BadInput, check_whole, quoted
from card_envs.core.language import IllegalMove, Language
from card_envs.seating.opponents import is_the_house
from card_envs.seating.turns import Turn, turn_at

from .advice import Adviser
from .cores import core_count
from .playing import play
from .progress import Progress
from .scoresheet import Scoresheet
from .seeds import TRAINING
from .terms import Terms

_MOST_FRUITLESS_GAMES, _MOST_DEALS_AT_ONCE = 1000, 128
_ROUNDING = 1e-5  # a network's sums depend on the number of threads, and a worker has fewer
_Found = tuple[Row, Turn, Advice | None]
"""A row without its values, its turn, and the exact advice if there is any."""


def dataset(
    env_id: str,
    rows: int,
    *,
    agent: Any = None,
    seed: int = 0,
    env_options: dict[str, Any] | None = None,
    language: Language = "en",
    prompt: Any = None,
    endgames: bool = False,
    estimator: Any = None,
    out: str | os.PathLike[str] | None = None,
) -> list[Row]:
    """Different positions with a choice, each from a game of `agent`, as rows for `grade`.

    `language` and `prompt` are those of a `ChatAgent`, and `estimator` is the `agent` of `advise`.
    With `endgames`, they are Dou Dizhu's open endgames in which the choice matters.
    `out` is a file of JSON lines that keeps the rows as they come. The same call continues it.
    """
    terms = Terms(env_id=env_id, env_options=env_options, exact=False, keeps_games=True, quiet=True)
    game, opponent, count = terms.setup.game, terms.setup.opponent, check_whole("rows", rows, 1)
    kit_for(game).check_learnable(game)
    endgame_at = kit_for(game).endgame_at if endgames else None
    if endgames and not (endgame_at and estimator is None):
        raise BadInput("only Dou Dizhu has endgames, and they are solved without an estimator")
    if terms.setup.pool:
        raise BadInput("a data set deals its own games, so it cannot keep to a pool of num_deals")
    is_usual = endgames or game.seats == 1 or opponent == game.compiled_opponents[-1]
    options = asdict(game) | ({} if is_usual else {"opponent": opponent})
    adviser = Adviser(env_id, options, estimator)
    asker = ChatAgent(str, language=language, prompt=prompt)
    rng = random.Random(check_whole("seed", seed, 0))
    agent = adviser.usual_player(terms.setup.seat) if agent is None else agent
    found: dict[str, _Found] = {}

    def take(record: Record, turn: Turn) -> bool:
        turn = replace(turn, faces_the_house=is_the_house(game, opponent) and not endgames)
        if (text := str(messages := asker.messages(turn))) in found:
            return False
        exact = adviser.exact(turn)
        if endgames and not (exact and exact[0].value > exact[-1].value):
            return False
        about = {"format": FORMAT, "env_id": record.env_id, "prompt_version": asker.prompt_version}
        found[text] = about | {"prompt": messages, "record": record.text()}, turn, exact
        return True

    with Progress("positions found", count) as progress:
        choices = (_choices(*each, rng, endgame_at) for each in _games(terms, agent, rng))
        while len(found) < count:
            tried = itertools.chain.from_iterable(itertools.islice(choices, _MOST_FRUITLESS_GAMES))
            if not any(itertools.starmap(take, tried)):
                raise BadInput(
                    f"these games of {env_id} have only {len(found):,} different positions with a "
                    "choice; ask for fewer rows, or let the agent 'random' play"
                )
            progress.advance(1)
    planned = [*found.values()]
    with signals_as_interrupts(), kept_in(out, partial(_is_start, planned, adviser)) as (done, add):
        _add_values(planned[len(done) :], adviser, add)
    return done[:count]


def grade(answer: str | list[dict[str, Any]], row: Mapping[str, Any]) -> float:
    """The value of the answer's move less the best value. The answer may be a chat that ends in it.

    An answer that names no legal move gets 1 less than the worst grade that a move can get.
    """
    if missing := {"record", "moves", "values"} - {*row.keys()}:
        raise BadInput(f"a row to grade needs the column {quoted(min(missing))} of `dataset`")
    if row.get("format", FORMAT) > FORMAT:
        raise BadInput(f"this row has format {row['format']}; upgrade card-envs to grade it")
    values, turn = dict(zip(row["moves"], row["values"], strict=True)), _turn_of(row["record"])
    best, (low, high) = max(values.values()), turn.world.game.reward_range
    text: Any = answer[-1]["content"] if isinstance(answer, list) and answer else answer
    try:
        return float(values[turn.read(text)] - best)
    except IllegalMove:
        return -1.0 - max(best - min(values.values()), high - low if high - low < math.inf else 0)


@lru_cache(1024)
def _turn_of(record: str) -> Turn:
    return turn_at(Bout.after(parse_record(record, "in this row")).batch, 0)


def _games(
    terms: Terms, agent: Any, rng: random.Random
) -> Iterator[tuple[Record, tuple[int, ...]]]:
    """Without end, with the agent's seats. They do not depend on how many are taken."""
    (match,) = terms.against_the_opponent([agent])
    first = TRAINING + int(rng.random() * TRAINING / 2)
    for size in (min(2**power, _MOST_DEALS_AT_ONCE) for power in itertools.count()):
        play([sheet := Scoresheet(replace(match, seed=first, episodes=size))], terms)
        yield from ((match.record(game), game.seats) for _, game in sorted(sheet.games.items()))
        first += size


def _choices(
    record: Record, seats: tuple[int, ...], rng: random.Random, endgame_at: Any
) -> Iterator[tuple[Record, Turn]]:
    """A game's positions that have several moves, in a random order."""
    bout, found = Bout(record), list[tuple[Record, Turn | None]]()
    for move in record.moves:
        if endgame_at and (endgame := endgame_at(bout.state)):
            found.append((replace(bout.opening, deck="", position=endgame), None))
        elif not endgame_at and bout.seat in seats:
            found.append((bout.record(), turn_at(bout.batch, 0)))
        bout.play(move)
    for position, turn in sorted(found, key=lambda _: rng.random()):
        if len((turn := turn or turn_at(Bout(position).batch, 0)).legal_moves) > 1:
            yield position, turn


def _graded(row: Row, turn: Turn, advice: Advice) -> Row:
    values = [*map(dict(advice).__getitem__, turn.legal_moves)]
    source = {"exact": advice.exact, "estimator": advice.agent or ""}
    return row | {"moves": turn.legal_moves, "values": values} | source


def _is_start(planned: list[_Found], adviser: Adviser, kept: list[Row]) -> bool:
    """A name cannot tell whose estimates they are, so the first of those is made again."""
    is_checked = False
    for own, (row, turn, advice) in zip(kept, planned, strict=False):
        if own | row != own:
            return False
        if not (advice or is_checked):
            advice, is_checked = adviser.advice(turn), True
        if advice and not _agree(own, _graded(row, turn, advice)):
            return False
    return True


def _agree(kept: Row, again: Row) -> bool:
    with contextlib.suppress(KeyError, TypeError, ValueError):  # a file may hold anything
        is_close = np.allclose(kept["values"], again["values"], rtol=_ROUNDING, atol=_ROUNDING)
        return is_close and kept | again | {"values": kept["values"]} == kept
    return False


def _add_values(found: list[_Found], adviser: Adviser, add: Callable[[Row], None]) -> None:
    turns = [turn for _, turn, exact in found if not exact]
    tasks = (packed(partial(adviser.advice, turn)) for turn in turns)
    estimates = in_workers(tasks, max(min(core_count(), len(turns)), 1), in_order=True)
    with Progress("rows graded", len(found)) as progress:
        for row, turn, exact in found:
            add(_graded(row, turn, exact or next(estimates)))
            progress.advance(1)
