"""One verdict on a game: it mirrors when the sides are swapped, and a forfeit never gains."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_agents.kit import kit_for
from card_envs.dou_dizhu.counts import to_text
from card_envs.env import without_opponents
from card_envs.new_game import compiled
from card_envs.registry import setup_for
from tests.contract.games import Bounded, Penalties

pytestmark = pytest.mark.filterwarnings("ignore:.*ended on an illegal action")

BIDDING, NO_BIDDING = "DouDizhu-v0", "DouDizhuNoBidding-v0"


@compiled
def pay_one(state):
    state.rewards[state.seat] -= 1


@dataclass(frozen=True)
class CheapForfeit(Penalties):
    reward_range = (-np.inf, np.inf)

    @property
    def rules(self):
        return replace(super().rules, forfeit=pay_one)


class Understated(Penalties):
    reward_range = (-2, 0)


@pytest.fixture
def registered(kuhn_poker, leduc, euchre, register):
    for kind in (Penalties, Bounded, CheapForfeit, Understated):
        register(kind, f"{kind.__name__}-v0")


SEVERAL_SEATS = [
    ("TenAndHalf-v0", {}),
    ("JackFishingChoice-v0", {}),
    *((env_id, {"reward": each}) for env_id in (BIDDING, NO_BIDDING) for each in ("win", "score")),
    *((env_id, {}) for env_id in ("KuhnPoker-v0", "Leduc-v0", "Euchre-v0")),
    *(("Bounded-v0", {"seats": seats}) for seats in (2, 3)),
    ("Penalties-v0", {"seats": 2}),
]
ALL_GAMES = [
    *SEVERAL_SEATS,
    *(("SpiderSolitaire1Suit-v0", {"reward": each}) for each in ("runs", "shaped")),
]


class Fixed(card_agents.MoveAgent):
    """An arbitrary function of what its seat sees, which gives up now and then."""

    forfeits = True

    def __init__(self, salt, gives_up=0):
        self.salt, self.gives_up = salt, gives_up

    def choose_move(self, turn):
        draw = zlib.crc32(turn.observation.tobytes() + bytes([len(turn.history) % 256]), self.salt)
        moves = turn.legal_moves
        return "no move" if draw // 997 % 100 < self.gives_up else moves[draw % len(moves)]


def illegal(observation, mask):
    return mask.argmin()


@pytest.mark.parametrize(("env_id", "options"), ALL_GAMES)
def test_a_forfeit_loses_and_never_gains(registered, env_id, options):
    env, rng = without_opponents(game := setup_for(env_id, options).game), np.random.default_rng(0)
    for seed in range(30):
        earned, forfeits = np.array(env.reset(seed=seed)[1]["rewards"], float), []
        for _ in range(150):
            if env.is_over:
                break
            seat, quitter = env.snapshot().seat, env.clone()
            forfeits.append((seat, earned + quitter.forfeit()[1]["rewards"]))
            won = quitter.snapshot().won
            assert quitter.is_over and not won[seat] and won.any() == (game.seats > 1)
            earned += env.step(rng.choice(np.flatnonzero(env.action_masks())))[-1]["rewards"]
        if env.is_over or game.seats == 1:
            assert all(totals[seat] <= earned[seat] + 1e-6 for seat, totals in forfeits)


@pytest.mark.parametrize(("env_id", "options"), SEVERAL_SEATS)
def test_renaming_the_agents_mirrors_the_standings(registered, env_id, options):
    one, other = Fixed(1, gives_up=3), Fixed(2, gives_up=1)
    terms = {"episodes": 2 if "Jack" in env_id else 12, "env_options": options}
    for by in ("win", "reward"):
        first = card_agents.tournament({"a": one, "b": other}, env_id, by=by, **terms)
        second = card_agents.tournament({"b": one, "a": other}, env_id, by=by, **terms)
        for table in ("cross_table", "reward_table"):
            assert getattr(first, table)["a"]["b"].mean == pytest.approx(
                getattr(second, table)["b"]["a"].mean
            )
        assert first.illegal["a"] == second.illegal["b"]


@pytest.mark.parametrize(("env_id", "options"), SEVERAL_SEATS)
def test_swapping_agent_and_opponent_mirrors_the_result(registered, env_id, options):
    game, one, other = setup_for(env_id, options).game, Fixed(1, gives_up=3), Fixed(2, gives_up=1)
    terms = {"episodes": 2 if "Jack" in env_id else 25, "exact": False}
    if len(kit_for(game).sides(game)) == 2:
        terms["env_options"] = options | {"seat": None}
        a = card_agents.evaluate(one, env_id, opponent=other, **terms)
        b = card_agents.evaluate(other, env_id, opponent=one, **terms)
        assert (a.wins, a.draws, a.losses) == (b.losses, b.draws, b.wins)
        return
    # The same games, seen from each of their seats.
    table = [one, other, Fixed(3, gives_up=2)]
    results = [
        card_agents.evaluate(
            table[seat],
            env_id,
            opponent=(table * 2)[seat + 1 : seat + 3],
            env_options=options | {"seat": seat},
            **terms,
        ).per_deal["result"]
        for seat in range(3)
    ]
    assert all({*each} in ({"win", "loss"}, {"draw"}) for each in zip(*results, strict=True))


def test_points_decide_where_the_rules_name_no_winner(registered):
    env, seen = gymnasium.make("Bounded-v0", opponent=None).unwrapped, Counter()
    for seed in range(200):
        earned = np.array(env.reset(seed=seed)[1]["rewards"], float)
        while not env.is_over:
            earned += env.step(env.action_masks().argmax())[-1]["rewards"]
        best = (earned == earned.max()) & (earned > earned.min())
        assert env.snapshot().won.tolist() == best.tolist()
        seen[best.sum()] += 1
    assert seen[1] and seen[2]


def test_points_from_before_a_position_count(registered):
    env = gymnasium.make("Bounded-v0", opponent=None).unwrapped
    earned = np.array(env.reset(seed=1)[1]["rewards"], float)
    while not earned[env.snapshot().seat]:
        earned += env.step(env.action_masks().argmax())[-1]["rewards"]
    seat, turn = env.snapshot().seat, env.turn()
    env.reset(options={"position": turn})
    assert earned[seat] + env.forfeit()[1]["rewards"][seat] == -10


def bombs_in(*hands):
    texts = [to_text(each) for each in hands]
    return sum([*Counter(each).values()].count(4) + ("BR" in each) for each in texts)


def test_a_forfeit_in_dou_dizhu_costs_the_highest_stake_still_possible():
    bidding, plain = (
        gymnasium.make(each, opponent=None, reward="score").unwrapped
        for each in (BIDDING, NO_BIDDING)
    )
    for seed in range(300):
        plain.reset(seed=seed)
        stake = 2 ** bombs_in(*plain.snapshot().hands)
        assert plain.forfeit()[1]["rewards"].tolist() == [-2 * stake, stake, stake]
        bidding.reset(seed=seed)
        hands, bottom = bidding.snapshot().hands, bidding.snapshot().bottom
        stakes = [3 * 2 * 2 ** bombs_in(*hands + bottom * (np.arange(3) == n)) for n in range(3)]
        assert bidding.forfeit()[1]["rewards"][0] == -max(2 * stakes[0], *stakes[1:])


@pytest.mark.parametrize("on_illegal", ["lose", "ignore"])
@pytest.mark.parametrize("env_id", [BIDDING, NO_BIDDING])
def test_illegal_actions_score_below_random_ones(env_id, on_illegal):
    options = {"reward": "score", "on_illegal": on_illegal}
    gain = card_agents.compare(illegal, "random", env_id, episodes=300, env_options=options)
    assert gain.interval[1] < 0 and gain.a.losses == gain.a.illegal > 0.95 * gain.a.games / 2


def test_an_opponent_that_forfeits_in_the_bidding_loses():
    result = card_agents.evaluate(
        "rule", BIDDING, opponent=Fixed(1, 100), env_options={"seat": 1}, episodes=9
    )
    assert result.wins == 9


def test_the_winner_by_a_forfeit_earns_no_less_than_honest_play_could(register):
    class Generous(Penalties):
        reward_range = (10, 12)

    env = gymnasium.make(register(Generous), opponent=None, seats=2).unwrapped
    env.reset(seed=0)
    assert sorted(env.forfeit()[1]["rewards"]) == [-1, 10]


def test_a_forfeit_that_is_too_cheap_is_refused(registered):
    with pytest.raises(AssertionError, match="`forfeit` lets an illegal action earn"):
        card_envs.check_game("CheapForfeit-v0")
    with pytest.raises(ValueError, match="give the game a `reward_range` that holds"):
        card_agents.evaluate(Fixed(1, 5), "Understated-v0", episodes=100)
