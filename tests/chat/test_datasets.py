"""Graded positions."""

import hashlib
import json
import re

import gymnasium
import pytest

import card_agents
from card_agents import ChatAgent, dataset, grade
from card_agents.evaluation.advice import Adviser
from card_envs.seating.prompts import SHORT_PROMPT_VERSION
from tests.support import DATA, IDS, JACK

TEN, DOU_DIZHU = "TenAndHalf-v0", "DouDizhuNoBidding-v0"
QUICK = {"agent": "rule", "estimator": "rule"}


def env_at(row):
    record = json.loads(row["record"])
    env = gymnasium.make(record["id"], opponent=None, **record["options"]).unwrapped
    env.reset(seed=0, options={key: record[key] for key in ("deck", "position") if key in record})
    for move in record["moves"]:
        for action in env.actions_for(move):
            env.step(action)
    return env


def test_rows_differ_repeat_and_come_from_no_evaluations_deals():
    rows = dataset(TEN, 60, prompt="short")
    assert rows == json.loads(json.dumps(rows))
    assert rows[:7] == dataset(TEN, 7, prompt="short")
    assert len({str(row["prompt"]) for row in rows}) == 60
    decks = [
        {json.loads(row["record"])["deck"] for row in dataset(TEN, 30, seed=n)} for n in (0, 1)
    ]
    env = gymnasium.make(TEN).unwrapped
    decks.append({(env.reset(seed=seed), env.deck())[1] for seed in range(200)})
    assert len(set.union(*decks)) == 260


@pytest.mark.parametrize("options", [{}, {"ten_is_half": True}, {"opponent": "random"}])
def test_the_values_are_those_of_the_table_in_the_prompt(options):
    for row in dataset(TEN, 12, env_options=options):
        text = row["prompt"][0]["content"]
        hands = re.findall(r"(?m)^[> ] \w+ +total \S+(?: \(bust\))? *(.*)", text)
        position = dict(zip(("player", "dealer"), hands, strict=True))
        advice = card_agents.advise(TEN, position, env_options=options)
        assert dict(zip(row["moves"], row["values"], strict=True)) == pytest.approx(dict(advice))
        assert (row["exact"], row["estimator"]) == (True, "")
        assert ("it hits if its total is lower" in text) == ("opponent" not in options)


def test_an_answer_is_graded_as_it_is_read():
    for row in dataset(TEN, 10):
        stand, hit = (value - max(row["values"]) for value in row["values"])
        assert grade("<think>[stand]</think>I'll hit.", row) == hit
        assert grade([{"role": "assistant", "content": "我选择停牌"}], row) == stand
        assert grade("hit or stand", row) == grade("", row) == -3
    with pytest.raises(ValueError, match="needs the column 'record'"):
        grade("hit", {"moves": [], "values": []})
    with pytest.raises(ValueError, match="upgrade"):
        grade("hit", row | {"format": 2})


def test_estimated_rows_name_their_estimator_and_show_no_hidden_card():
    for row in dataset(DOU_DIZHU, 3, **QUICK):
        env = env_at(row)
        assert (row["exact"], row["estimator"], row["moves"]) == (False, "rule", env.legal_moves())
        assert len(row["moves"]) > 1
        table = env.clone(resample=1).turn().messages()[0]["content"].partition("The moves so")[2]
        assert row["prompt"][0]["content"].endswith(table)


def landlord_wins(env):
    """Plain minimax."""
    wins_if = any if env.turn().seat == 0 else all
    return wins_if(after(env, move) for move in env.legal_moves())


def after(env, move):
    env = env.clone()
    for action in env.actions_for(move):
        *_, over, _, info = env.step(action)
    return info["rewards"][0] > 0 if over else landlord_wins(env)


def test_endgames_are_exact_and_the_choice_matters(monkeypatch):
    monkeypatch.setattr("card_agents.games.dou_dizhu.endgames._CARDS_OF_A_PUZZLE", range(8))
    for row in dataset(DOU_DIZHU, 4, agent="rule", endgames=True):
        env = env_at(row)
        wins = [after(env, move) == (env.turn().seat == 0) for move in row["moves"]]
        assert (row["exact"], row["values"]) == (True, [2 * each - 1 for each in wins])
        assert {grade(f"[{move}]", row) for move in row["moves"]} == {0, -2}


