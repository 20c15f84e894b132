"""`card-envs advise`."""

import json
from typing import Annotated, Any

import typer

from card_agents.evaluation import advice as advising
from card_agents.kit import dialogue_for
from card_agents.kit.advice import shown
from card_agents.kit.dialogue import Dialogue
from card_agents.players.catalog import agent_named
from card_agents.players.catalog.entrants import name_of
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.positions import read_position_argument
from card_envs.core.checks import BadInput, notice, trusted
from card_envs.core.game import Game
from card_envs.registry import setup_for
from card_envs.render.text import aligned

from . import person
from .arguments import AsJson, EnvId, Options, Settings, Trust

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
    load_files([agent])
    fields, game = read_position_argument(position), setup_for(env_id, options).game
    estimator = estimator_of(agent, game, setting, trust)
    advice = advising.advise(env_id, fields, agent=estimator, env_options=options)
    as_read = json.dumps(advice.position)
    if as_json:
        notice(f"the position is read as {as_read}")
        objects = [each._asdict() | {"exact": advice.exact} for each in advice]
        objects[0] |= {"line": advice.line} if advice.line else {}
        print(json.dumps(objects, indent=2))
        return
    words = dialogue_for(game, language)
    rows = [[words.move_name(move), shown(value, advice.exact)] for move, value in advice]
    heading = [words.say("move", "着法"), words.say("expected reward", "期望回报")]
    person.tell(words.say(f"The position as read: {as_read}\n", f"读入的局面：{as_read}\n"))
    person.tell("\n".join(aligned([heading, *rows])))
    person.tell("\n" + basis(advice.agent, words, agent, options.get("opponent")))
    if advice.line:
        wins = "A winning line:", "必胜走法："
        loses = "Every move loses against best play, such as:", "对方应对正确时必败，例如："
        person.tell(words.say(*(wins if advice[0].value > 0 else loses)))
        moves = [[words.seat_name(seat), words.move_name(move)] for seat, move in advice.line]
        person.tell("\n".join(f"  {line}" for line in aligned(moves)))


def estimator_of(name: str | None, game: Game, pairs: list[str] | None, trust: bool) -> Any:
    if name is not None:
        return agent_named(trusted(name, trust), game, **read_pairs("--set", pairs))
    if pairs:
        raise BadInput("--set is for the agent that --agent names")
    return None


def basis(agent: str | None, words: Dialogue, own: str | None, opponent: str | None = None) -> str:
    if agent is None:
        given = words.exactness(own and name_of(own), opponent and name_of(opponent))
        return words.say(f"The values are exact, {given}.", f"以上数值是精确值（{given}）。")
    return words.say(
        f"Values with ≈ are estimates by {agent}.", f"带 ≈ 的数值是 {agent} 的估计值。"
    )
