import asyncio
import csv
import hashlib
import json
import random
import re
import threading
import time
from functools import partial

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents import ChatAgent, evaluate
from card_envs.seating.prompts import PROMPT_VERSION, refusal
from tests.chat.stand_ins import first_move, moves_in, some_move
from tests.support import IDS, JACK, ROOT, first_legal

TEN, DOU_DIZHU = "TenAndHalf-v0", "DouDizhuNoBidding-v0"


def without_opponents(env_id):
    env = gymnasium.make(env_id, **({} if "Spider" in env_id else {"opponent": None})).unwrapped
    env.reset(seed=0)
    return env


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("env_id", IDS)
def test_the_prompt_has_the_rules_and_the_moves_and_no_hidden_card(env_id, language):
    env, rng = without_opponents(env_id), random.Random(0)
    for seed in range(12):
        turn = env.turn()
        (user,) = messages = turn.messages(language)
        assert user["role"] == "user"
        assert messages == env.clone(resample=seed).turn().messages(language)
        assert moves_in(user["content"]) == turn.legal_moves
        assert (turn.rules in user["content"]) == (language == "en")
        if [env.step(each)[2] for each in env.actions_for(rng.choice(turn.legal_moves))][-1]:
            env.reset()


DEALERS_RULE = "hits if its total is lower than yours"


def prompts_of(play):
    """Those that a model is sent when `play` is given its agent."""
    asked = []
    play(ChatAgent(lambda messages: asked.append(messages) or "[stand]", concurrency=1))
    return asked


def dealer(observation, mask):
    return 0


@pytest.mark.parametrize(
    ("name", "seat"), [("dealer", 0), ("made", 0), ("made", 1), ("equilibrium", 0), ("namesake", 1)]
)
def test_the_dealers_rule_is_stated_only_against_it(name, seat, tmp_path):
    opponent = {"made": card_agents.make("dealer", TEN), "namesake": dealer}.get(name, name)
    terms = {"episodes": 1, "exact": False, "opponent": opponent, "env_options": {"seat": seat}}
    first, *_ = prompts_of(lambda agent: evaluate(agent, TEN, **terms))
    assert (DEALERS_RULE in first[0]["content"]) == (name in ("dealer", "made"))
    env = gymnasium.make(TEN, opponent=opponent, seat=seat).unwrapped
    env.reset(seed=0)
    assert env.turn().messages() == first
    assert ("固定规则" in env.turn().messages("zh")[0]["content"]) == (name in ("dealer", "made"))
    evaluate(first_legal, TEN, transcripts=tmp_path / "t.jsonl", **terms)
    assert lines_of(tmp_path / "t.jsonl")[0]["messages"][:-1] == first


def test_no_rule_is_stated_where_the_caller_or_a_rival_plays():
    def tournament(name):
        return lambda agent: card_agents.tournament({name: agent, "m": "dealer"}, TEN, episodes=2)

    asked = prompts_of(tournament("a")), prompts_of(tournament("z"))
    assert sorted(map(str, asked[0])) == sorted(map(str, asked[1])) != []
    env = gymnasium.make(TEN).unwrapped
    env.reset(seed=0)
    env.set_opponent("random")
    assert DEALERS_RULE in str(env.turn().messages())
    assert DEALERS_RULE not in str([asked, env.turn().sample(0).turn().messages()])
    env.reset(seed=0)
    assert DEALERS_RULE not in str(env.turn().messages())
    with pytest.raises(ValueError, match="language"):
        env.turn().messages("fr")


def test_the_dealer_plays_by_its_stated_rule():
    env, agent, busts = without_opponents(TEN), card_agents.make("dealer", TEN), 0
    for seed in range(300):
        env.reset(seed=seed)
        while (turn := env.turn()).legal_moves:
            totals = [float(each) for each in re.findall(r"total ([\d.]+)", turn.text)]
            is_behind = totals[turn.seat] < totals[1 - turn.seat]
            assert agent.act(turn.observation, np.ones(2)) == is_behind
            busts += max(totals) > 10.5
            env.step(seed >> len(turn.history) & 1)
    assert busts


def test_a_game_is_replayed_from_its_answers_alone():
    def shaky(messages):
        return random.choice(["Hmm.", "", some_move(messages), some_move(messages)])

    kept, first, again = [], ChatAgent(shaky, concurrency=1), ChatAgent(None.__eq__, concurrency=1)
    first.ask = lambda messages: kept.append(ChatAgent.ask(first, messages)) or kept[-1]
    result = evaluate(first, DOU_DIZHU, episodes=3)
    replies = iter(json.loads(json.dumps(kept)))
    again.ask, again.name = lambda messages: next(replies), first.name
    assert evaluate(again, DOU_DIZHU, episodes=3) == result


