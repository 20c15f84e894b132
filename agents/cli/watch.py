"""`card-envs watch`."""

from typing import Annotated

import typer

from card_agents.play.saving import RecordFile, save_path
from card_agents.play.seating import Seating, best_agent
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.decks import read_deck
from card_envs.core.checks import trusted
from card_envs.core.language import say
from card_envs.registry import setup_for

from . import person
from .arguments import EnvId, Opponents, Options, Settings, Trust
from .showing import GifFile, Pace, Showing


def watch(
    env_id: EnvId,
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="As for `evaluate`. [default: the best]"),
    ] = None,
    opponent: Opponents = None,
    seat: person.Seat = None,
    seed: person.Seed = None,
    deck: person.Deck = None,
    pace: Pace = None,
    window: person.InWindow = False,
    gif: GifFile = None,
    save: person.Save = None,
    option: Options = None,
    setting: Settings = None,
    lang: person.Lang = None,
    trust: Trust = False,
) -> None:
    """Watch an agent play a game, with every hand open."""
    showing, seed = Showing(lang, pace, window, gif), person.read_seed(seed)
    env_id = person.read_id(env_id)
    options = person.env_options(option, trust, seat=seat, opponent=opponent)
    load_files([agent, *(opponent or ())])
    setup = setup_for(env_id, options)
    agent = best_agent(setup.game, setup.seat) if agent is None else agent
    seating = Seating(env_id, options, trusted(agent, trust), read_pairs("--set", setting))
    bout = seating.deal(seed, "" if deck is None else read_deck(deck, seating.game))
    file = None if save is None else RecordFile(save_path(save, seating.env_id))
    if file:
        file.save(bout.record())
    seat = seating.own_seat(seed)
    name = bout.players[seat]
    person.tell(say(showing.language, f"Agent {name}, seed {seed}", f"智能体 {name}，种子 {seed}"))
    try:
        showing.show(bout, seating.agents_moves(bout, seed), seat)
    finally:
        if file:
            file.save(bout.record())
            showing.tell_saved(file.path)
