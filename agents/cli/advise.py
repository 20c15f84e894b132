"""`card-envs advise`."""

import json
from typing import Annotated, Any

import typer

from card_agents.evaluation import advice as advising
from card_agents.kit import dialogue_for
from card_agents.kit.advice import Advice
from card_agents.kit.dialogue import Dialogue
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.positions import read_position_argument
from card_envs.core.checks import BadInput, notice, trusted
from card_envs.core.language import Language, say
from card_envs.registry import setup_for
from card_envs.render.text import aligned

from . import person
from .arguments import AsJson, EnvId, Options, Settings, Trust
from .lineup import make_agents

Estimator = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Who estimates the values. [default: the game's best]"),
]


def advise(
    env_id: EnvId,
    position: Annotated[str, typer.Option(metavar="FILE|TEXT", help="The position, as JSON.")],
    agent: Estimator = None,
    option: Options = None,
    setting: Settings = None,
    as_json: AsJson = False,
    lang: person.Lang = None,
    trust: Trust = False,
) -> None:
    """Rank the moves of a position by their values."""
    language, options = person.read_language(lang), person.env_options(option, trust)
    fields, estimator = (
        read_position_argument(position),
        estimator_of(agent, env_id, options, setting, trust),
    )
    advice = advising.advise(env_id, fields, agent=estimator, env_options=options)
    as_read = json.dumps(advice.position)
    if as_json:
        notice(f"the position is read as {as_read}")
        objects = [each._asdict() | {"exact": advice.exact} for each in advice]
        objects[0] |= {"line": advice.line} if advice.line else {}
        print(json.dumps(objects, indent=2))
        return
    words = dialogue_for(setup_for(env_id, options).game, language)
    rows = [[words.move_name(move), shown(value, advice.exact)] for move, value in advice]
    heading = [words.say("move", "着法"), words.say("expected reward", "期望回报")]
    person.tell(words.say(f"The position as read: {as_read}\n", f"读入的局面：{as_read}\n"))
    person.tell("\n".join(aligned([heading, *rows])))
    person.tell("\n" + basis(advice.agent, words, agent, options.get("opponent")))
    if advice.line:
        person.tell(_line_heading(advice, language))
        moves = [[words.seat_name(seat), words.move_name(move)] for seat, move in advice.line]
        person.tell("\n".join(f"  {line}" for line in aligned(moves)))


def estimator_of(
    name: str | None, env_id: str, options: dict[str, Any], pairs: list[str] | None, trust: bool
) -> Any:
    if name is None:
        if pairs:
            raise BadInput("--set is for the agent that --agent names")
        return None
    load_files([name])
    return make_agents([trusted(name, trust)], env_id, options, read_pairs("--set", pairs))[0].agent


def shown(value: float, exact: bool, sign: str = "+") -> str:
    return f"{value:{sign}.4f}" if exact else f"≈{value:{sign}.2f}"


def basis(agent: str | None, words: Dialogue, own: str | None, opponent: str | None = None) -> str:
    if agent is None:
        given = words.exactness(own, opponent)
        return words.say(f"The values are exact, {given}.", f"以上数值是精确值（{given}）。")
    return words.say(
        f"Values with ≈ are estimates by {agent}.", f"带 ≈ 的数值是 {agent} 的估计值。"
    )


def _line_heading(advice: Advice, language: Language) -> str:
    if advice[0].value > 0:
        return say(language, "A winning line:", "必胜走法：")
    return say(
        language, "Every move loses against best play, such as:", "对方应对正确时必败，例如："
    )
