"""`advise` against plain models: an expectimax of Ten and a Half, and a minimax over real envs."""

import zlib
from functools import cache

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.games.spider.search.steady import Proposal, key_of, steady_action
from card_agents.kit.advice import beside_own_move
from card_envs.core.state import copy_state
from card_envs.dou_dizhu.counts import RANK_NAMES
from tests.ten_and_half.support import draws
from tests.turns.support import (
    BIDDING,
    DOU,
    ENDGAME,
    JACK,
    SPIDER,
    TABLE,
    TEN,
    in_mid_game,
    play,
    spider_position,
)


@cache
def after_standing(player, dealer, left):
    if dealer < player:
        return sum(p * after_standing(player, dealer + card, rest) for card, p, rest in draws(left))
    return 1 if dealer > 21 else -(dealer > player)


def after_hitting(player, dealer, left):
    total = 0
    for card, chance, rest in draws(left):
        answers = draws(rest) if dealer < min(player + card, 21) else [(0, 1, rest)]
        total += chance * sum(p * best(player + card, dealer + n, then) for n, p, then in answers)
    return total


@cache
def best(player, dealer, left):
    if player > 21:
        return -(dealer <= 21)
    stand = after_standing(player, dealer, left)
    return stand if player == 21 else max(stand, after_hitting(player, dealer, left))


@pytest.mark.parametrize(
    ("player", "dealer"), [([5, 2], [9]), ([8], [3]), ([6, 0], []), ([4, 3], [6, 7]), ([9], [9])]
)
def test_ten_and_a_halfs_values_are_exact(player, dealer):
    left = tuple((12 if value == 0 else 4) - (player + dealer).count(value) for value in range(11))
    totals = [sum(max(2 * value, 1) for value in hand) for hand in (player, dealer)]
    position = {"player": [each or "J" for each in player], "dealer": dealer}
    advice = card_agents.advise(TEN, position)
    wanted = {"stand": after_standing(*totals, left), "hit": after_hitting(*totals, left)}
    assert dict(advice) == pytest.approx(wanted, abs=1e-11)
    assert advice.exact and advice[0].value >= advice[1].value


def test_ten_and_a_half_for_another_seat_agent_and_opponent():
    env = gymnasium.make(TEN, opponent=None).unwrapped
    env.reset(seed=0, options={"position": {"player": "4", "dealer": "3"}})
    for turn_of_dealer in (False, True):
        options = {"opponent": "random"}
        advice = card_agents.advise(TEN, env.turn(), agent="random", env_options=options)
        world = env.clone()
        world.step(0)
        assert (
            advice.exact
            and dict(advice)["stand"]
            <= dict(card_agents.advise(TEN, env.turn(), env_options=options))["stand"]
        )
        if turn_of_dealer:
            assert dict(advice)["stand"] == -1
        else:
            value = world.playouts(50_000, seed=0)[:, 0].mean()
            assert dict(advice)["stand"] == pytest.approx(value, abs=0.02)
        env = world


def minimax(env, known):
    """The landlord's reward after each move."""
    values = {}
    for move in env.legal_moves():
        *_, over, _, info = play(after := env.clone(), move)
        state = after.snapshot()
        key = (*state.hands, state.seat, state.to_beat, state.to_beat_by, state.doublings)
        if not over and key not in known:
            known[key] = (min if info["seat"] else max)(minimax(after, known).values())
        values[move] = info["rewards"][0] if over else known[key]
    return values


def random_hands(seed, sizes):
    rng = np.random.default_rng(seed)
    cards = rng.permutation(
        [*"".join(rng.choice([*RANK_NAMES[:13]], 3, replace=False)) * 4, "B", "R"]
    )
    return [" ".join(each) for each in np.split(cards, np.cumsum(sizes))[:-1]]


@pytest.mark.parametrize("reward", ["win", "score"])
def test_endgames_are_solved_as_a_plain_minimax_does(reward):
    seen = set()
    for seed in range(22, 40):
        position = {"hands": random_hands(seed, [(6, 3, 3), (3, 6, 2)][seed % 2]), "seat": seed % 3}
        env = gymnasium.make(BIDDING, opponent=None, reward=reward).unwrapped
        env.reset(options={"position": position})
        advice = card_agents.advise(BIDDING, position, env_options={"reward": reward})
        share = 1 if seed % 3 == 0 else -1 if reward == "win" else -0.5
        assert dict(advice) == {move: share * each for move, each in minimax(env, {}).items()}
        assert advice.exact and card_agents.advise(BIDDING, env.turn()) == advice
        for seat, move in advice.line:
            assert env.turn().seat == seat
            mid_trick = card_agents.advise(BIDDING, env.turn())
            assert dict(mid_trick)[move] == mid_trick[0].value
            *_, over, _, info = play(env, move)
        assert over and info["rewards"][seed % 3] == advice[0].value
        seen |= {abs(value) for _, value in advice}
    assert seen == {1} if reward == "win" else {1, 2, 4} <= seen


