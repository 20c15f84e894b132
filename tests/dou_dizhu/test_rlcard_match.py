"""The guards of the benchmark against RLCard's rule agent."""

import pytest

import card_agents

pytest.importorskip("douzero", reason="it is in the extra `bench`")

from benchmarks import dou_dizhu_rlcard as match


def test_the_agent_plays_as_published_and_rule_beats_it():
    match.calibrate(200)
    result = card_agents.evaluate(
        "rule", match.ENV_ID, episodes=200, opponent=match.player("rlcard")
    )
    assert result.win_rate_interval[0] > 0.65


def test_the_match_fails_when_the_agent_falls_back_on_an_error(monkeypatch):
    monkeypatch.setattr(match, "_codes", lambda counts: tuple(match.CARD_CODES.repeat(counts)))
    with pytest.raises(RuntimeError, match="would play at random"):
        match.calibrate(1)


def test_the_calibration_fails_for_another_player(monkeypatch):
    monkeypatch.setattr(match, "RLCardRule", match.RandomMoves)
    with pytest.raises(SystemExit, match="does not play as published"):
        match.calibrate(200)
