"""Deals as the field has them: hands without suits, and DouZero's evaluation deals."""

import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from card_agents.storage.decks import read_deck, read_decks
from card_envs.core.cards import NAMES
from card_envs.dou_dizhu import DouDizhu

NO_BIDDING, GAME = "DouDizhuNoBidding-v0", DouDizhu(bidding=False)
RANKS = dict(zip([*range(3, 15), 17, 20, 30], "3456789TJQKA2BR", strict=True))
KEYS = ("landlord", "landlord_down", "landlord_up")


def douzeros_deal(seed):
    cards = np.random.default_rng(seed).permutation([*[*range(3, 15), 17] * 4, 20, 30]).tolist()
    parts = cards[:20], cards[20:37], cards[37:], cards[17:20]
    keys = "landlord", "landlord_up", "landlord_down", "three_landlord_cards"
    return dict(zip(keys, map(sorted, parts), strict=True))


DEALS = [douzeros_deal(seed) for seed in range(12)]


def ranks(codes):
    return "".join(RANKS[code] for code in codes)


def hands_dealt(deck):
    env = gymnasium.make(NO_BIDDING, opponent=None).unwrapped
    env.reset(options={"deck": [NAMES[card] for card in deck.cards]})
    hands = []
    for seat in range(3):
        counts = env.batch.observe(np.array([0]), [seat])[0][0][env.observation_fields["hand"]] * 4
        hands.append("".join(np.repeat([*RANKS.values()], counts.astype(int))))
    return hands


def lines(write):
    return "".join(write([deal[key] for key in KEYS]) + "\r\n" for deal in DEALS)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DEALS),
        json.dumps(DEALS, indent=2),
        "\n".join(map(json.dumps, DEALS)),
        *(lines(lambda hands, sign=sign: sign.join(map(ranks, hands))) for sign in " ,;|\t"),
        "landlord,down,up\n" + lines(lambda hands: ",".join(map(ranks, hands)).lower()),
        lines(lambda hands: " ".join(f"[{' '.join(ranks(hand))}]" for hand in hands)),
        lines(lambda hands: " | ".join(map(ranks, hands)).replace("T", "10")),
        lines(lambda hands: ";".join(map(ranks, hands)).replace("B", "X").replace("R", "D")),
        lines(json.dumps),
        *(
            heading + lines(lambda hands: ",".join(map(ranks, [hands[0], hands[2], hands[1]])))
            for heading in ("Landlord,Landlord Up,Landlord Down\n", "地主,地主上家,地主下家\n")
        ),
        "My deals\nnumber,landlord,landlord_up,landlord_down\n"
        + lines(lambda hands: f'1,"{ranks(hands[0])}",{ranks(hands[2])},{ranks(hands[1])}'),
    ],
    ids=range(16),
)
def test_each_seat_gets_its_hand(tmp_path, text):
    (tmp_path / "deals").write_text(text, "utf-8-sig")
    dealt = list(map(hands_dealt, read_decks(tmp_path / "deals", GAME)))
    assert dealt == [[ranks(deal[key]) for key in KEYS] for deal in DEALS]


def test_the_bottom_cards_are_the_given_ones():
    for deal, deck in zip(DEALS, read_decks(DEALS, GAME), strict=True):
        hands = [ranks(deal[key]) for key in (*KEYS, "three_landlord_cards")]
        assert read_deck(" ".join(hands), GAME) == read_deck(json.dumps(deal), GAME)
        bottom = (NAMES[card] for card in deck.cards[51:])
        assert "".join(name[0].replace("1", "T") for name in bottom) == hands[3]


def test_douzeros_pickle_needs_trust(cli):
    Path("eval_data.pkl").write_bytes(pickle.dumps(DEALS, pickle.HIGHEST_PROTOCOL))
    Path("eval_data.json").write_text(json.dumps(DEALS))
    for command in (["evaluate"], ["tournament"]):
        command += [NO_BIDDING, "--agent", "rule", "random", "--json", "--decks"]
        assert "give --trust" in cli(*command, "eval_data.pkl")[2]
        assert cli(*command, "eval_data.pkl", "--trust")[:2] == (
            0,
            cli(*command, "eval_data.json")[1],
        )


HANDS = [ranks(DEALS[0][key]) for key in KEYS]


@pytest.mark.parametrize(
    ("deal", "message"),
    [
        (DEALS[0] | {"landlord_up": None}, "'landlord_up' must be a list of 17"),
        (DEALS[0] | {"three_landlord_cards": [3, 4, 15]}, "15 is no card"),
        (DEALS[0] | {"three_landlord_cards": [20, 20, 30]}, "not all among the landlord's"),
        (DEALS[0] | {"landlord_up": DEALS[0]["landlord_down"]}, "times, and a deck has"),
        (" ".join(HANDS[::-1]), "landlord is seat 0"),
        (" ".join("".join(HANDS)), "go in hands"),
        (" ".join(HANDS) + "?", "is no hand of the ranks"),
        (" ".join(HANDS)[:-1], r"not 20 \+ 17 \+ 16"),
        (json.dumps(DEALS[0])[:-1] + ', "landlord": []}', "'landlord' is given twice"),
        ("33345667789TJQKA2BJAD 3445567889TTJQKK2 4567899TJQQKAA222", "can be read as"),
    ],
    ids=range(10),
)
def test_a_faulty_deal_is_refused_with_its_place(deal, message):
    with pytest.raises(ValueError, match=f"deck 2: .*{message}"):
        read_decks([DEALS[1], deal], GAME)
