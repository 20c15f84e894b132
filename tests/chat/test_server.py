import base64
import json
import os
from pathlib import Path

import pytest

import card_agents
from tests.chat.stand_ins import KEY, some_move

TEN, MODEL = "TenAndHalf-v0", "chat-model:org/small:1b"
EVALUATE = "evaluate", TEN, "--agent", MODEL


def test_one_command_scores_a_model(cli, server):
    status, out, _ = cli(*EVALUATE, "--json", "--set", "temperature=0.5", "--set", "language=zh")
    (result,), calls = json.loads(out), len(server.requests)
    assert (status, result["agent"], result["episodes"], result["illegal"]) == (0, MODEL, 100, 0)
    assert result["usage"] == {
        **{"prompt_version": "2-zh", "calls": calls, "retries": 0, "cut_off": 0, "forfeits": 0},
        **{"prompt_tokens": 100 * calls, "completion_tokens": 7 * calls},
    }
    assert {(each["model"], each["temperature"]) for each in server.requests} == {
        ("org/small:1b", 0.5)
    }
    assert "estimated reward" in cli(*EVALUATE, "--episodes", 5)[1]


def test_a_busy_server_is_tried_again(server):
    server.reply = lambda body: [429, 503, "[stand]"][(len(server.requests) - 1) % 3]
    result = card_agents.evaluate(card_agents.make(MODEL, TEN, concurrency=1), TEN, episodes=4)
    assert (len(server.requests), result.usage.calls, result.usage.retries) == (12, 4, 0)


@pytest.mark.parametrize("fault", [500, 401, [], [{"message": None}]])
def test_a_failing_server_loses_no_game_and_the_checkpoint_goes_on(cli, server, tmp_path, fault):
    server.reply = lambda body: some_move(body["messages"])
    command = *EVALUATE, "--episodes", 30, "--json", "--transcripts"
    whole, needed = cli(*command, "whole.jsonl")[1], len(server.requests)
    server.reply = lambda body: (
        fault if len(server.requests) > 1.6 * needed else some_move(body["messages"])
    )
    status, out, errors = cli(*command, "parts.jsonl", "--checkpoint", "kept")
    assert (status, out, "error: the server at 127.0.0.1" in errors) == (2, "", True)
    assert KEY not in errors and "\x1b" not in errors
    assert (tmp_path / "parts.jsonl").stat().st_size
    server.reply, server.requests = lambda body: some_move(body["messages"]), []
    resumed = cli(*command, "parts.jsonl", "--checkpoint", "kept", "--set", "concurrency=2")
    assert (resumed[1], len(server.requests) < needed) == (whole, True)
    assert (tmp_path / "parts.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not any(KEY in each.read_text("utf-8") for each in tmp_path.rglob("*.json*"))
    assert "another match" in cli(*command[:-1], "--checkpoint", "kept", "--set", "language=zh")[2]


def choice(content, finish_reason="stop", **message):
    return {"message": {"content": content, **message}, "finish_reason": finish_reason}


FAULTS = [
    ([choice("[hit]", "insufficient_system_resource")], "insufficient_system_resource"),
    ([choice("[hit]", "content_filter")], "content_filter"),
    ([choice("") | {"error": {"message": "Upstream timed out"}}], "Upstream timed out"),
    ({"choices": [choice("[hit]")], "error": "Upstream timed out"}, "Upstream timed out"),
    ({"error": {"code": 429, "message": "请求过多"}}, "请求过多"),
    ({"code": 20015, "msg": "Out of credit"}, "Out of credit"),
    ([choice(None, reasoning_content="[hit]")], "reasoning_content"),
    ([choice("\n", reasoning="[hit]")], "reasoning"),
    ([choice([{"type": "thinking", "thinking": "[hit]"}])], "thinking"),
    ([choice("", thinking="[stand]")], "thinking"),
    ([choice("", None)], "no text"),
    ([choice({"text": "[hit]"})], "no chat completion"),
    ([{"message": {"role": "assistant"}}], "no chat completion"),
    (b"<html>Please log in</html>", "Please log in"),
    (b"", "an empty body"),
    (503, "status 503"),
]


@pytest.mark.parametrize(("fault", "words"), FAULTS)
def test_all_but_a_whole_answer_is_tried_again_and_then_stops_the_run(server, fault, words):
    agent = card_agents.make(MODEL, TEN, concurrency=1, max_retries=2)
    server.reply = lambda body: "[stand]" if len(server.requests) % 3 == 0 else fault
    result = card_agents.evaluate(agent, TEN, episodes=1)
    assert (len(server.requests), result.usage.calls, result.illegal) == (3, 1, 0)
    server.reply = lambda body: fault
    with pytest.raises(ValueError, match=f"the server at 127.0.0.1.*{words}"):
        card_agents.evaluate(agent, TEN, episodes=1)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    "reply",
    [
        [choice("[stand]", None, reasoning_content="[hit]")],
        {"choices": [{"message": {"content": "[stand]"}}], "error": None, "usage": None},
        [
            choice(
                [
                    {"type": "text", "text": "[sta"},
                    {"type": "text", "text": "nd]"},
                    {"type": "thinking", "thinking": [{"type": "text", "text": "[hit]"}]},
                ]
            )
        ],
    ],
)
def test_a_whole_answer_is_read_in_any_shape(server, reply):
    server.reply = lambda body: reply
    agent = card_agents.make(MODEL, TEN)
    assert (agent.ask([])["text"], len(server.requests)) == ("[stand]", 1)