def test_a_stopped_call_keeps_its_estimates(tmp_path, monkeypatch):
    whole, real, calls = dataset(DOU_DIZHU, 4, **QUICK), Adviser.advice, []

    def stopping(self, turn):
        calls.append(turn)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(self, turn)

    monkeypatch.setenv("CARD_ENVS_THREADS", "1")
    monkeypatch.setattr("card_agents.evaluation.datasets.packed", lambda task: task)
    monkeypatch.setattr(Adviser, "advice", stopping)
    for out in (None, tmp_path / "rows.jsonl"):
        calls.clear()
        with pytest.raises(KeyboardInterrupt):
            dataset(DOU_DIZHU, 4, out=out, **QUICK)
        if out:
            assert [*map(json.loads, out.read_text().splitlines())] == whole[:2]
            dataset(TEN, 1)  # after which only the file has them
        assert dataset(DOU_DIZHU, 4, out=out, **QUICK) == whole
        assert len(calls) == 3 + 1 + 2  # of the kept rows, one is estimated again


def test_a_file_goes_on_if_its_estimates_differ_by_rounding_alone(tmp_path):
    path, (row,) = tmp_path / "rows.jsonl", dataset(DOU_DIZHU, 1, **QUICK)
    rounded, other = ([each + error for each in row["values"]] for error in (5e-8, 1e-3))
    path.write_text(json.dumps(row | {"values": rounded}))
    assert dataset(DOU_DIZHU, 2, out=path, **QUICK)[0]["values"] == rounded
    for change in ({"values": other}, {"values": ["none"]}, {"estimator": "another"}):
        path.write_text(json.dumps(row | change))
        with pytest.raises(ValueError, match="name another file"):
            dataset(DOU_DIZHU, 2, out=path, **QUICK)


def playing(end):
    def mine(observation, mask):
        return mask.nonzero()[0][end]

    return mine


@pytest.mark.parametrize("env_id", [TEN, JACK])
def test_no_estimator_is_given_the_values_of_another_of_its_name(env_id, tmp_path, monkeypatch):
    monkeypatch.setenv("CARD_ENVS_THREADS", "1")
    terms, path = {"agent": "random"}, tmp_path / "rows.jsonl"
    first = dataset(env_id, 2, estimator=playing(0), out=path, **terms)
    with pytest.raises(ValueError, match="name another file"):
        dataset(env_id, 2, estimator=playing(-1), out=path, **terms)
    monkeypatch.setattr("card_agents.storage.rows._of_a_stopped_call", first)
    assert dataset(env_id, 2, estimator=playing(-1), **terms) != [
        *map(json.loads, path.read_text().splitlines())
    ]


def test_the_command_continues_its_own_file_and_no_other(cli, tmp_path):
    command, path = ("dataset", TEN, "--out", "a/rows.jsonl", "--rows"), tmp_path / "a/rows.jsonl"
    for count, lines in ((3, 3), (5, 5), (2, 5)):
        assert cli(*command, count)[0] == 0
        assert [*map(json.loads, path.read_text().splitlines())] == dataset(TEN, lines)
    for contents in (path.read_text(), "my notes", "[1]", "{}"):
        path.write_text(contents)
        status, _, err = cli(*command, 9, "--seed", 1)
        assert (status, "name another file" in err, path.read_text()) == (2, True, contents)


def test_rows_of_format_1_are_still_graded():
    lines = (DATA / "dataset-format-1.jsonl").read_text().splitlines()
    for row in map(json.loads, lines):
        losses = [value - max(row["values"]) for value in row["values"]]
        assert [grade(f"[{move}]", row) for move in row["moves"]] == losses
    assert len(lines) == 2


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        (TEN, {"endgames": True}, "only Dou Dizhu"),
        (TEN, {"prompt": "long"}, "'short'"),
        (TEN, {"env_options": {"num_deals": 5}}, "pool"),
        (TEN, {"prompt": lambda turn: "the same"}, "only 1 different"),
        (JACK.replace("Choice", ""), {}, "no choices"),
    ],
)
def test_what_cannot_be_had_is_refused(env_id, arguments, message, monkeypatch):
    monkeypatch.setattr("card_agents.evaluation.datasets._MOST_FRUITLESS_GAMES", 9)
    with pytest.raises(ValueError, match=message):
        dataset(env_id, 2, **arguments)


def test_a_model_is_evaluated_on_the_short_prompt_that_it_was_tuned_on():
    asked = []
    agent = ChatAgent(lambda messages: asked.append(messages) or "[stand]", prompt="short")
    assert card_agents.evaluate(agent, TEN, episodes=1).usage.prompt_version == "short-1-en"
    env = gymnasium.make(TEN).unwrapped
    env.reset(seed=0)
    assert asked == [[{"role": "user", "content": f"{env.turn().text}\n[stand] [hit]"}]]


def test_the_short_prompts_of_a_version_never_change():
    digest = hashlib.sha256()
    for env_id in IDS:
        (env := gymnasium.make(env_id).unwrapped).reset(seed=0)
        for language in ("en", "zh"):
            digest.update(json.dumps(env.turn().messages(language, "short")).encode())
    assert (SHORT_PROMPT_VERSION, digest.hexdigest()[:16]) == ("short-1", "92ae67f0b69a7494")