def test_the_rules_follow_the_options():
    def rules(env_id, **options):
        return gymnasium.make(env_id, **options).unwrapped.batch.game.rules_text("en")

    assert "2 to 9" in rules(TEN, ten_is_half=True) and "2 to 10" in rules(TEN)
    assert "bid 0" in rules("DouDizhu-v0") and "bid 0" not in rules(DOU_DIZHU)
    assert "doubled" in rules(DOU_DIZHU, reward="score") and "doubled" not in rules(DOU_DIZHU)


def test_the_prompt_stays_bounded():
    env = without_opponents("SpiderSolitaire1Suit-v0")
    env.reset(seed=1)
    for _ in range(3000):
        if env.step(env.action_masks().argmax())[2]:
            break
    assert len(env.history()) == 3000
    assert len(env.turn().messages()[0]["content"]) < 3500


def test_forced_moves_cost_no_call_and_each_choice_is_in_the_transcript(tmp_path):
    asked = []
    agent = ChatAgent(lambda messages: asked.append(messages) or first_move(messages))
    result = evaluate(agent, DOU_DIZHU, episodes=4, transcripts=tmp_path / "t.jsonl")
    lines = lines_of(tmp_path / "t.jsonl")
    assert all(len(moves_in(messages[0]["content"])) > 1 for messages in asked)
    assert result.usage.calls == len(asked) == len(lines) == result.per_deal["calls"].sum()
    assert (result.illegal, result.usage.retries, result.usage.prompt_version) == (0, 0, "2-en")
    assert sorted(map(str, asked)) == sorted(str(line["messages"][:-1]) for line in lines)
    assert all(line["move"] == moves_in(line["messages"][0]["content"])[0] for line in lines)
    assert evaluate(ChatAgent(None.__eq__), "JackFishing-v0", episodes=1).usage.calls == 0


def test_any_agents_transcript_is_what_a_model_would_have_been_asked(tmp_path):
    evaluate("rule", DOU_DIZHU, episodes=3, transcripts=tmp_path / "rule.jsonl")
    lines = lines_of(tmp_path / "rule.jsonl")
    answers = {str(line["messages"][:-1]): line["messages"][-1]["content"] for line in lines}
    pupil = evaluate(ChatAgent(lambda messages: answers[str(messages)]), DOU_DIZHU, episodes=3)
    assert pupil.usage.calls == len(lines)
    assert pupil.figures == evaluate("rule", DOU_DIZHU, episodes=3).figures
    with pytest.raises(ValueError, match="already exists"):
        evaluate("rule", DOU_DIZHU, episodes=1, transcripts=tmp_path / "rule.jsonl")


def test_a_refused_answer_is_told_why_and_asked_again():
    async def learns(messages):
        await asyncio.sleep(0)
        return "[stand]" if "'fold' is no move" in messages[-1]["content"] else "[fold]"

    result = evaluate(ChatAgent(learns), TEN, episodes=20)
    assert (result.illegal, result.usage.retries, result.usage.calls) == (0, 20, 40)
    result = evaluate(ChatAgent(lambda messages: "?", retries=1), TEN, episodes=20)
    assert (result.losses, result.illegal, result.usage.forfeits, result.usage.calls) == (
        20,
        20,
        20,
        40,
    )


def test_an_opponent_forfeits_too():
    mute = ChatAgent(lambda messages: "", retries=0)
    result = evaluate("top", JACK, episodes=5, opponent=mute)
    assert (result.wins, result.illegal, result.opponent_usage.forfeits) == (5, 0, 5)
    standings = card_agents.tournament({"top": "top", "mute": mute}, JACK, episodes=3)
    assert (standings.illegal["mute"], standings.usage["mute"].forfeits) == (6, 6)
    env = gymnasium.make(JACK, opponent=mute)
    env.reset(seed=0)
    assert env.step(0)[1:3] == (1, True)
    with pytest.raises(ValueError, match="keeps forfeiting"):
        gymnasium.make(JACK, opponent=mute, seat=1).reset(seed=0)


def test_a_prompt_can_be_replaced():
    def brief(turn):
        return turn.text

    seen = []
    agent = ChatAgent(lambda messages: seen.append(messages) or "stand", prompt=brief)
    assert evaluate(agent, TEN, episodes=1).usage.prompt_version == "own-brief"
    assert [each["role"] for each in seen[0]] == ["user"]


class Waiting(card_agents.MoveAgent):
    """It goes on only once `concurrency` calls wait at the same time."""

    def __init__(self, concurrency):
        self.concurrency, self.now, self.most, self.is_full = concurrency, [], 0, threading.Event()

    def choose_move(self, turn):
        self.now.append(turn)
        self.most = max(self.most, len(self.now))
        if self.most == self.concurrency:
            self.is_full.set()
        assert self.is_full.wait(20)
        time.sleep(0.001)
        self.now.pop()
        return turn.legal_moves[0]


def test_calls_run_side_by_side_up_to_the_concurrency():
    agents = [Waiting(5) for _ in range(3)]
    evaluate(agents[0], TEN, episodes=40)
    evaluate(first_legal, TEN, episodes=40, opponent=agents[1])
    gymnasium.make_vec(TEN, 40, opponent=agents[2]).reset(seed=0)
    assert [agent.most for agent in agents] == [5, 5, 5]


