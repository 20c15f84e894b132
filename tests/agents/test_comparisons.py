"""Paired differences, tournaments, the row for each game, and a user's own deals."""

import csv
import json
import re
import shutil
from dataclasses import asdict
from itertools import combinations, count

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents.evaluation.ratings import rate
from tests.support import DATA, shuffled_deck

TEN, JACK, NO_BIDDING = "TenAndHalf-v0", "JackFishingChoice-v0", "DouDizhuNoBidding-v0"


def rows_of(path):
    return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))


def test_a_paired_difference_is_that_of_the_rows(cli, tmp_path):
    arguments = ["evaluate", TEN, "--agent", "dealer", "trained", "--episodes", 4000, "--no-exact"]
    _, out, _ = cli(*arguments, "--json", "--per-deal", "games.csv")
    rewards = np.reshape([float(row["reward"]) for row in rows_of(tmp_path / "games.csv")], (2, -1))
    gains = rewards[1] - rewards[0]
    both = card_agents.compare("trained", "dealer", TEN, episodes=4000, exact=False)
    margin = 1.96 * gains.std() / 4000**0.5
    assert both.mean == pytest.approx(gains.mean()) == both.a.mean_reward - both.b.mean_reward
    assert both.interval == pytest.approx((both.mean - margin, both.mean + margin), abs=margin / 10)
    assert json.loads(out)[1]["difference"] == {"mean": both.mean, "interval": list(both.interval)}
    assert f"{both.mean:+.4f}" in cli(*arguments)[1].partition("paired difference")[2]
    assert "already exists" in cli(*arguments, "--per-deal", "games.csv")[2]


@pytest.mark.parametrize("name", ["=1+1", "-2", "007", '我的,"run"'])
def test_a_name_stays_text_in_a_spreadsheet(cli, tmp_path, name):
    shutil.copytree(DATA / "runs_format_1" / "ppo", tmp_path / name)
    cli("evaluate", TEN, f"--agent={name}", "--episodes", 1, "--no-exact", "--per-deal", "g.csv")
    assert rows_of(tmp_path / "g.csv")[0]["agent"] == (name if name[0] == "我" else f"'{name}")


@pytest.mark.parametrize(
    ("head", "between", "end", "encoding"),
    [
        ("", " ", "\n", "utf-8"),
        ("deck\r\n;;\r\n", ";", "\r\n", "utf-16"),
        ("# 牌\n", ",", ",\r", "gbk"),
    ],
)
def test_decks_are_played_as_people_save_them(cli, tmp_path, head, between, end, encoding):
    decks = [shuffled_deck(TEN, seed) for seed in range(30)]
    text = head + "".join(between.join(deck) + end for deck in decks)
    (tmp_path / "decks.csv").write_bytes(text.encode(encoding))
    cli(
        "evaluate",
        TEN,
        "--agent",
        "dealer",
        "--decks",
        "decks.csv",
        "--no-exact",
        "--per-deal",
        "g.csv",
    )
    agent, env, rewards = card_agents.make("dealer", TEN), gymnasium.make(TEN), []
    for deck in decks:
        (observation, info), over = env.reset(options={"deck": deck}), False
        while not over:
            observation, reward, over, _, info = env.step(
                agent.act(observation, info["action_mask"])
            )
        rewards.append(reward)
    assert [float(row["reward"]) for row in rows_of(tmp_path / "g.csv")] == rewards
    assert card_agents.evaluate(agent, TEN, decks=decks, exact=False).mean_reward == np.mean(
        rewards
    )


def test_a_bad_line_of_decks_is_named(cli, tmp_path):
    deck = " ".join(shuffled_deck(TEN, 0))
    (tmp_path / "decks.txt").write_text(f"{deck}\n\n{deck} AS\n")
    assert (
        "decks.txt, line 3: the deck has 53 cards"
        in cli("evaluate", TEN, "--decks", "decks.txt")[2]
    )
    with pytest.raises(ValueError, match="episodes must be a whole number from 1 to 1,"):
        card_agents.evaluate("dealer", TEN, decks=[deck], episodes=2)


def test_a_tournament_has_the_win_rates_of_evaluations(cli):
    arguments = ["tournament", NO_BIDDING, "--episodes", 100]
    standings = json.loads(cli(*arguments, "--json")[1])
    expected = card_agents.evaluate("trained", NO_BIDDING, episodes=100, opponent="rule")
    assert standings["cross_table"]["trained"]["rule"]["mean"] == pytest.approx(expected.win_rate)
    random, rule, trained = standings["ratings"].values()
    assert random["interval"][1] < rule["interval"][0] < rule["mean"] < trained["mean"]
    assert f"{trained['mean']:+.0f} (" in cli(*arguments)[1]


@pytest.mark.parametrize(
    ("env_id", "name"),
    [("DouDizhu-v0", "rule"), (JACK, "top"), ("SpiderSolitaire1Suit-v0", "greedy")],
)
def test_an_agent_is_level_with_itself_and_an_illegal_move_loses(cli, tmp_path, env_id, name):
    (tmp_path / "twin.py").write_text(
        f"import card_agents\nagent = card_agents.make('{name}', '{env_id}')\n"
        "class wild(card_agents.MoveAgent): choose_move = lambda self, turn: 'fold'"
    )
    _, out, _ = cli(
        "tournament",
        env_id,
        "--agent",
        name,
        "twin.py:agent",
        "twin.py:wild",
        "--episodes",
        4,
        "--json",
    )
    shares = json.loads(out)["cross_table"][name]
    assert shares["twin.py:agent"]["mean"] == pytest.approx(0.5)
    assert shares["twin.py:wild"]["mean"] > 0.5


