"""Who plays: an evaluation's arguments, checked and turned into matches."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from card_agents.kit import kit_for
from card_agents.players.catalog import entrant_named
from card_agents.players.catalog.entrants import Entrant, label_of, sampling
from card_agents.players.chat import ChatAgent
from card_agents.players.training_env import check_training_env
from card_agents.players.wrapped import Wrap, Wrapped, under_wrappers
from card_agents.storage.decks import Decks, read_decks
from card_envs.core.checks import BadInput, check_choice, check_whole, notice, trusted, with_context
from card_envs.core.game import side_of
from card_envs.core.options import Setup
from card_envs.registry import bare_id, find, setup_for
from card_envs.seating.models import as_agent
from card_envs.seating.opponents import one_for_each_place

from .match import Match, Seats, as_option
from .seeds import MOST_EPISODES

FEW_EPISODES = 100


def _tell(error: OSError) -> None:
    notice(f"cannot write {error.filename} ({error.strerror}); the result is whole")


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The arguments of `evaluate`, and last those that only the commands and the trainers give."""

    env_id: str
    episodes: int | None = None
    seed: int = 0
    opponent: Any = None
    env_options: dict[str, Any] | None = None
    workers: int | None = None
    ray: str | None = None
    wrapper: Wrap | None = None
    deterministic: bool = True
    exact: bool = True
    decks: Decks | None = None
    trust: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    transcripts: str | os.PathLike[str] | None = None
    keeps_games: bool = False
    quiet: bool = False
    on_write_error: Callable[[OSError], None] = _tell

    def __post_init__(self) -> None:
        check_choice("deterministic", self.deterministic, (True, False))
        if self.workers is not None:
            check_whole("workers", self.workers, 1)

    @cached_property
    def setup(self) -> Setup:
        options = {} if self.opponent is None else {"opponent": self.opponent}
        setup = setup_for(self.env_id, dict(self.env_options or {}) | options)
        # An illegal action that changed nothing would let an agent stall a lost game.
        return replace(setup, on_illegal="lose") if setup.on_illegal == "ignore" else setup

    def entrant(self, player: Any) -> Entrant:
        """An agent or its name, ready to play under the wrappers of these terms."""
        agent, label = self._made(player)
        agent = under_wrappers(agent, self.env_id, self.setup.game, self.wrapper)
        if not isinstance(agent, Wrapped):
            remedy = "give its wrappers as wrapper=, or wrapper=lambda env: env to play without"
            check_training_env(agent, remedy)
        return Entrant(agent, label)

    def by_name(self, agents: Any) -> dict[str, Entrant]:
        """From one agent, a list or a dict."""
        if isinstance(agents, Mapping):
            return {str(name): self.entrant(agent) for name, agent in agents.items()}
        entrants, uses = {}, Counter[str]()
        is_one = isinstance(agents, str) or callable(agents) or not isinstance(agents, Iterable)
        given = [agents] if is_one else agents
        for agent in {each if isinstance(each, str) else id(each): each for each in given}.values():
            uses[name := (entrant := self.entrant(agent)).label.shown] += 1
            entrants[name if uses[name] == 1 else f"{name} ({uses[name]})"] = entrant
        return entrants

    def chart(self, agents: Any) -> Any:
        """A matplotlib figure of their policies."""
        if not (draw := kit_for(self.setup.game).chart):
            raise BadInput("only TenAndHalf-v0 has hit-or-stand charts")
        entrants = self.by_name(agents)
        matches = self.against_the_opponent([*entrants.values()] or ["random"])
        return draw({name: each.agent for name, each in entrants.items()}, matches[0].setup)

    def _made(self, player: Any) -> Entrant:
        if isinstance(player, str | os.PathLike):
            player = entrant_named(trusted(player, self.trust), self.setup.game, None, self.env_id)
        elif not isinstance(player, Entrant):
            player = Entrant(agent := as_agent(player), label_of(agent))
        return player if self.deterministic else sampling(player)

    def _opponent(self, player: Any) -> Entrant:
        if isinstance(player, str) and player in self.setup.game.compiled_opponents:
            return Entrant(player, label_of(player))
        with with_context("opponent"):
            entrant = self._made(player)
        remedy = "an opponent gets none, so let it be the agent, with wrapper="
        check_training_env(entrant.agent, remedy)
        return entrant

    def against_the_opponent(self, players: Sequence[Any]) -> list[Match]:
        """A match for each of the players."""
        entrants, setup, game = [*map(self.entrant, players)], self.setup, self.setup.game
        if setup.opponent is None and game.seats > 1:
            raise BadInput("an evaluation needs an opponent, so opponent cannot be None")
        is_a_list = isinstance(setup.opponent, list | tuple)
        given = one_for_each_place(game, setup.opponent)
        opponents = [*map(self._opponent, given if is_a_list else given[:1])]
        sides: tuple[Seats, ...]
        if game.teams and is_a_list:  # which names the partners too
            sides = tuple(zip(range(game.seats) if setup.seat is None else [setup.seat]))
        elif setup.seat is None:
            sides = kit_for(game).sides(game)
        else:
            sides = (side_of(game, setup.seat),)
        return self.matches([[each, *opponents] for each in entrants], sides)

    def matches(
        self, lineups: list[list[Entrant]], sides: tuple[Seats, ...], has_rival: bool = False
    ) -> list[Match]:
        """Each lineup is the agent, and then its one opponent or one for each other seat."""
        setup = replace(self.setup, seat=None) if has_rival else self.setup
        decks = None if self.decks is None else read_decks(self.decks, setup.game, self.trust)
        # Calls cost money, and records and transcripts take room, so by default they get few deals.
        asks = any(isinstance(each.agent, ChatAgent) for lineup in lineups for each in lineup)
        writes = bool(self.keeps_games or self.transcripts)
        usual = FEW_EPISODES if asks or writes else kit_for(setup.game).episodes
        most = len(decks) if decks else MOST_EPISODES
        episodes = (most if decks else usual) if self.episodes is None else self.episodes
        return [
            Match(
                env_id=bare_id(self.env_id),
                agent=agent.agent,
                setup=replace(setup, opponent=as_option([each.agent for each in opponents])),
                labels=(agent.label, *(each.label for each in opponents)),
                sides=sides,
                step_limit=find(self.env_id).step_limit,
                seed=check_whole("seed", self.seed, 0),
                episodes=check_whole("episodes", episodes, 1, most),
                decks=decks,
                # With the games in its checkpoint, a later call can still write the transcripts.
                keeps_games=writes or (asks and self.checkpoint is not None),
                is_checkpointed=self.checkpoint is not None,
                has_rival=has_rival,
            )
            for agent, *opponents in lineups
        ]
