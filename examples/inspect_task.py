"""A task for Inspect over a file of graded positions. Its score is what an answer gives away.

pip install inspect-ai
card-envs dataset DouDizhu-v0 --endgames --rows 200 --out endgames.jsonl
inspect eval examples/inspect_task.py -T rows="$PWD/endgames.jsonl" --model PROVIDER/MODEL
"""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

import card_agents


@scorer(metrics=[mean(), stderr()])
def graded() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=card_agents.grade(state.output.completion, state.metadata))

    return score


def sample_of(row: dict[str, Any]) -> Sample:
    return Sample(input=row["prompt"], metadata=row)


@task
def card_positions(rows: str) -> Task:
    return Task(dataset=json_dataset(rows, sample_of), scorer=graded())
