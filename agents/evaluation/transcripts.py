"""The file of `--transcripts`: a line of JSON for each of an agent's open choices."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from card_agents.catalog import name_of
from card_agents.files.writing import check_free, check_free_or_ours, write_new, write_whole
from card_envs.chat.prompts import PROMPT_VERSION, messages_for
from card_envs.env import without_opponents

from .checkpoint import checkpointed
from .job import Job
from .match import Outcome, PlayedGame

FORMAT = 1
# JSON may leave these as they are, but a terminal would obey them, or a reader split a line there.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@contextlib.contextmanager
def keeping(jobs: Sequence[Job]) -> Iterator[None]:
    """The jobs' checkpoint and transcripts. The file is written even if the games are cut short."""
    if (given := jobs[0].terms.transcripts) is None:
        with checkpointed(jobs):
            yield
        return
    path, games = Path(given), dict[tuple[int, int, int], bytes]()

    def add(number: int, outcome: Outcome) -> None:
        for game in outcome.games:
            games[number, game.seed, outcome.side] = b"".join(_lines(jobs[number], game))

    def text() -> bytes:
        return b"".join(games[key] for key in sorted(games))

    for number, job in enumerate(jobs):
        job.watchers.append(partial(add, number))
    with checkpointed(jobs):
        if not games:  # even an empty file is then not ours
            check_free(path)
        is_ours = check_free_or_ours(path, text())
        try:
            yield
        finally:
            if games:
                (write_whole if is_ours else write_new)(path, text())


def _lines(job: Job, game: PlayedGame) -> Iterator[bytes]:
    """A tournament's has the rival's choices too."""
    match = job.match
    seats = range(match.setup.game.seats) if match.has_rival else game.seats
    unrecorded = set(seats) - {each["seat"] for each in game.chats}
    for choice in (*game.chats, *_as_chats(job, game, unrecorded)):
        if choice["seat"] in seats:
            player = match.agent if choice["seat"] in game.seats else match.setup.opponent
            version = getattr(player, "prompt_version", f"{PROMPT_VERSION}-en")
            about = {"agent": name_of(player), "env_id": job.env_id, "seed": game.seed}
            line = {"format": FORMAT, **about, "prompt_version": version, **choice}
            text = json.dumps(line, ensure_ascii=False)
            yield _UNSAFE.sub(lambda each: f"\\u{ord(each[0]):04x}", text).encode() + b"\n"


def _as_chats(job: Job, game: PlayedGame, seats: set[int]) -> Iterator[dict[str, Any]]:
    """What a language model would have been asked in these seats, with the moves as answers."""
    if not seats:
        return
    env = without_opponents(job.match.setup.game)
    env.reset(options={"deck": game.deck})
    for move in game.moves:
        if env.batch.state().seat in seats and len((turn := env.turn()).legal_moves) > 1:
            messages = [*messages_for(turn, "en"), {"role": "assistant", "content": f"[{move}]"}]
            yield {"seat": turn.seat, "messages": messages, "move": move}
        for action in env.actions_for(move):
            env.step(action)
