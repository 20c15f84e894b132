import io
import json
import pickle
import re
from collections import Counter
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_envs.new_game import compiled
from tests.contract import games
from tests.contract.games import Bounded, Penalties, play_out


def cheat(observation, mask):
    return int(mask.argmin())


@pytest.mark.parametrize("game", [Penalties, Bounded])
def test_a_forfeit_ends_at_the_worst_honest_total_whenever_it_comes(register, game):
    env = gymnasium.make(register(game), opponent=None)
    for seed in range(36):
        info, totals = env.reset(seed=seed)[1], np.zeros(3)
        for _ in range(seed % 12):
            info = env.step(info["action_mask"].argmax())[-1]
            totals += info["rewards"]
        offender, before = info["seat"], totals.copy()
        totals += env.step(info["action_mask"].argmin())[-1]["rewards"]
        assert totals[offender] == -10  # a trick at 1, and three at 3
        others = np.arange(3) != offender
        assert (totals[others] >= before[others]).all()
        assert game is Penalties or totals.max() <= 0


def test_forfeiting_at_once_beats_no_honest_agent(register):
    result = card_agents.compare(cheat, "random", register(Bounded), episodes=50)
    assert result.a.mean_reward == -10 < result.b.per_deal["reward"].min() + 1
    assert result.interval[1] < 0


def test_a_forfeit_of_its_own_may_not_be_cheap(register):
    @compiled
    def forfeit(state):
        state.over = True
        state.rewards[state.seat] -= 1

    cheap = type("Cheap", (Bounded,), {"rules": replace(Bounded().rules, forfeit=forfeit)})
    cheap.blank_state = lambda self: Bounded().blank_state()
    with pytest.raises(AssertionError, match="`forfeit` lets an illegal action earn -1"):
        card_envs.check_game(register(cheap))


@pytest.mark.parametrize("game", [Penalties, Bounded])
def test_the_deck_stays_as_it_was_and_repeats_the_game(register, game):
    env, other = (gymnasium.make(register(game), opponent=None).unwrapped for _ in range(2))
    for seed in range(20):
        env.reset(seed=seed)
        deck, steps = env.deck(), play_out(env, seed=seed)
        assert env.deck() == deck
        assert play_out(other, options={"deck": deck}) == steps
        assert other.deck() == deck


def test_a_deck_of_cards_alone_always_gives_one_game_and_shuffles_the_second_deal(register):
    env, deck = gymnasium.make(register(Bounded), opponent=None).unwrapped, Bounded.card_names
    assert play_out(env, options={"deck": deck}) == play_out(env, options={"deck": deck})
    moves = [move for _, move in env.history()]
    assert {*moves[:6]} == {*deck[:6]} != {*moves[6:]}
    assert env.deck() == " ".join(deck)


def test_a_determinization_does_not_know_the_chance_to_come(register):
    env = gymnasium.make(register(Bounded), opponent=None).unwrapped
    env.reset(seed=0)
    prices = Counter()
    for seed in range(300):
        twin = env.clone(resample=seed)
        for _ in range(3):
            seen = twin.step(twin.action_masks().argmax())[0]
        prices[round(seen[games.PRICE] * 3)] += 1
    assert all(70 < prices[price] < 130 for price in (1, 2, 3))


def test_records_replay_and_resume(register, cli, tmp_path, monkeypatch):
    env_id, seats = register(Bounded), ("--option", "seats=2")
    assert cli("evaluate", env_id, *seats, "--episodes", 9, "--save", "games")[0] == 0
    for path in (tmp_path / "games").iterdir():
        assert "after 8 moves" in cli("replay", path, "--check", "--lang", "en")[1]
    record = json.loads(path.read_text())
    (tmp_path / "decks.txt").write_text(record["deck"] + "\n")
    assert cli("evaluate", env_id, *seats, "--decks", "decks.txt", "--save", "again")[0] == 0
    assert json.loads(next((tmp_path / "again").iterdir()).read_text())["deck"] == record["deck"]
    path.write_text(json.dumps(record | {"moves": record["moves"][:6]}))
    monkeypatch.setattr("sys.stdin", io.StringIO(record["moves"][6].upper() + "\nn\n"))
    out = cli("play", "--resume", path, "--lang", "en")[1]
    assert json.loads(path.read_text())["moves"] == record["moves"]
    env = gymnasium.make(env_id, seats=2, opponent=None).unwrapped
    env.reset(options={"deck": record["deck"]})
    total = sum(env.step(*env.actions_for(move))[-1]["rewards"][0] for move in record["moves"])
    assert re.search(r"points ([-+]\d+)", out)[1] == f"{total:+g}"


@pytest.mark.parametrize("seats", [2, 6])
def test_the_seats_are_an_option(register, seats):
    env_id = register(Penalties)
    card_envs.check_game(env_id, seats=seats)
    env = pickle.loads(pickle.dumps(gymnasium.make(env_id, seats=seats, seat=seats - 1)))
    assert len(env.reset(seed=0)[1]["rewards"]) == seats
    aec = card_envs.make_aec(env_id, seats=seats)
    aec.reset(seed=0)
    assert len(aec.agents) == seats and aec.state_space.contains(aec.state())
    options = {"seats": seats, "seat": None}
    deals = card_agents.evaluate("random", env_id, episodes=5, env_options=options).per_deal
    assert deals["seat"].tolist() == [*range(seats)] * 5
    with pytest.raises(ValueError, match="seat cannot be"):
        gymnasium.make(env_id, seats=seats, seat=seats)


def test_cards_have_their_own_names(register):
    env = gymnasium.make(register(Penalties)).unwrapped
    env.reset(seed=0)
    assert {"AS", "RJ", "X54", "X59"} < {*env.deck().split()}
    with pytest.raises(ValueError, match="'AS', is unknown; the cards are 'red-0', 'red-1'"):
        gymnasium.make(register(Bounded)).reset(options={"deck": "AS"})
    for names, fault in [(["a", "A"] * 30, "must differ"), (["a"], "an index into")]:
        with pytest.raises(TypeError, match=fault):
            gymnasium.make(register(type("Named", (Penalties,), {"card_names": names})))


def test_a_subclass_is_another_game(register):
    agent = card_agents.make("random", register(Penalties))
    with pytest.raises(ValueError, match="made for Penalties, not Bounded"):
        card_agents.evaluate(agent, register(Bounded))


def test_an_agents_file_may_hold_the_game(cli, tmp_path):
    (tmp_path / "own.py").write_text(
        "import card_envs\n"
        "from tests.contract.games import Bounded\n"
        "class Own(Bounded): pass\n"
        "card_envs.register('Own-v0', Own)\n"
        "def low(seen, mask): return int(mask.argmax())\n"
    )
    assert "after 12 moves" in cli("watch", "Own-v0", "--agent", "own.py:low", "--lang", "en")[1]
    del card_envs.registry.ENTRIES["Own-v0"], gymnasium.registry["Own-v0"]
