"""Keeps an evaluation's finished games in a folder, so that the same call plays only the rest.

`checkpoint.json` has the format's number, and says which matches the folder is for. The games of
match N are appended to `games-N.jsonl` as they end, so a kill can tear only the last line.
"""

import contextlib
import hashlib
import inspect
import json
import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from card_agents.catalog import name_of
from card_agents.catalog.imported import BEST_RESPONSE
from card_agents.files.formats import decode
from card_agents.files.writing import write_whole
from card_agents.kit.built_in import Exact
from card_agents.players.chat import ChatAgent
from card_agents.players.wrapped import Wrapped, trial_game
from card_agents.runs.claiming import held, is_leftover
from card_agents.runs.folder import WEIGHTS
from card_envs.core.checks import BadInput, notice, quoted
from card_envs.players.models import FunctionAgent

from .job import Job
from .match import Outcome, PlayedGame

FORMAT = 1
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random
_DESCRIPTION = "checkpoint.json"
_TRIAL_GAMES = 8


class _Description(msgspec.Struct):
    format: int
    matches: list[dict[str, Any]]


class _Games(msgspec.Struct, tag="games"):
    side: int
    deals: list[int]
    values: dict[str, list[float | None]]
    games: list[PlayedGame]


class _Walk(msgspec.Struct, tag="exact"):
    exact: Exact | None


@contextlib.contextmanager
def checkpointed(jobs: Sequence[Job]) -> Iterator[None]:
    """Give the jobs the games that their checkpoint holds, and keep their new ones in it."""
    if (given := jobs[0].terms.checkpoint) is None:
        yield
        return
    if any(job.carries_state for job in jobs):
        raise BadInput(
            "these wrappers carry state from game to game, or draw unseeded random numbers, so a "
            "resumed evaluation would give another result; freeze them, or leave out the checkpoint"
        )
    for each in (each for job in jobs for each in job.match.agents if not hasattr(each, "reset")):
        if any(isinstance(value, _GENERATORS) for value in getattr(each, "__dict__", {}).values()):
            notice(
                f"{name_of(each)} has a random generator and no reset(seed), so a resumed "
                "evaluation will not repeat the games of an unbroken one"
            )
    folder = Path(given)
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and a checkpoint is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with held(folder, "evaluating"), contextlib.ExitStack() as stack:
        _claim(folder, [_identity(job) for job in jobs])
        for number, job in enumerate(jobs):
            stack.enter_context(_journal(folder / f"games-{number}.jsonl", job))
        yield


def _claim(folder: Path, matches: list[dict[str, Any]]) -> None:
    path, text = folder / _DESCRIPTION, json.dumps({"format": FORMAT, "matches": matches}, indent=2)
    if not path.exists():
        if not all(map(is_leftover, folder.iterdir())):
            raise BadInput(f"{folder} is neither empty nor a checkpoint; choose another folder")
        write_whole(path, text.encode())
        return
    try:
        stored = decode(path.read_bytes(), _Description, FORMAT).matches
    except BadInput as error:
        raise BadInput(f"{path} {error}") from None
    refusal = f"{folder} is the checkpoint of another match"
    if len(stored) != len(matches):
        raise BadInput(f"{refusal}, which has another number of agents; choose another folder")
    for old, new in zip(stored, json.loads(text)["matches"], strict=True):
        for key in (key for key in new if old.get(key) != new[key]):
            if key == "attributes":  # they may only count calls, or have been the fault
                notice(f"a player's attributes are not those that {folder} was begun with")
            else:
                change = f"{key} {quoted(old.get(key))}, not {quoted(new[key])}"
                raise BadInput(f"{refusal}: it has {change}; choose another folder")


def _identity(job: Job) -> dict[str, Any]:
    """An agent's code is left out, so that a fault in it can be mended."""
    match, decks = job.match, job.terms.given_decks
    agents = match.agents
    wrapped = [each for each in match.entrants if isinstance(each, Wrapped)]
    return {
        "id": job.env_id,
        **{name: str(value) for name, value in asdict(match.setup.game).items()},
        "on_illegal": match.setup.on_illegal,
        "step limit": match.step_limit,
        "seed": job.seed,
        "episodes": job.episodes,
        "decks": decks and _digest(decks[: job.episodes]),
        "seats": match.sides,
        "agent": job.name,
        "opponent": job.opponent_name,
        "is a tournament": match.has_rival,
        "wrappers": [_wrappers(each) for each in wrapped],
        # Only digests, since a setting may be a secret.
        "settings": _digest([_settings(each) for each in agents]),
        "weights": _digest([array.tobytes() for each in agents for array in _weights(each)]),
        "attributes": _digest([_arguments(each) for each in agents]),
    }


