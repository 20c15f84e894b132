"""Nothing that was paid for is asked twice."""

import json
import shutil

import pytest

import card_agents
from tests.chat.stand_ins import some_move
from tests.support import DATA

TEN, SPIDER = "TenAndHalf-v0", "SpiderSolitaire1Suit-v0"


def test_a_fault_in_the_middle_of_games_loses_no_answer(server, tmp_path):
    def reply(body):
        if len(server.requests) > most:
            return 400
        return some_move(body["messages"]) if "last 120" not in str(body) else "I give up."

    server.reply, most = reply, 10**6
    terms = {"agent": "chat-model:m@retries=1", "env_id": SPIDER, "episodes": 2}
    whole = card_agents.evaluate(**terms)
    server.requests.clear()
    most = 100
    with pytest.raises(ValueError, match="status 400"):
        card_agents.evaluate(**terms, checkpoint=tmp_path)
    answered = len((tmp_path / "games-0.jsonl").read_text().splitlines())
    server.requests.clear()
    most = 10**6
    for _ in range(2):
        assert card_agents.evaluate(**terms, checkpoint=tmp_path) == whole
    assert answered >= 99 and answered + len(server.requests) == whole.usage.calls


def test_the_server_model_and_settings_belong_to_the_match(server, tmp_path):
    terms = {"env_id": TEN, "episodes": 3, "exact": False, "checkpoint": tmp_path}
    first = card_agents.evaluate("chat-model:m", **terms)
    address = f"127.0.0.1:{server.server_port}"
    assert first.provenance["agent"] == f"chat-model:m@base_url=http://{address}/v1"
    server.requests.clear()
    same = card_agents.evaluate(
        f"chat-model:m@concurrency=1@base_url=http://a:b@{address}/v1", **terms
    )
    assert same.figures == first.figures and "a:b" not in str(same)
    for name in ("n", "m@temperature=1", "m@language=zh", f"m@base_url=http://{address}/v2"):
        with pytest.raises(ValueError, match="another match"):
            card_agents.evaluate(f"chat-model:{name}", **terms)
    assert not server.requests


class Model:
    def __init__(self, answer):
        self.answer, self.calls, self.__name__ = answer, 0, "stands"

    def __call__(self, messages):
        self.calls += 1
        return self.answer


def test_a_function_is_checked_on_a_few_answers(tmp_path):
    terms = {"env_id": TEN, "episodes": 40, "exact": False, "checkpoint": tmp_path}
    first = card_agents.evaluate(card_agents.ChatAgent(Model("[stand]")), **terms)
    assert card_agents.evaluate(card_agents.ChatAgent(same := Model("[stand]")), **terms) == first
    with pytest.raises(ValueError, match=r"an answer in deal .* `repeats = False`"):
        card_agents.evaluate(card_agents.ChatAgent(other := Model("[hit]")), **terms)
    other.repeats = False
    assert card_agents.evaluate(card_agents.ChatAgent(other), **terms) == first
    assert (same.calls, other.calls) == (3, 1)


def test_games_of_the_first_prompt_give_their_figures_and_get_no_others(tmp_path):
    folder = shutil.copytree(DATA / "checkpoint_format_1_prompt", tmp_path / "kept")
    agent, terms = card_agents.ChatAgent(Model("[stand]")), {"exact": False, "checkpoint": folder}
    result = card_agents.evaluate(agent, TEN, episodes=3, transcripts=tmp_path / "t", **terms)
    assert (result.usage.prompt_version, result.usage.calls, result.draws) == ("1-en", 3, 1)
    assert result.figures["regret"].mean == pytest.approx(0.47334538)
    lines = (tmp_path / "t").read_text().splitlines()
    assert [json.loads(each)["prompt_version"] for each in lines] == ["1-en"] * 3
    with pytest.raises(ValueError, match="3 episodes under version 1 of the prompt"):
        card_agents.evaluate(agent, TEN, episodes=4, **terms)
    with pytest.raises(ValueError, match="other settings"):
        card_agents.evaluate(card_agents.ChatAgent(Model(""), language="zh"), TEN, **terms)


def test_an_unfinished_checkpoint_of_the_first_prompt_gives_the_games_that_it_has(tmp_path):
    folder = shutil.copytree(DATA / "checkpoint_format_1_prompt", tmp_path / "kept")
    lines = (folder / "games-0.jsonl").read_text().splitlines(keepends=True)
    (folder / "games-0.jsonl").write_text("".join(lines[1:3]))
    agent = card_agents.ChatAgent(model := Model("[stand]"))
    model.repeats = agent.repeats = False
    result = card_agents.evaluate(agent, TEN, episodes=3, checkpoint=folder)
    assert (result.games, result.usage.calls, result.usage.prompt_version) == (2, 2, "1-en")
    assert result.figures["regret"].mean == result.per_deal["regret"].mean() and not model.calls


def test_a_stored_forfeit_is_judged_again_and_not_asked_again(tmp_path):
    def silent(messages):
        return "no idea"

    folder = shutil.copytree(DATA / "checkpoint_format_1_prompt_forfeit", tmp_path / "kept")
    agent, terms = (
        card_agents.ChatAgent(silent, retries=0),
        {"episodes": 1, "env_options": {"seat": 0}},
    )
    stored = card_agents.evaluate(agent, "DouDizhu-v0", checkpoint=folder, **terms)
    assert stored.figures == card_agents.evaluate(agent, "DouDizhu-v0", **terms).figures
    assert stored.figures["score"].mean <= -12 and stored.usage.prompt_version == "1-en"