def test_results_do_not_depend_on_the_order_of_the_calls(tmp_path):
    def slowly(messages):
        time.sleep(random.random() / 1000)
        return some_move(messages)

    opponent = card_agents.make(
        "random", DOU_DIZHU
    )  # whose random numbers the games must not share
    one, many = (
        evaluate(
            ChatAgent(slowly, concurrency=count),
            DOU_DIZHU,
            episodes=6,
            opponent=opponent,
            transcripts=tmp_path / str(count),
        )
        for count in (1, 7)
    )
    assert one == many
    assert (tmp_path / "1").read_bytes() == (tmp_path / "7").read_bytes()


class InMoves(card_agents.MoveAgent):
    def __init__(self, name):
        self.agent = card_agents.make(name, TEN)

    def choose_move(self, turn):
        return turn.legal_moves[self.agent.act(turn.observation, np.ones(2))]


@pytest.mark.parametrize(("name", "seat"), [("dealer", 0), ("random", 0), ("dealer", None)])
def test_the_regret_of_played_games_estimates_the_exact_figures(name, seat):
    terms = {"episodes": 20_000, "env_options": {"seat": seat}}
    exact, played = evaluate(name, TEN, **terms).exact, evaluate(name, TEN, exact=False, **terms)
    estimate = played.figures["estimated_reward"]
    width = np.ptp(estimate.interval)
    assert width < (0.015 if name == "random" else 0.009)  # the mean reward's is 0.021
    assert estimate.mean == pytest.approx(exact.expected_reward, abs=width)
    assert played.figures["regret"].mean == pytest.approx(exact.regret, abs=width)


def test_the_regret_is_given_where_the_walk_is_not_possible():
    result = evaluate(InMoves("dealer"), TEN, episodes=200)
    assert result.exact is None
    assert result.figures == evaluate("dealer", TEN, episodes=200, exact=False).figures
    assert evaluate(InMoves("optimal"), TEN, episodes=50).per_deal["regret"].max() < 1e-9
    assert "regret" not in evaluate("dealer", TEN, episodes=9, opponent=InMoves("dealer")).figures


def test_a_forfeit_gives_away_all_that_the_position_was_worth():
    result = evaluate(ChatAgent(lambda messages: "", retries=0), TEN, episodes=1)
    env = gymnasium.make(TEN).unwrapped
    env.reset(seed=0)
    assert result.per_deal["regret"] == pytest.approx(
        [card_agents.advise(TEN, env.turn())[0][1] + 1]
    )


def test_the_prompts_of_a_version_never_change():
    digest = hashlib.sha256()
    for env_id in IDS:
        env = gymnasium.make(env_id).unwrapped
        env.reset(seed=0)
        for _ in range(4):
            for language in ("en", "zh"):
                digest.update(json.dumps(env.turn().messages(language)).encode())
                digest.update(refusal(env.turn().world, "", language).encode())
            if [env.step(each)[2] for each in env.actions_for(env.turn().legal_moves[-1])][-1]:
                env.reset()
    assert (PROMPT_VERSION, digest.hexdigest()[:16]) == ("2", "656d0b17232d5e92")


def test_a_transcript_has_the_keys_of_its_format(tmp_path):
    evaluate("dealer", TEN, episodes=1, exact=False, transcripts=tmp_path / "chats.jsonl")
    sample = ROOT / "tests/data/transcript-format-1.jsonl"
    for line, stored in zip(lines_of(tmp_path / "chats.jsonl"), lines_of(sample), strict=True):
        assert line["messages"][-1] == stored["messages"][-1]
        assert line | {"messages": [], "prompt_version": "1-en"} == stored | {"messages": []}


def test_a_checkpoint_tells_two_models_behind_one_function_apart(tmp_path):
    def agent(move):
        return ChatAgent(partial(lambda messages, answer: answer, answer=move))

    evaluate(agent("hit"), TEN, episodes=2, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="another match"):
        evaluate(agent("stand"), TEN, episodes=2, checkpoint=tmp_path)


def test_a_model_in_a_file_gets_few_deals_and_its_columns_beside_another_agents(cli, tmp_path):
    source = "from card_agents import ChatAgent\nmodel = ChatAgent(lambda messages: 'stand')"
    (tmp_path / "llm.py").write_text(source)
    assert evaluate("llm.py:model", TEN).episodes == 100
    assert evaluate("dealer", TEN, opponent="llm.py:model").episodes == 100
    command = "evaluate", TEN, "--agent", "dealer", "llm.py:model", "--checkpoint", "kept"
    for _ in range(2):
        assert cli(*command, "--per-deal", "games.csv")[0] == 0
        rows = [*csv.DictReader((tmp_path / "games.csv").read_text().splitlines())]
        assert [bool(row["calls"] and row["regret"]) for row in rows] == [0] * 100 + [1] * 100