def test_ratings_find_known_strengths_and_their_intervals_cover():
    truth, rng, held = np.array([150.0, 50, -200]), np.random.default_rng(0), []
    chances = [[1 / (1 + 10 ** ((b - a) / 400))] for a, b in combinations(truth, 2)]
    for _ in range(60):
        ratings = rate(3, (rng.random((3, 50)) < chances) * 1.0)
        held += [
            each.interval[0] < true < each.interval[1]
            for each, true in zip(ratings, truth, strict=True)
        ]
    assert 0.9 < np.mean(held) < 0.995
    exact = rate(3, np.repeat(chances, 10_000, axis=1))
    assert [each.mean for each in exact] == pytest.approx(truth, abs=0.2)
    assert np.isfinite(rate(2, np.ones((1, 5)))[0].interval).all()


@pytest.fixture
def minutes_pass(monkeypatch):
    monkeypatch.setattr("time.monotonic", count(step=60).__next__)


def test_a_long_evaluation_shows_progress(minutes_pass, caplog):
    card_agents.evaluate("dealer", TEN, episodes=10)
    assert "of 10 games played" in caplog.text and "positions asked" in caplog.text


def test_a_tournament_counts_the_games_of_all_its_meetings_as_one(minutes_pass, caplog, cli):
    cli("tournament", JACK, "--agent", "random", "top", "greedy", "--episodes", 5)
    assert set(re.findall(r"of (\d+) games played", caplog.text)) == {"30"}


def test_per_deal_has_the_columns_of_the_csv_and_stays_out_of_the_json(cli, tmp_path):
    cli("evaluate", NO_BIDDING, "--agent", "rule", "--episodes", 5, "--per-deal", "g.csv")
    result, rows = card_agents.evaluate("rule", NO_BIDDING, episodes=5), rows_of(tmp_path / "g.csv")
    assert list(result.per_deal) == list(rows[0]) and "per_deal" not in asdict(result)
    for name, column in result.per_deal.items():
        texts = [row[name] for row in rows]
        expected = texts if column.dtype.kind == "U" else [float(each or "nan") for each in texts]
        np.testing.assert_array_equal(column, expected)


def never_legal(observation, mask):
    return mask.argmin()


@pytest.mark.parametrize("by", ["win", "reward"])
@pytest.mark.parametrize("on_illegal", ["ignore", "lose"])
@pytest.mark.parametrize(
    ("env_id", "name", "games"),
    [(NO_BIDDING, "rule", 12), ("DouDizhu-v0", "rule", 36), ("SpiderSolitaire-v0", "random", 6)],
)
def test_an_agent_that_never_moves_legally_loses(env_id, name, games, on_illegal, by):
    for own_name in ("a", "z"):
        agents, options = {own_name: never_legal, name: name}, {"on_illegal": on_illegal}
        standings = card_agents.tournament(agents, env_id, episodes=6, env_options=options, by=by)
        assert standings.cross_table[own_name][name].mean == 0
        assert standings.illegal == {own_name: games, name: 0}


def test_the_order_of_the_agents_moves_nothing():
    names = ["random", "top", "greedy"]
    one, other = (card_agents.tournament(each, JACK, episodes=6) for each in (names, names[::-1]))
    assert one == other and list(other.ratings) == names[::-1]


def test_rewards_are_shown_and_can_decide(cli, kuhn_poker):
    agents = {"bets": lambda seen, mask: 1, "random": "random"}
    by_win, by_reward = (
        card_agents.tournament(agents, kuhn_poker, episodes=300, by=by) for by in ("win", "reward")
    )
    rewards = [
        card_agents.evaluate(
            agents["bets"],
            kuhn_poker,
            episodes=300,
            opponent=card_agents.make("random", kuhn_poker),
            env_options={"seat": seat},
        ).per_deal["reward"]
        for seat in (0, 1)
    ]
    assert by_win.reward_table == by_reward.reward_table
    assert by_win.reward_table["bets"]["random"].mean == pytest.approx(np.mean(rewards))
    assert by_win.reward_table["random"]["bets"].mean == pytest.approx(-np.mean(rewards))
    assert by_win.cross_table["bets"]["random"].mean == pytest.approx(np.mean(np.sign(rewards) > 0))
    share = np.mean(1 + np.sign(np.sum(rewards, axis=0))) / 2
    assert by_reward.cross_table["bets"]["random"].mean == pytest.approx(share)
    out = cli("tournament", JACK, "--agent", "top", "random", "--episodes=2", "--by=reward")[1]
    assert "mean reward" in out and "illegal games" in out and "earned more" in out


def test_a_repeated_opponent_fills_the_seats_in_order(cli):
    command = ["evaluate", NO_BIDDING, "--agent=rule", "--option=seat=0", "--episodes=30", "--json"]
    (printed,) = json.loads(cli(*command, "--opponent=random", "--opponent=rule")[1])
    result = card_agents.evaluate(
        "rule", NO_BIDDING, episodes=30, opponent=["random", "rule"], env_options={"seat": 0}
    )
    assert (printed["opponent"], printed["wins"]) == ("random, rule", result.wins)
    assert "needs 2" in cli(*command, *["--opponent=rule"] * 3)[2]
