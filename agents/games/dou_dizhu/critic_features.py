"""What the critic is told in training: all three hands.

Seats are counted from the landlord, so that one position and the next look alike whoever is to
act. In the bidding they are counted from seat 0.
"""

from typing import Any

import numpy as np

from card_envs.core.layout import Layout
from card_envs.core.records import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import NOTHING, PASS
from card_envs.dou_dizhu.counts import WHOLE_DECK, size
from card_envs.dou_dizhu.observation import seen_in_observation
from card_envs.dou_dizhu.planning import plan_hand
from card_envs.dou_dizhu.rules import NOBODY, SEATS, seat_after
from card_envs.jit import compiled
from card_envs.jit.arrays import zeros_beside
from card_envs.jit.rows import for_rows

from .features import (
    DECK,
    FEW,
    MAIN_SIZE,
    SUMMARY_SIZE,
    copy_values,
    pack,
    rivals_of,
    write_copies,
    write_main,
    write_number,
    write_summary,
)
from .odds import ODDS_SHAPE, beating_chance, fill_odds

STAKE_SIZE = fields.TO_BEAT_CARDS - fields.BID

SEAT = Layout()
HAND = SEAT.add("hand", DECK)
SUMMARY = SEAT.add("summary", SUMMARY_SIZE)
LEFT = SEAT.add("cards_left", FEW + 1)
TO_ACT = SEAT.add("to_act")
TO_BEAT_BY = SEAT.add("played_the_move_to_beat")
CAN_BEAT = SEAT.add("can_beat")
BID = SEAT.add("bid_so_far")
COST_AS_LANDLORD = SEAT.add("cost_with_bottom_cards")
SEAT_SIZE = SEAT.size

TABLE = Layout()
ALL_SEATS = TABLE.add("seats", SEATS * SEAT_SIZE)
TO_BEAT = TABLE.add("to_beat", MAIN_SIZE)
IN_BIDDING = TABLE.add("in_bidding")
STAKE = TABLE.add("stake", STAKE_SIZE)
TABLE_SIZE = TABLE.size


@compiled
def _write_table(
    out: np.ndarray, observation: np.ndarray, hands: np.ndarray, seat: int, odds: np.ndarray
) -> int:
    """Returns the seat that the others are counted from."""
    seen = seen_in_observation(observation)
    to_beat, bidding = seen.turn.to_beat, seen.landlord == NOBODY
    first = 0 if bidding else seat_after(seat, seen.landlord)
    held = pack(hands[seat]), pack(hands[seat_after(seat, 1)]), pack(hands[seat_after(seat, 2)])
    for other in range(SEATS):
        fill_odds(odds[other], held[other], 0, size(held[other]))
    for other in range(SEATS):
        part = out[ALL_SEATS + (seat + other - first) % SEATS * SEAT_SIZE :]
        write_copies(part, HAND, held[other], 4)
        rivals = rivals_of(other, seen.landlord, odds, seen.cards_left)
        write_summary(part[SUMMARY:], held[other], rivals)
        write_number(part, LEFT, seen.cards_left[other])
        part[TO_ACT], part[TO_BEAT_BY] = other == 0, other == seen.to_beat_by
        if NOTHING < to_beat < PASS:
            part[CAN_BEAT] = beating_chance(odds[other], seen.cards_left[other], to_beat)
        if bidding:
            bottom = WHOLE_DECK - held[0] - held[1] - held[2]
            part[COST_AS_LANDLORD] = plan_hand(held[other] + bottom)[0].cost / 25
            for bid in range(fields.BID_CHOICES):
                part[BID] += bid * observation[fields.BIDS + other * fields.BID_CHOICES + bid]
    write_main(out, TO_BEAT, to_beat)
    out[IN_BIDDING] = bidding
    copy_values(out, STAKE, observation, fields.BID, STAKE_SIZE)
    return first


@compiled
def _describe_table(
    game: int, observations: Array, hands: Array, seats: Array, odds: Array, out: tuple[Array, ...]
) -> None:
    tables, firsts = out
    firsts[game] = _write_table(
        tables[game], observations[game], hands[game], seats[game], odds[game]
    )


def describe_tables(observations: Any, hands: Any, seats: Any) -> tuple[Any, Any]:
    """A row for each game, and the seat that each row counts from."""
    count = len(observations)
    odds = zeros_beside(seats, (count, *ODDS_SHAPE), np.float32)
    out = zeros_beside(seats, (count, TABLE_SIZE), np.float32), zeros_beside(seats, count, np.int64)
    for_rows(_describe_table, count, observations, hands, seats, odds, out)
    return out
