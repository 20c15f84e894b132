"""Graded positions of the games whose estimates take long."""

import pytest

from card_agents import dataset, grade


@pytest.mark.parametrize(
    ("env_id", "estimator"),
    [
        ("SpiderColumns1Suit-v0", "greedy"),
        ("JackFishingChoice-v0", "greedy"),
        ("DouDizhu-v0", None),
    ],
)
def test_every_game_has_rows(env_id, estimator):
    (row,) = dataset(env_id, 1, estimator=estimator)
    assert (row["exact"], row["estimator"]) == (False, estimator or "search")
    grades = [grade(f"[{move}]", row) for move in row["moves"]]
    assert grades == [value - max(row["values"]) for value in row["values"]]
    assert grade("no idea", row) < min(grades)


def test_workers_grade_a_registered_game_as_one_process_does(kuhn_poker, monkeypatch):
    made = []
    for cores in "12":
        monkeypatch.setenv("CARD_ENVS_THREADS", cores)
        made.append(dataset(kuhn_poker, 5))
    assert made[0] == made[1]
    with pytest.raises(ValueError, match="different positions"):
        dataset(kuhn_poker, 13)
