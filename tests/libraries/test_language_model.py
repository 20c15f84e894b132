"""A real small model behind `transformers serve`. It is too small to follow an answer's form."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import card_agents
from tests.libraries.optional import needs

pytestmark = needs("transformers")

MODEL, TEN = "HuggingFaceTB/SmolLM2-135M-Instruct", "TenAndHalf-v0"


@pytest.fixture
def address(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL]
    command += ["--device", "cpu", "--dtype", "float32"]  # bfloat16 is slow on many processors
    server = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)])
    try:
        deadline = time.monotonic() + 600
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_a_small_model_is_scored_and_each_of_its_answers_is_accounted_for(address, tmp_path):
    settings = {"max_tokens": 24, "temperature": 0, "retries": 1, "concurrency": 1}
    agent = card_agents.make(f"chat-model:{MODEL}", TEN, base_url=address, **settings)
    result = card_agents.evaluate(agent, TEN, episodes=3, transcripts=tmp_path / "chats.jsonl")
    print(result.mean_reward, usage := result.usage)
    choices = [*map(json.loads, (tmp_path / "chats.jsonl").read_text("utf-8").splitlines())]
    answers = [each for one in choices for each in one["messages"] if each["role"] == "assistant"]
    assert usage.calls == len(answers) == len(choices) + usage.retries >= result.games == 3
    assert usage.forfeits == result.illegal == sum(not each["move"] for each in choices)
    assert usage.prompt_tokens > 100 * usage.calls
    assert 24 * usage.cut_off <= usage.completion_tokens <= 24 * usage.calls