def test_two_hands_are_solved_as_if_the_third_always_passed():
    def wins(env):
        seat, found = env.turn().seat, {}
        for move in env.legal_moves():
            over = play(after := env.clone(), move)[2]
            if not over and seat == 1:
                play(after, "pass")
            found[move] = 1 if over else -max(wins(after).values())
        return found

    for seed in range(20):
        hands = random_hands(seed, (4, 3))
        spare = next(rank for rank in RANK_NAMES if rank not in "".join(hands))
        env = gymnasium.make(DOU, opponent=None).unwrapped
        env.reset(options={"position": {"hands": [*hands, spare], "seat": seed % 2}})
        advice = card_agents.advise(DOU, {"hands": hands, "seat": seed % 2})
        assert dict(advice) == wins(env)
        assert {seat for seat, _ in advice.line} <= {0, 1}


def test_an_endgame_that_is_too_large_says_so():
    position = {"hands": ["334556789TTJQQKKA22B", "3445677899TJJQKA2", "345667889TJQKAA2R"]}
    with pytest.raises(ValueError, match="too large to solve"):
        card_agents.advise(DOU, position)
    assert not card_agents.advise(DOU, position, agent="ismcts").exact


@pytest.mark.parametrize(
    ("env_id", "steps", "agent", "used"),
    [
        (DOU, 40, None, "search"),
        (BIDDING, 1, "rule", "rule"),
        (SPIDER, 5, None, "search"),
        ("SpiderSolitaireSameSuit-v0", 200, None, "greedy"),
        (JACK, 3, "ismcts", "ismcts"),
        ("Euchre-v0", 9, None, "ismcts"),
    ],
)
def test_estimates_do_not_change_with_the_hidden_cards(env_id, steps, agent, used, euchre):
    env = in_mid_game(env_id, 2, steps, max_episode_steps=250)
    advice = card_agents.advise(env_id, env.turn(), agent=agent)
    (other := env.clone(resample=0)).set_step_limit(250)
    env.set_step_limit(250)
    assert card_agents.advise(env_id, other.turn(), agent=agent) == card_agents.advise(
        env_id, env.turn(), agent=agent
    )
    assert sorted(dict(advice)) == sorted(env.legal_moves())
    assert [value for _, value in advice] == sorted(dict(advice).values(), reverse=True)
    assert (advice.exact, advice.agent) == (False, used)


@pytest.mark.parametrize("agent", [None, "trained", "ismcts"])
@pytest.mark.parametrize(("reward", "value"), [("win", 1), ("score", 8)])
def test_a_sure_win_has_its_true_value(agent, reward, value):
    moves = ["2", "0", "0", "3456789TJQKA", "p", "p", "333444", "p", "p"]
    position = {"seat": 0, "hand": "3456789TJQKA333444BR", "bottom": "3BR", "moves": moves}
    advice = card_agents.advise(BIDDING, position, agent=agent, env_options={"reward": reward})
    # For score: the landlord's double share of a bid of 2, a rocket and a spring.
    assert dict(advice)["BR"] == value * (2 if reward == "score" else 1)


def test_spiders_last_run_is_worth_an_eighth():
    columns = ["KS QS JS 10S 9S 8S 7S", "6S 5S 4S 3S 2S AS", *[""] * 8]
    advice = card_agents.advise(SPIDER, {"columns": columns, "deals_left": 0, "runs": "SSS HHHH"})
    assert dict(advice)["2 1 6"] == advice[0].value == 1 / 8


def a_run_under_the_8h(below):
    columns = ["## 3S KS QS JS 10S 9S 8S 7S", f"## {below} 6S 5S 4S 3S 2S AS 8H", "## 2H 9H"]
    columns += ["## ## ## KH", "## ## ## AH", "## AS", "## 5H", "## 5S", "## JH", "## JS"]
    return {"columns": columns, "deals_left": 0, "runs": "SSHHH"}


def test_advice_finds_a_way_on_that_splits_a_run():
    """A card turns only if the run is finished on the second column's king."""
    env = in_mid_game(SPIDER, 0, 0)
    env.reset(seed=0, options={"position": a_run_under_the_8h("KS")})
    while not env.snapshot().runs > 5:
        move, value = card_agents.advise(SPIDER, env.turn())[0]
        assert value > 1 / 8 and len(env.history()) < 8
        play(env, move)
    assert env.snapshot().face_down[1] == 0


