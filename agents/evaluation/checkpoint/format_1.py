"""Reads the checkpoints of release 0.2.0 as today's."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.evaluation.answers import KeptAnswer
from card_agents.evaluation.match import Match, Outcome, PlayedGame
from card_agents.evaluation.scoresheet import Scoresheet
from card_agents.kit.bout import FORFEIT, Bout
from card_agents.players.catalog.entrants import label_of
from card_agents.players.catalog.names import split_name
from card_agents.players.chat import ChatAgent
from card_agents.players.wrapped import without_wrappers
from card_envs.core.checks import BadInput, notice
from card_envs.seating.player import forfeits

from .identity import digest, identity
from .journal import Games, Kept

EPISODES = "episodes of format 1"


def has_begun(folder: Any) -> bool:
    """Whether this checkpoint began in format 1, where a tournament's names ordered its matches."""
    if not (folder and (path := Path(folder, "checkpoint.json")).is_file()):
        return False
    return bool(re.search(b'"format": 1,|format 1"', path.read_bytes()))


def described(stored: dict[str, Any], match: Match) -> dict[str, Any]:
    """Names and settings were apart. Playing takes the place of the digest of the weights."""
    new = identity(match, stored["episodes"])
    old = {key: stored.get(key, new[key]) for key in new} | {EPISODES: stored["episodes"]}
    old["on_illegal"] = old["on_illegal"].replace("ignore", "lose")
    agent, *others = (split_name(label_of(each).shown)[0] for each in match.lineup)
    for key, name in {"agent": agent, "opponent": ", ".join(others)}.items():
        old[key] = new[key] if old[key] == name else old[key]
    # The digest held the bytecode of a function without a name.
    has_names = not {"<lambda>", "partial"} & {agent, *others}
    if has_names and old["agent"] == new["agent"] and stored["settings"] != _settings(match):
        raise BadInput("it has other settings; choose another folder")
    return old


def _settings(match: Match) -> str:
    seats, settings = match.setup.game.seats, list[Any]()
    for holder in (min(place, len(match.labels) - 1) for place in range(seats)):
        if isinstance(agent := without_wrappers(match.lineup[holder]), ChatAgent):
            options = getattr(agent.complete, "options", None)
            settings.append([_prompt_version(agent), agent.retries, options])
        elif not isinstance(agent, str):
            given = match.labels[holder].settings.items()
            settings.append(sorted(each for each in given if each[0] != "seed"))
    return digest(settings)


def _prompt_version(agent: Any) -> str | None:
    if not isinstance(agent, ChatAgent):
        return None
    return agent.prompt_version if agent.prompt else f"1-{agent.language}"


def add_line(kept: Kept, line: Games, episodes: int) -> None:
    """A game whose verdict may have changed is played again, or judged again if it was paid for."""
    match, line.episodes = kept.match, episodes
    # The actions were the bits of a number, from the lowest on, and then a one.
    trails = line.values.pop("trail", ())
    line.actions = [[*map(int, f"{int(each or 1):b}"[:0:-1])] for each in trails]
    values = line.outcome().values
    if match.has_rival:
        line.values["rival_win"] = (
            1 - values["win"] - values["draw"] - values["unfinished"]
        ).tolist()
    kept.add_line(line)
    changed = values["illegal"] + values.get("rival_illegal", 0) > 0
    changed |= any(map(forfeits, match.agents[1:]))
    if not type(match.setup.game).__module__.startswith("card_envs."):  # which name their winners
        changed |= values["win"] == 0
    if match.chat_agents:
        kept.prompt_versions = [*map(_prompt_version, match.lineup)]
        for game, is_changed in zip(line.games, changed, strict=True):
            kept.answers += [
                _first_answer(game.seed - match.seed, line.side, each) for each in game.chats
            ]
            if is_changed:
                kept.add(_judged_again(match, line.side, game))
    else:
        kept.batch_ends[np.array(line.deals)[changed], line.side] = 0


def _first_answer(deal: int, side: int, chat: dict[str, Any]) -> KeptAnswer:
    """It can be asked again as a check, but no game is replayed from it."""
    messages = chat["messages"]
    place = [each["role"] for each in messages].index("assistant")
    return KeptAnswer(
        deal, side, -1, chat["seat"], messages[:place], {"text": messages[place]["content"]}
    )


def _judged_again(match: Match, side: int, game: PlayedGame) -> Outcome:
    """It ends at its first forfeit, which `on_illegal="ignore"` may have passed over."""
    bout, chats = Bout(match.record(game)), iter(game.chats)
    speakers = {each["seat"] for each in game.chats}
    for move in game.moves:
        is_asked = bout.seat in speakers and len(bout.legal_moves()) > 1
        if is_asked and next(chats)["move"] is None:
            break
        bout.play(move)
    forfeit = game.forfeit or any(each["move"] is None for each in game.chats)
    if forfeit and not bout.over:
        bout.play(FORFEIT)
    game = game._replace(moves=game.moves[: len(bout.moves)], forfeit=forfeit)
    values = match.values_of(side, bout.batch, bout.points[None])
    return Outcome(side, np.array([game.seed - match.seed]), values, bout.batch.actions(), [game])


def keep_prompts_apart(kept: Kept, sheet: Scoresheet, episodes: int) -> None:
    """Games under the first prompt give their own figures, and are joined by no others."""
    if kept.prompt_versions == sheet.prompt_versions:
        return
    match, played = sheet.match, kept.played[: sheet.match.episodes]
    if match.episodes > episodes or not played.any() or (match.has_rival and not played.all()):
        raise BadInput(
            f"it has {kept.played.sum():,} games of {episodes:,} episodes under version 1 of the "
            "prompt, and can get no more; choose another folder"
        )
    if not played.all():
        notice(
            f"version 1 of the prompt gets no more games, so these figures are of {played.sum()}"
        )
    sheet.prompt_versions, sheet.is_closed = kept.prompt_versions, True
    # The format does not say which server answered.
    settings = (
        {k: v for k, v in each.settings.items() if k != "base_url"} for each in match.labels
    )
    labels = (replace(each, settings=own) for each, own in zip(match.labels, settings, strict=True))
    sheet.match = replace(match, labels=tuple(labels))
