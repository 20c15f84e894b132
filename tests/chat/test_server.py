import json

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
        **{"prompt_version": "1-zh", "calls": calls, "retries": 0, "cut_off": 0, "forfeits": 0},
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
