"""The input features of the perfect-information critic, which sees all three hands in training.

Seats are counted from the landlord, so that successive positions look alike whoever is to act.
In the bidding they are counted from seat 0.
"""

from typing import Any

import numpy as np

from card_envs.core.layout import Layout
from card_envs.core.structs import Array
from card_envs.dou_dizhu import observation as fields
from card_envs.dou_dizhu.actions import NOTHING, PASS
from card_envs.dou_dizhu.counts import WHOLE_DECK, size
from card_envs.dou_dizhu.decomposition import decompose
from card_envs.dou_dizhu.observation import read_observation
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
    opponents_of,
    pack,
    write_copies,
    write_main,
    write_summary,
    write_thermometer,
)
from .probabilities import HOLDINGS_SHAPE, fill_holdings, p_beats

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

CRITIC = Layout()
ALL_SEATS = CRITIC.add("seats", SEATS * SEAT_SIZE)
TO_BEAT = CRITIC.add("to_beat", MAIN_SIZE)
IN_BIDDING = CRITIC.add("in_bidding")
STAKE = CRITIC.add("stake", STAKE_SIZE)
CRITIC_SIZE = CRITIC.size


@compiled
def _write_state(
    game: int, observations: Array, hands: Array, seats: Array, outputs: tuple[Array, ...]
) -> None:
    features, firsts, scratch = outputs
    observation, seat = observations[game], seats[game]
    out, counts, holdings = features[game], hands[game], scratch[game]
    observed = read_observation(observation)
    to_beat, bidding = observed.turn.to_beat, observed.landlord == NOBODY
    first = firsts[game] = 0 if bidding else seat_after(seat, observed.landlord)
    held = pack(counts[seat]), pack(counts[seat_after(seat, 1)]), pack(counts[seat_after(seat, 2)])
    for other in range(SEATS):
        fill_holdings(holdings[other], held[other], 0, size(held[other]))
    for other in range(SEATS):
        part = out[ALL_SEATS + (seat + other - first) % SEATS * SEAT_SIZE :]
        write_copies(part, HAND, held[other], 4)
        opponents = opponents_of(other, observed.landlord, holdings, observed.cards_left)
        write_summary(part[SUMMARY:], held[other], opponents)
        write_thermometer(part, LEFT, observed.cards_left[other])
        part[TO_ACT], part[TO_BEAT_BY] = other == 0, other == observed.to_beat_by
        if NOTHING < to_beat < PASS:
            part[CAN_BEAT] = p_beats(holdings[other], observed.cards_left[other], to_beat)
        if bidding:
            bottom = WHOLE_DECK - held[0] - held[1] - held[2]
            part[COST_AS_LANDLORD] = decompose(held[other] + bottom)[0].cost / 25
            for bid in range(fields.BID_CHOICES):
                part[BID] += bid * observation[fields.BIDS + other * fields.BID_CHOICES + bid]
    write_main(out, TO_BEAT, to_beat)
    out[IN_BIDDING] = bidding
    copy_values(out, STAKE, observation, fields.BID, STAKE_SIZE)


def critic_features(observations: Any, hands: Any, seats: Any) -> tuple[Any, Any]:
    """The features of each game, and the seat that they count from."""
    count = len(observations)
    features = zeros_beside(seats, (count, CRITIC_SIZE), np.float32)
    firsts = zeros_beside(seats, count, np.int64)
    scratch = zeros_beside(seats, (count, *HOLDINGS_SHAPE), np.float32)
    for_rows(_write_state, count, observations, hands, seats, (features, firsts, scratch))
    return features, firsts