def _wrappers(wrapped: Wrapped) -> str:
    """Their names, and what they make of a few games, which shows their arguments."""
    with contextlib.closing(wrapped.make_env()) as env:
        games = [[*trial_game(env, seed)] for seed in range(_TRIAL_GAMES)]
        return f"{_digest(games)[:6]} {str(env).rpartition('<')[0].replace('<', ' ').strip()}"


def _settings(agent: Any) -> list[Any]:
    if isinstance(agent, ChatAgent):  # how its server is reached may change
        options = getattr(agent.complete, "options", None)
        return [agent.prompt_version, agent.retries, options, *_parts(agent.complete, agent.name)]
    parts = _parts(agent.act, agent.name) if isinstance(agent, FunctionAgent) else []
    return parts or sorted(getattr(agent, "made_with", {}).items())


def _parts(function: Any, name: str) -> list[Any]:
    """A partial function or a lambda has no name to tell it from others, so its parts count."""
    if isinstance(function, partial):
        return [getattr(function.func, "__name__", ""), function.args, function.keywords]
    if inspect.isfunction(function) and name == "<lambda>":
        code = function.__code__
        return [code.co_code, code.co_consts, code.co_names, function.__defaults__]
    return []


def _weights(agent: Any) -> list[np.ndarray]:
    """Those in the folders that its name and settings give, or else those that it holds."""
    names = [getattr(agent, "name", ""), *getattr(agent, "made_with", {}).values()]
    folders = [Path(each) for each in names if isinstance(each, str | Path) and os.path.isdir(each)]
    if files := [f for each in folders for kind in (WEIGHTS, "*.ckpt") for f in each.glob(kind)]:
        return [np.frombuffer(file.read_bytes(), np.uint8) for file in sorted(files)]
    if hasattr(getattr(agent, "player", None), "action_probability_array"):  # OpenSpiel's table
        return [agent.player.action_probability_array]
    if str(names[0]).startswith(BEST_RESPONSE):  # these tell which agent it answers
        return [np.round([*agent.gains.values()], 9)]
    module = getattr(agent, "policy", getattr(agent, "network", agent))
    if hasattr(module, "state_dict"):
        return [each.cpu().double().numpy() for each in module.state_dict().values()]
    weights = getattr(agent, "weights", None)
    return [np.asarray(weights[key]) for key in sorted(weights)] if type(weights) is dict else []


def _arguments(agent: Any) -> list[Any]:
    """The plain values that a function closes over, or that a constructor has kept."""
    is_chat = isinstance(agent, ChatAgent)
    names = () if is_chat else inspect.signature(agent.__init__).parameters
    values = [getattr(agent, name, None) for name in names]
    if inspect.isfunction(function := getattr(agent, "complete" if is_chat else "act", None)):
        values += inspect.getclosurevars(function).nonlocals.values()
    return [each for each in values if isinstance(each, int | float | str)]


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, enc_hook=_plain)).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, str | Path) else type(value).__name__


@contextlib.contextmanager
def _journal(path: Path, job: Job) -> Iterator[None]:
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    for number, line in enumerate(whole_lines, start=1):
        try:
            _restore(msgspec.json.decode(line, type=_Games | _Walk), job)
        except (msgspec.DecodeError, IndexError, ValueError) as error:
            raise BadInput(f"{path} is damaged in line {number} ({error})") from None
    needed_walk = job.needs_walk
    with path.open("ab", buffering=0) as file:
        file.truncate(sum(len(line) + 1 for line in whole_lines))
        job.watchers.append(partial(_append_games, file))
        try:
            yield
        finally:
            if needed_walk and not job.needs_walk:
                _append(file, _Walk(job.exact))


def _restore(entry: _Games | _Walk, job: Job) -> None:
    if isinstance(entry, _Walk):
        job.exact, job.needs_walk = entry.exact if job.terms.exact else None, False
    elif entry.games or not job.match.keeps_games:  # a game that lacks its moves is played again
        values = {name: np.array(each, np.float64) for name, each in entry.values.items()}
        job.keep(Outcome(entry.side, np.array(entry.deals), values, entry.games))


def _append_games(file: Any, outcome: Outcome) -> None:
    values = {name: each.tolist() for name, each in outcome.values.items()}
    _append(file, _Games(outcome.side, outcome.numbers.tolist(), values, outcome.games))


def _append(file: Any, entry: _Games | _Walk) -> None:
    """A full disk ends the journal, but not the evaluation."""
    rest = b"" if file.closed else msgspec.json.encode(entry) + b"\n"
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError as error:
        notice(f"cannot keep more games in {file.name} ({error.strerror}); the evaluation goes on")
        file.close()
