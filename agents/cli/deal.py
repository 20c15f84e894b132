"""`card-envs deal`."""

import textwrap
from typing import Annotated

import typer

from card_agents.kit.bout import Bout
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.decks import read_deck
from card_agents.storage.record import Record
from card_envs.core.checks import BadInput
from card_envs.core.language import say
from card_envs.registry import setup_for

from . import person
from .arguments import Options


def deal(
    env_id: Annotated[str, typer.Argument(metavar="[ID]", help="An env id.")] = "DouDizhu-v0",
    seed: person.Seed = None,
    deck: person.Deck = None,
    option: Options = None,
    lang: person.Lang = None,
) -> None:
    """Shuffle and deal: in Dou Dizhu, three sorted hands and the bottom cards."""
    language, options = person.read_language(lang), read_pairs("--option", option)
    game = setup_for(env_id := person.read_id(env_id), options).game
    if deck is not None and seed is not None:
        raise BadInput("give --seed or --deck, not both")
    cards, seed = "" if deck is None else read_deck(deck, game), person.read_seed(seed)
    bout = Bout(Record(env_id, options, (None,) * game.seats, cards, seed=seed))
    shuffled = f"Deck, shuffled with seed {seed}:", f"洗牌（种子 {seed}）："
    heading = say(language, "Deck:", "牌序：") if cards else say(language, *shuffled)
    shown = textwrap.fill(bout.opening.deck, 72, initial_indent="    ", subsequent_indent="    ")
    person.tell(f"{heading}\n{shown}\n\n{game.text(bout.state, None, language)}")