def test_a_certain_run_counts_in_a_lost_game():
    """No card can ever be turned."""
    position = a_run_under_the_8h("3H")
    advice = card_agents.advise(SPIDER, position)
    assert advice[0] == ("2 3 1", 1 / 8) and max(dict(advice).values()) == 1 / 8
    # The shaped reward also pays for the 8H on the 9H, and for the 6S on the 7S.
    shaped = card_agents.advise(SPIDER, position, env_options={"reward": "shaped"})
    assert shaped[0] == ("2 3 1", 1 / 8 + 2 / 128)


@pytest.mark.parametrize(
    ("env_id", "options", "as_position"),
    [
        (SPIDER, {}, True),
        ("SpiderSolitaire1Suit-v0", {}, False),
        ("SpiderSolitaireSameSuit-v0", {}, True),
        ("SpiderSolitaire-v0", {"reward": "shaped"}, True),
    ],
)
def test_following_spiders_first_advice_never_circles(env_id, options, as_position):
    env, seen = in_mid_game(env_id, 0, 0, **options), set()
    for _ in range(20):
        assert env.turn().text not in seen
        seen.add(env.turn().text)
        position = spider_position(env) if as_position else env.turn()
        play(env, card_agents.advise(env_id, position, env_options=options)[0].move)
    assert env.snapshot().face_down.sum() < 40


def test_spiders_advised_moves_win_as_the_search_does():
    agent, wins = card_agents.make("search", SPIDER, nodes=500), 0
    for seed in range(6):
        env, seen = in_mid_game(SPIDER, seed, 0), set()
        while (turn := env.turn()).legal_moves and (move := agent.advised_move(turn)):
            assert turn.text not in seen
            seen.add(turn.text)
            play(env, move)
        wins += env.snapshot().runs == 8
    assert wins >= card_agents.evaluate(agent, SPIDER, episodes=6, workers=1).wins - 1 > 2


def test_even_a_planner_that_wanders_is_kept_from_circling():
    """Each table gets its own random plan, which ends by turning a card."""
    env = in_mid_game("SpiderSolitaire1Suit-v0", 0, 0)
    columns = ["KS QS JS 10S 9S 8S 7S", "KS QS JS 10S 9S", "KS QS JS"]
    columns += [f"## ## {rank}S" for rank in "AAA225"] + ["## ## ## ## ## 2S"]
    env.reset(seed=0, options={"position": {"columns": columns, "deals_left": 0, "runs": "SSSSS"}})
    game, overruled = env.batch.game, 0
    for salt in range(30):

        def propose(table, salt=salt):
            rng = np.random.default_rng([salt, zlib.crc32(key_of(table))])
            table, actions = copy_state(table), []
            for _ in range(4):
                moves = [move for move in game.legal_moves(table) if int(move.split()[0]) <= 3]
                actions += game.actions_for(table, rng.choice(moves))
                game.rules.apply(table, actions[-1])
            return Proposal([*actions, *game.actions_for(table, "4 7")], rng.integers(100))

        world, seen = env.clone(), set()
        while world.snapshot().face_down.sum() == 17:
            assert world.turn().text not in seen
            seen.add(world.turn().text)
            action = steady_action(world.snapshot(), propose)
            overruled += action != propose(world.snapshot()).actions[0]
            world.step(action)
    assert overruled > 10


def test_only_a_clear_lead_passes_the_advisers_own_move():
    """All moves but the last are worth the same."""
    rng, weights, passed = np.random.default_rng(0), np.full(200, 1 / 200), 0
    for _ in range(200):
        rewards = rng.choice([-1.0, 1.0], (4, 200)) + np.array([[0], [0], [0], [0.6]])
        values = beside_own_move(rewards, 0, weights, 1 / 200)
        assert values[[0, 3]] == pytest.approx(rewards[[0, 3]].mean(axis=1))
        passed += values[1:3].max() > values[0]
    assert passed < 20  # the plain means would pass it two times in three


def test_noise_does_not_overrule_the_adviser():
    agent, agreed = card_agents.make("trained", JACK), 0
    for seed in range(8):
        (env := in_mid_game(JACK, seed, 6)).set_step_limit(150)
        action = agent.act(env.turn().observation, env.action_masks())
        agreed += env.actions_for(card_agents.advise(JACK, env.turn())[0].move) == [action]
    assert agreed >= 7


def test_what_cannot_be_advised_is_refused():
    for position, arguments, cause in [
        (TABLE | {"seat": 2}, {}, "seat 1 is to act"),
        ({"hands": ["3", "4"]}, {"agent": "rule"}, "only ever solved"),
        (ENDGAME, {"agent": "search"}, "search cannot value"),
        (TABLE, {"agent": "ismcts", "env_options": {"opponent": "random"}}, "given opponent"),
        (in_mid_game(TEN, 0, 0).turn(), {}, "this turn is from"),
    ]:
        with pytest.raises(ValueError, match=cause):
            card_agents.advise(DOU, position, **arguments)
