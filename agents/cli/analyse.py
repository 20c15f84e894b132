"""`card-envs analyse`."""

import heapq
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from card_agents.evaluation.analysis import Analyst, Choice, open_choices
from card_agents.evaluation.progress import Progress
from card_agents.kit import dialogue_for
from card_agents.kit.advice import shown
from card_agents.kit.bout import Bout
from card_agents.kit.dialogue import Dialogue
from card_agents.players.catalog.entrants import name_of
from card_agents.players.catalog.imported import load_files
from card_agents.storage.record import read_record
from card_envs.core.checks import BadInput, check_whole, quoted
from card_envs.render.text import aligned

from . import person
from .advise import Estimator, basis, estimator_of
from .arguments import AsJson, Settings, Trust
from .replay import checked

_WORST = 5
_RANGE = re.compile(r"(\d{1,9})(?:(-)(\d{1,9})?)?")


def analyse(
    file: Annotated[Path, typer.Argument(metavar="RECORD", help="A game's record.")],
    seat: Annotated[int | None, typer.Option(metavar="N", help="One seat's choices alone.")] = None,
    moves: Annotated[str, typer.Option(metavar="FIRST-LAST", help="These moves alone.")] = "1-",
    agent: Estimator = None,
    setting: Settings = None,
    as_json: AsJson = False,
    lang: person.Lang = None,
    trust: Trust = False,
) -> None:
    """Show what each choice of a recorded game cost, by what its seat knew."""
    load_files([agent])
    language, record, numbers = person.read_language(lang), read_record(file), _numbers_in(moves)
    end = checked(record, file, language)
    if numbers.start > max(len(record.moves), 1):
        raise BadInput(f"--moves begins at {numbers.start}, and the game has {len(record.moves)}")
    if seat is not None:
        check_whole("--seat", seat, 0, end.game.seats - 1)
    estimator = estimator_of(agent, end.game, setting, trust)
    analyst, choices = Analyst(record, estimator), []
    turns = [
        *open_choices(record, lambda number, mover: number in numbers and seat in (None, mover))
    ]
    with Progress("choices analysed", len(turns)) as progress:
        for each in turns:
            choices.append(analyst.judged(*each))
            progress.advance(1)
    if as_json:
        print(json.dumps(list(map(asdict, choices)), indent=2))
    else:
        _report(choices, end, dialogue_for(end.game, language), agent)


def _numbers_in(text: str) -> range:
    found = _RANGE.fullmatch(text.strip())
    numbers = found and range(int(found[1]), int(found[3] or (10**9 if found[2] else found[1])) + 1)
    if not numbers:
        raise BadInput(f"--moves takes numbers such as 20-40, 20- or 20, not {quoted(text)}")
    return numbers


def _counts(choice: Choice) -> bool:
    """An estimated loss that shows as zero is none."""
    return bool(choice.loss if choice.exact else round(choice.loss, 2))


def _report(choices: list[Choice], end: Bout, words: Dialogue, own_agent: str | None) -> None:
    if not choices:
        person.tell(words.say("There was no choice to make.", "没有需要选择的着法。"))
        return
    person.tell(_table(choices, words))
    if worst := heapq.nlargest(_WORST, filter(_counts, choices), key=lambda each: each.loss):
        person.tell(words.say("\nThe worst choices:", "\n损失最大的几步："))
        person.tell(_table(worst, words))
    person.tell("")
    for seat in sorted({each.seat for each in choices}):
        own = [each for each in choices if each.seat == seat]
        loss = shown(sum(each.loss for each in own), all(each.exact for each in own), "")
        name = words.player(end, seat)
        best = sum(not _counts(each) for each in own)
        person.tell(
            words.say(
                f"{name}: the best move in {best} of {len(own)} choices; lost {loss} in all",
                f"{name}：{len(own)} 次选择中 {best} 次最佳，共损失 {loss}",
            )
        )
        for sentence in dict.fromkeys(_basis(each, end, words, own_agent) for each in own):
            person.tell(f"  {sentence}")


def _basis(choice: Choice, end: Bout, words: Dialogue, own_agent: str | None) -> str:
    if choice.exact or choice.agent:
        sentence = basis(choice.agent, words, own_agent, choice.opponent)
    else:
        given = words.exactness(own_agent and name_of(own_agent), None)
        sentence = words.say(
            f"Values with ≈ hold only {given}.", f"带 ≈ 的数值是估计值（{given}）。"
        )
    if choice.exact or end.game.seats == 1 or not any(end.players):
        return sentence
    if choice.opponent:
        return sentence + words.say(
            f" They are against {choice.opponent}.", f"对手是 {choice.opponent}。"
        )
    return sentence + words.say(
        " They are not against the record's own opponents.", "这些数值并非针对记录中的对手。"
    )


def _table(choices: list[Choice], words: Dialogue) -> str:
    heading = words.say(
        "no.,seat,move,best,its value,loss", "步数,座位,着法,最佳,最佳的期望回报,损失"
    )
    rows = [heading.split(",")] + [
        [
            str(each.number),
            words.seat_name(each.seat),
            words.move_name(each.move),
            words.move_name(each.best),
            shown(each.value, each.exact),
            shown(each.loss, each.exact, "") if each.loss else "",
        ]
        for each in choices
    ]
    return "\n".join(aligned([row[:1] + row[1 + (words.game.seats == 1) :] for row in rows]))
