import gymnasium
import numpy as np
import pytest

from card_envs.core.cards import NAMES
from card_envs.core.decks import parse_deck
from card_envs.registry import setup_for
from tests.support import IDS

PLAIN = list(NAMES[:52])
WITHOUT_JOKERS, WITH_JOKERS = (setup_for(each).game for each in ("TenAndHalf-v0", "DouDizhu-v0"))


def test_a_deck_may_be_text_or_a_list():
    assert parse_deck(PLAIN, WITHOUT_JOKERS).cards == list(range(52))
    assert parse_deck(" ".join(NAMES).lower(), WITH_JOKERS).cards == list(range(54))


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        (PLAIN[:-1], "51 cards for a game of 52: it is missing KD"),
        ([*PLAIN[:-1], "AS"], r"AS is repeated \(card 52 .*card 1\); it is missing KD"),
        (["1S", *PLAIN[1:]], "card 1 of the deck, '1S', is unknown"),
        ([*PLAIN, "RJ"], "card 53 of the deck, RJ, is not used"),
        (["\x1b[2J", *PLAIN], r"'\\x1b\[2J'"),
        (list(range(52)), "card 1 of the deck, 0, is unknown"),
        (7, "text or a list"),
    ],
)
def test_a_wrong_deck_names_the_card(deck, message):
    with pytest.raises(ValueError, match=message):
        parse_deck(deck, WITHOUT_JOKERS)


def test_shuffles_are_uniform():
    env, deals = gymnasium.make("TenAndHalf-v0").unwrapped, 2600
    counts = np.zeros((52, 52))
    for deal in range(deals):
        # Neighbouring seeds, and the later episodes of one seed.
        env.reset(seed=deal if deal % 2 == 0 else None)
        counts[range(52), [NAMES.index(card) for card in env.deck().split()]] += 1
    chi_square, freedom = ((counts - deals / 52) ** 2 / (deals / 52)).sum(), 51 * 52
    assert abs(chi_square - freedom) < 4 * (2 * freedom) ** 0.5


FIRST_DEALS = {
    "TenAndHalf-v0": ["5D 7D QC KC 10H", "AS 3H 5D KS AD"],
    "SpiderSolitaire-v0": ["10D AH JH KS 6H", "AH 5H 10H JD QS"],
    "SpiderSolitaire1Suit-v0": ["AS 2S 3S 10S 9S", "2S 5S QS 5S 6S"],
    "SpiderSolitaire2Suit-v0": ["7H AH 8H QS JH", "AH 9H 6H 9H 10S"],
    "SpiderSolitaireSameSuit-v0": ["10D AH JH KS 6H", "AH 5H 10H JD QS"],
    "DouDizhu-v0": ["6S 8S KS BJ 10C", "AS 3H 5D KH KC"],
    "DouDizhuNoBidding-v0": ["6S 8S KS BJ 10C", "AS 3H 5D KH KC"],
    "JackFishing-v0": ["6S 8S KS BJ 10C", "AS 3H 5D KH KC"],
    "JackFishingChoice-v0": ["6S 8S KS BJ 10C", "AS 3H 5D KH KC"],
}


@pytest.mark.parametrize("env_id", IDS)
def test_seeded_deals_never_change(env_id):
    env = gymnasium.make(env_id).unwrapped
    tops = [env.reset(seed=seed) and " ".join(env.deck().split()[:5]) for seed in (0, None)]
    assert tops == FIRST_DEALS[env_id.replace("Columns", "Solitaire")]
