"""Who sits where, and how each of them comes to a move."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from card_agents.kit import kit_for
from card_agents.kit.bout import Bout, seeded_deck
from card_agents.players.catalog import agent_named
from card_agents.players.wrapped import under_wrappers
from card_agents.storage.record import Players, Record
from card_envs.core.checks import BadInput, quoted
from card_envs.core.game import side_of
from card_envs.core.positions import read_position
from card_envs.registry import bare_id, setup_for

from .bots import Bot, best_agent

_SOLVER = "solver"


class Seating:
    """The id's `seat` goes to `own`, an agent or None for a person; `opponent` fills the others.

    `own` holds its partners' seats too, and a person's partner is the best agent. A list of
    opponents names the partners as well.

    `settings` are those of `own`, or of a person's opponents. With a `position`, every game starts
    there, and its seat takes the place of one that the id would draw.
    """

    def __init__(
        self,
        env_id: str,
        options: dict[str, Any],
        own: str | None,
        settings: dict[str, Any],
        position: dict[str, Any] | None = None,
    ) -> None:
        self.env_id, self.own, self._settings = bare_id(env_id), own, settings
        setup = setup_for(env_id, options)
        self.game, self._seat = setup.game, setup.seat
        self._options = asdict(self.game)
        self._position, self._is_endgame, opponent = position, False, setup.opponent
        if position is not None:
            start = read_position(position, self.game)
            self._seat = start.seat if self._seat is None else self._seat
            hides_nothing = self.game.hidden_cards(start.state, start.seat) == []
            self._is_endgame = hides_nothing and bool(kit_for(self.game).endgame_agent)
            opponent = _SOLVER if self._is_endgame and "opponent" not in options else opponent
        self._opponents = _names(opponent, self.game.seats - 1)
        self._names_partners = isinstance(setup.opponent, list | tuple) and len(setup.opponent) > 1
        self._bots: dict[tuple[int, int], Bot] = {}
        if settings and own is None and not self._opponents:
            raise BadInput(f"settings are for opponents, and {self.game.name} has none")
        for seat in range(self.game.seats) if self._seat is None else [self._seat]:
            for each, name in enumerate(self.players(seat)):
                if name is not None:
                    self._bot(seat, each)

    def own_seat(self, seed: int) -> int:
        drawn = int(np.random.default_rng(seed).integers(self.game.seats))
        return drawn if self._seat is None else self._seat

    def players(self, own_seat: int) -> Players:
        in_order = [self.own, *self._opponents]
        players = [in_order[seat - own_seat] for seat in range(self.game.seats)]
        for seat in self._partners(own_seat):
            players[seat] = self.own or best_agent(self.game, seat).name
        return tuple(players)

    def _partners(self, own_seat: int) -> tuple[int, ...]:
        return () if self._names_partners else side_of(self.game, own_seat)[1:]

    def deal(self, seed: int, deck: str | None = None) -> Bout:
        record = Record(self.env_id, self._options, self.players(self.own_seat(seed)), "")
        if self._position:
            return Bout(replace(record, position=self._position, seed=seed))
        return Bout(replace(record, deck=deck or seeded_deck(self.env_id, self._options, seed)))

    def choose(self, bout: Bout, own_seat: int, seed: int) -> str:
        """The move of the agent to act; on a person's turn, that of the best agent."""
        return self._bot(own_seat, bout.seat).choose(bout, seed)

    def win_chance(self, bout: Bout, own_seat: int) -> float | None:
        """The best agent's estimate, once it has chosen for the person."""
        return self._bot(own_seat, own_seat).win_chance(bout)

    def _bot(self, own_seat: int, seat: int) -> Bot:
        if (own_seat, seat) not in self._bots:
            self._bots[own_seat, seat] = self._new_bot(own_seat, seat)
        return self._bots[own_seat, seat]

    def _new_bot(self, own_seat: int, seat: int) -> Bot:
        name = self.players(own_seat)[seat]
        if name is None:
            hints = (
                agent_named(_SOLVER, self.game)
                if self._is_endgame
                else best_agent(self.game, seat, "ismcts")
            )
            return Bot(hints, self.game, seat, 0)
        is_own = seat == own_seat or seat in self._partners(own_seat)
        settings = self._settings if is_own == (self.own is not None) else {}
        agent = agent_named(name, self.game, **settings)
        agent = under_wrappers(agent, self.env_id, self.game)
        return Bot(agent, self.game, seat, (seat - own_seat) % self.game.seats)


def _names(opponent: Any, count: int) -> list[str]:
    names = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
    names = names * count if len(names) == 1 else names
    if len(names) != count or not all(isinstance(name, str) for name in names):
        raise BadInput(
            f"the opponent is an agent's name, or {count} of them in order of play, "
            f"not {quoted(opponent)}"
        )
    return names
