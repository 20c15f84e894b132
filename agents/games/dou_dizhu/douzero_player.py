"""Any of our agents as a player in the `douzero` package's own engine."""

import os
from collections import Counter
from typing import Any

import numpy as np

from card_agents.players.catalog import agent_named
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.actions import FIRST_KICKER, KICKER_COPIES, KICKERS, MAIN_CARDS, PASS
from card_envs.dou_dizhu.counts import RANK_NAMES, to_text
from card_envs.dou_dizhu.deals import RANK_OF_CODE, deck_of
from card_envs.dou_dizhu.rules import SEATS
from card_envs.env import CardEnv
from card_envs.seating.player import ONLY_ROW, Calls, Player

from .outsiders import POSITIONS, codes_of

_MAIN_PARTS = [Counter(to_text(cards)) for cards in MAIN_CARDS[:PASS]]


class DouZeroPlayer:
    """`act(infoset)` reads only what the seat may know, though the infoset shows every hand.

    Where that engine forbids the agent's move, as it does some planes, the player passes.
    """

    def __init__(self, agent: Any) -> None:
        self._env = CardEnv(DouDizhu, bidding=False, opponent=None)
        game = self._env.batch.game
        agent = agent_named(agent, game) if isinstance(agent, str | os.PathLike) else agent
        self._players = {each: Player(agent, 0, Calls.ONE_BY_ONE) for each in POSITIONS}
        for seat, player in enumerate(self._players.values()):
            player.check_fit(game, seat)

    def act(self, infoset: Any) -> list[int]:
        batch, player = self._env.batch, self._players[infoset.player_position]
        if len(infoset.card_play_action_seq) < SEATS:
            player.reset({0: None})
        self._env.reset(options={"deck": _deck_like(infoset)})
        for move in infoset.card_play_action_seq:  # that engine allows a few more than our rules
            for action in _actions_of(_ranks(move)):
                batch.answer(ONLY_ROW, np.array([action], np.int64))
        actions: list[int] = []
        while not actions or (text := batch.game.move_text(actions)) is None:
            chosen = player.act(batch)
            actions.append(int(chosen[0]))
            batch.answer(ONLY_ROW, chosen)
        allowed = infoset.legal_actions
        return codes_of(text) if codes_of(text) in allowed else min(allowed, key=len)


def _ranks(codes: list[int]) -> Counter[str]:
    return Counter(RANK_OF_CODE[code] for code in codes)


def _actions_of(move: Counter[str]) -> list[int]:
    if not move:
        return [PASS]
    for main, cards in enumerate(_MAIN_PARTS):
        kickers, copies = move - cards, int(KICKER_COPIES[main])
        fits = cards <= move and kickers.total() == KICKERS[main] * copies
        if fits and not any(count % copies for count in kickers.values()):
            ranks = sorted(map(RANK_NAMES.index, kickers.elements()))[:: copies or 1]
            return [main, *(FIRST_KICKER + rank for rank in ranks)]
    raise ValueError(f"{''.join(move.elements())} is no move of Dou Dizhu")


def _deck_like(infoset: Any) -> list[str]:
    """A deck that fits what the seat knows. The cards that it cannot see go anywhere."""
    played = [_ranks(infoset.played_cards[each]) for each in POSITIONS]
    kept = _ranks(infoset.three_landlord_cards)  # the bottom cards that are not yet played
    own = POSITIONS.index(infoset.player_position)
    hands = [Counter(each) for each in played]
    hands[own] += _ranks(infoset.player_hand_cards)
    if own:
        hands[0] += kept
    unseen = (_ranks(infoset.other_hand_cards) - (kept if own else Counter())).elements()
    pool = sorted(unseen)
    for hand, size in zip(hands, (20, 17, 17), strict=True):
        hand.update(pool.pop() for _ in range(size - hand.total()))
    # The engine forgets a bottom card once its rank is played, so played ones stand for it.
    gone = sorted(played[0].elements(), key=lambda rank: rank not in kept)
    bottom = [*kept.elements(), *gone][:3]
    hands[0] -= Counter(bottom)
    return deck_of([*([*hand.elements()] for hand in hands), bottom])
