"""The examples for TRL and Inspect, and rows that have been through Arrow."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import card_agents
from tests.libraries.optional import needs
from tests.support import ROOT

TEN = "TenAndHalf-v0"
STAND_IN = """
import sys
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_task import card_positions

stands = ModelOutput.from_content("mockllm/model", "I'll stand.")
stands.usage = ModelUsage()  # or it downloads a tokenizer
model = get_model("mockllm/model", custom_outputs=[stands] * 20)
(log,) = eval(card_positions(sys.argv[1]), model=model, display="none", ctl_server=False)
print(log.results.scores[0].metrics["mean"].value)
"""


@pytest.fixture
def python(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples"))

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@needs("trl")
def test_a_few_steps_of_tuning_end_the_forfeits(python):
    steps = "--sft-steps", "10", "--grpo-steps", "1", "--episodes", "3"
    forfeits = re.findall(r"(\d+) forfeits", python(ROOT / "examples/trl_tuning.py", *steps))
    assert forfeits == ["3", "0", "0"]


@needs("inspect_ai")
def test_inspects_mean_is_that_of_the_rows(python, tmp_path):
    rows = card_agents.dataset(TEN, 20, out=tmp_path / "rows.jsonl")
    losses = [row["values"][row["moves"].index("stand")] - max(row["values"]) for row in rows]
    assert float(python("-c", STAND_IN, tmp_path / "rows.jsonl")) == pytest.approx(np.mean(losses))
    assert np.mean(losses) < 0


@needs("datasets")
def test_rows_of_several_games_come_back_from_arrow():
    import pyarrow

    rows = card_agents.dataset(TEN, 3) + card_agents.dataset("DouDizhu-v0", 3, endgames=True)
    table = pyarrow.Table.from_pylist(json.loads(json.dumps(rows)))
    assert table.to_pylist() == rows
    for row, (_, series) in zip(rows, table.to_pandas().iterrows(), strict=True):
        assert card_agents.grade(row["moves"][0], series) == row["values"][0] - max(row["values"])