@pytest.mark.parametrize(
    "first",
    [
        choice(""),
        choice(None),
        choice(None, "length", reasoning_content="Hmm"),
        choice("Hmm. " * 2000, "length"),
        choice("Hmm. " * 2000),
    ],
)
def test_a_strict_server_takes_every_request(server, first, tmp_path):
    def reply(body):
        roles, texts = zip(*(each.values() for each in body["messages"]), strict=True)
        alternate = roles == ("user", "assistant") * (len(roles) // 2) + ("user",)
        fits = all(map(str.strip, texts)) and sum(map(len, texts)) < 3000
        if not (alternate and fits) or "max_tokens" in body:
            return 400
        return "[stand]" if len(roles) == 5 else [first]

    server.reply = reply
    agent = card_agents.make(MODEL, TEN, max_completion_tokens=900)
    result = card_agents.evaluate(agent, TEN, episodes=1, transcripts=tmp_path / "t.jsonl")
    assert (result.illegal, result.usage.retries) == (0, 2)
    assert server.requests[-1]["max_completion_tokens"] == 900
    assert "in square brackets" in server.requests[-1]["messages"][-1]["content"]
    kept = json.loads((tmp_path / "t.jsonl").read_text("utf-8"))["messages"]
    assert kept[1]["content"] == (first["message"]["content"] or "")


@pytest.mark.parametrize(("key", "password"), [(KEY, "op%2Fen-sesame"), ("k3y", "pw")])
def test_an_error_shows_no_key_or_password(server, monkeypatch, key, password):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    plain = password.replace("%2F", "/")
    secrets = key, password, plain, base64.b64encode(f"me:{plain}".encode()).decode()
    address = os.environ["OPENAI_BASE_URL"].replace("//", f"//me:{password}@")
    for fault in (401, {"error": f"no, {' '.join(secrets)}"}):
        server.reply = lambda body, fault=fault: fault
        with pytest.raises(ValueError, match=r"no, .*\*\*\*") as error:
            card_agents.make(MODEL, TEN, base_url=address, max_retries=0).ask([])
        assert not any(each in str(error.value) for each in secrets)


def test_an_answer_that_is_cut_off_is_counted_and_noticed(server, caplog):
    server.reply = lambda body: [{"message": {"content": "[hit] or"}, "finish_reason": "length"}]
    usage = card_agents.evaluate(MODEL, TEN, episodes=2).usage
    assert (usage.cut_off, usage.forfeits, caplog.text.count("token limit")) == (6, 2, 1)


def test_a_models_text_stays_text(cli, server, tmp_path):
    server.reply = lambda body: f"[\x1b[2J\x9b\u2028\ud83d {KEY}]"
    flags = "--episodes", 1, "--transcripts"
    errors = cli(*EVALUATE, *flags, "a", "--option", "on_illegal=raise")[2]
    cli(*EVALUATE, *flags, "b", "--checkpoint", "kept")
    for text in (errors, (tmp_path / "b").read_text("utf-8")):
        assert (text.strip().isprintable(), KEY in text, bool(text)) == (True, False, True)


def test_a_model_plays_in_the_other_commands(cli, server, tmp_path):
    assert "calls" in cli("tournament", TEN, "--agent", MODEL, "dealer", "--episodes", 2)[1]
    watch = "watch", TEN, "--agent", MODEL, "--seed", 0, "--pace", 0
    assert "stands" in cli(*watch)[1]
    server.reply = lambda body: "no idea"
    assert "forfeits" in cli(*watch, "--save", "game.json")[1]
    assert json.loads((tmp_path / "game.json").read_text())["forfeit"]


def test_a_stored_name_calls_no_server(cli, server, tmp_path):
    cli(
        "evaluate", TEN, "--agent", "dealer", "--opponent", MODEL, "--episodes", 1, "--save", "kept"
    )
    (path,) = (tmp_path / "kept").iterdir()
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"players": [None, MODEL], "moves": []}))
    server.requests = []
    assert "call a server" in cli("play", "--resume", path)[2]
    assert (cli("replay", path, "--pace", 0)[0], server.requests) == (0, [])


def test_no_server_is_taken_for_granted(cli, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ValueError, match="OPENAI_BASE_URL"):
        card_agents.make(MODEL, TEN)


def test_a_bad_address_or_key_is_refused_without_being_shown(server, monkeypatch):
    with pytest.raises(ValueError, match="server's address") as error:
        card_agents.make(MODEL, TEN, base_url="http://me:open/sesame@127.0.0.1/v1")
    assert ":open" not in str(error.value)
    for key in ("sk-first\nsk-second", "sk-first-é"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        with pytest.raises(ValueError, match="failed") as error:
            card_agents.make(MODEL, TEN, max_retries=0).ask([])
        assert "sk-first" not in str(error.value)


def test_an_address_keeps_its_query_and_records_bear_the_models_name(cli, server):
    name = f"chat-model:small@base_url=http://127.0.0.1:{server.server_port}/v1?code=hunter2"
    status, out, _ = cli(
        "evaluate", "TenAndHalf-v0", "--agent", name, "--episodes", 1, "--save", "a"
    )
    assert (status, server.last_path) == (0, "/v1/chat/completions?code=hunter2")
    (record,) = Path("a").iterdir()
    assert "small" in record.name and "hunter2" not in out + record.read_text()
