import io

import gymnasium
import pytest

import card_agents
from tests.support import IDS
from tests.turns.support import DOU, TEN, in_mid_game, play


@pytest.mark.parametrize("env_id", [*IDS, "Euchre-v0"])
def test_its_move_does_not_change_with_the_hidden_cards(env_id, euchre):
    for seed in range(6):
        env = in_mid_game(env_id, seed, 2 * seed)
        turns = env.clone().turn(), env.clone(resample=seed).turn()
        agents = [card_agents.make("ismcts", env_id, seed=1, simulations=20) for _ in turns]
        first, second = (each.choose_move(turn) for each, turn in zip(agents, turns, strict=True))
        assert first == second in env.legal_moves()


@pytest.mark.parametrize(
    ("env_id", "episodes", "simulations", "beside"),
    [(TEN, 1500, 300, "dealer"), (DOU, 120, 300, "rule"), ("Euchre-v0", 100, 100, "random")],
)
def test_it_is_better_than_its_rollout_policy(env_id, episodes, simulations, beside, euchre):
    agent = card_agents.make("ismcts", env_id, simulations=simulations)
    gain = card_agents.compare(agent, beside, env_id, episodes=episodes, workers=1, exact=False)
    assert gain.interval[0] > 0


def test_with_random_rollouts_the_other_seat_searches_with_its_own_cards(kuhn_poker):
    """Both weaker cards learn to fold to a king, so its bet earns only the ante."""
    env = gymnasium.make(kuhn_poker, opponent=None).unwrapped
    env.reset(options={"deck": "KS JS QS"})
    agent = card_agents.make("ismcts", kuhn_poker, simulations=5000)
    assert dict(card_agents.advise(kuhn_poker, env.turn(), agent=agent))["bet"] < 1.05
    env.reset(options={"deck": "QS JS KS"})
    # The king calls and the jack folds, which a seat that ignored its card could not do.
    value = dict(card_agents.advise(kuhn_poker, env.turn(), agent=agent))["bet"]
    assert value == pytest.approx(-0.5, abs=0.05)
    play(env, "bet")
    assert agent.choose_move(env.turn()) == "pass"


def test_it_plays_only_when_named_and_gives_a_plain_games_hints(cli, kuhn_poker, monkeypatch):
    assert "ismcts" in cli("list", kuhn_poker)[1]
    assert "ismcts" not in cli("evaluate", kuhn_poker, "--episodes=2")[1]
    assert (
        "ismcts"
        in cli("evaluate", kuhn_poker, "--episodes=2", "--agent=ismcts", "--set=simulations=9")[1]
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n" * 9))
    out = cli("play", kuhn_poker, "--seat=1", "--deck=JS KS QS", "--seed=0")[1]
    assert out.count("Hint: bet") == 9
