"""Agents that think in whole moves, and users' agents by name."""

import asyncio
import io
import json
import pickle
import shutil
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest

import card_agents
from card_agents.cli import main
from tests.support import DATA, IDS, SEATED_IDS, first_legal, frozen, play_on

TEN, JACK, NO_BIDDING = "TenAndHalf-v0", "JackFishingChoice-v0", "DouDizhuNoBidding-v0"

MINE = """
from pathlib import Path
import card_agents

Path("imported").touch()

class Longest(card_agents.MoveAgent):
    def __init__(self, pick=-1):
        self.pick = pick
    def choose_move(self, turn):
        return sorted(turn.legal_moves, key=len)[self.pick]

def first(observation, mask):
    return mask.argmax()

def broken(observation, mask):
    open("no such file")
"""


class Says(card_agents.MoveAgent):
    def __init__(self, answer=lambda turn: turn.legal_moves[0]):
        self.answer, self.turns = answer, []

    def choose_move(self, turn):
        self.turns.append(turn)
        return self.answer(turn)


@pytest.fixture
def mine(cli, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    earlier = str(tmp_path.parent)  # other tests' folders have a mine.py too
    monkeypatch.setattr("sys.path", [each for each in sys.path if not each.startswith(earlier)])
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    return tmp_path


@pytest.mark.parametrize("env_id", [each for each in IDS if "Suit" not in each])
def test_a_move_agent_plays_every_game_as_its_actions_would(env_id):
    moves, actions = (
        card_agents.evaluate(agent, env_id, episodes=2, exact=False)
        for agent in (Says(), first_legal)
    )
    assert (moves.figures, moves.mean_reward) == (actions.figures, actions.mean_reward)


@pytest.mark.parametrize("env_id", SEATED_IDS)
def test_a_move_agent_is_an_opponent_in_a_batch_too(env_id):
    envs = [gymnasium.make_vec(env_id, 3, opponent=each) for each in (Says(), first_legal)]
    results = [env.reset(seed=0) for env in envs]
    for _ in range(150):
        assert frozen(results[0]) == frozen(results[1])
        actions = first_legal(None, results[0][-1]["action_mask"])
        results = [env.step(actions) for env in envs]


def test_a_turn_has_what_the_seat_knows_and_a_long_move_is_asked_for_once():
    agent = Says(lambda turn: max(turn.legal_moves, key=len))
    env = gymnasium.make(NO_BIDDING, seat=2, opponent=agent).unwrapped
    for seed in range(5):
        agent.turns.clear()
        env.reset(seed=seed)
        assert [(turn.seat, turn.history) for turn in agent.turns] == [
            (0, []),
            (1, env.history()[:1]),
        ]
        turns = [env.turn(), env.clone(resample=seed).turn()]
        seen = [[t.observation, t.text, t.legal_moves, t.history] for t in turns]
        assert frozen(seen[0]) == frozen(seen[1])
    assert play_on(env, 30)


@pytest.mark.parametrize("answer", ["fold", None])
@pytest.mark.parametrize("env_id", [TEN, NO_BIDDING])
def test_an_answer_that_is_no_move_is_an_illegal_action(env_id, answer):
    wrong = Says(lambda turn: answer)
    result = card_agents.evaluate(wrong, env_id, episodes=3)
    assert (result.illegal, result.losses, result.exact) == (result.games, result.games, None)
    with pytest.raises(ValueError, match=f"move {answer!r} is illegal"):
        card_agents.evaluate(wrong, env_id, env_options={"on_illegal": "raise"})
    with pytest.raises(ValueError, match="an opponent's move"):
        card_agents.evaluate("random", env_id, opponent=wrong)


def test_the_second_peasants_illegal_move_is_counted_too():
    agent = Says(lambda turn: "fold" if turn.seat == 2 else turn.legal_moves[0])
    assert card_agents.evaluate(agent, NO_BIDDING, episodes=4).illegal == 4


def test_a_forfeit_is_recorded_where_every_action_is_legal(cli, mine):
    (mine / "wrong.py").write_text(MINE.replace("return sorted(", "return 'x' or sorted("))
    assert (
        cli("evaluate", TEN, "--agent", "wrong.py:Longest", "--episodes", 1, "--save", "g")[0] == 0
    )
    assert (
        "Lost by an illegal action"
        in cli("replay", *mine.glob("g/*"), "--check", "--lang", "en")[1]
    )


def test_one_name_serves_everywhere(cli, mine, monkeypatch):
    name = "mine.py:Longest"
    _, out, _ = cli(
        "evaluate",
        JACK,
        "--agent",
        "mine:first",
        name,
        "top",
        "--set",
        "pick=0",
        "--episodes",
        2,
        "--json",
    )
    assert len({each["figures"]["moves"]["mean"] for each in json.loads(out)}) == 1
    assert (
        "Won by"
        in cli("watch", NO_BIDDING, "--agent", name, "--opponent", "mine:first", "--lang", "en")[1]
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert (
        f"({name}) plays"
        in cli("play", NO_BIDDING, "--opponent", name, "--seat", 1, "--lang", "en")[1]
    )
    tiny = [
        f"--set={each}" for each in ("envs=4", "curve_episodes=1", "final_episodes=1", "layers=[8]")
    ]
    assert (
        cli(
            "train",
            NO_BIDDING,
            "--algo=imitate",
            "--teacher",
            name,
            "--steps=1",
            "--out=run",
            *tiny,
        )[0]
        == 0
    )
    assert "would load code" in cli("train", "--resume", "run")[2]
    assert cli("train", "--resume", "run", "--teacher", name)[0] == 0
    for each in (name, "trained", Path("run")):
        envs = [
            gymnasium.make(NO_BIDDING, opponent=it)
            for it in (each, card_agents.make(each, NO_BIDDING))
        ]
        assert frozen(envs[0].reset(seed=0)) == frozen(envs[1].reset(seed=0))
        assert play_on(envs[0], 20) == play_on(envs[1], 20)


@pytest.mark.parametrize("name", ["mine.py:first", "mine:first", "model.zip"])
def test_a_stored_name_never_runs_code(cli, mine, name):
    record = json.loads((DATA / "records/ten_and_half.json").read_text())
    (mine / "game.json").write_text(json.dumps(record | {"players": [None, name], "moves": []}))
    assert "would load code" in cli("play", "--resume", "game.json")[2]
    assert cli("replay", "game.json")[0] == 0
    (mine / "game.json").write_text(json.dumps(record | {"id": "mine:Mine-v0"}))
    assert "unknown id" in cli("replay", "game.json")[2]
    run = shutil.copytree(DATA / "runs_format_1" / "ppo", mine / "run") / "run.json"
    run.write_text(json.dumps(json.loads(run.read_text()) | {"env_options": {"opponent": name}}))
    assert "would load code" in cli("train", "--resume", "run", "--trust")[2]
    assert card_agents.make("run", TEN).name == "run"
    assert not (mine / "imported").exists()


def test_an_error_in_a_users_agent_keeps_its_traceback(cli, mine):
    with pytest.raises(FileNotFoundError) as error:
        main(["evaluate", JACK, "--agent", "mine.py:broken"])
    assert error.traceback[-1].name == "broken"
    for name, message in [
        ("mine.py:nobody", "has no 'nobody'"),
        ("yours.py:a", "no file"),
        ("yours:a", "no module"),
    ]:
        status, _, err = cli("evaluate", JACK, "--agent", name)
        assert (status, message in err) == (2, True)


@pytest.mark.parametrize("statement", ["import own_policy", "from own_policy import *"])
def test_two_folders_each_import_their_own_module(cli, mine, monkeypatch, statement):
    monkeypatch.delitem(sys.modules, "own_policy", raising=False)
    call = "own_policy.hits" if statement.startswith("import") else "hits"
    for folder, limit in [("v1", 4), ("v2", 16)]:
        (mine / folder).mkdir()
        (mine / folder / "own_policy.py").write_text(f"hits = lambda x: x[:23].argmax() < {limit}")
        (mine / folder / "agent.py").write_text(f"{statement}\nbot = lambda x, mask: {call}(x)")
    slow = SimpleNamespace(act=first_legal, slow=True)  # so that a few deals are spread
    terms = {"env_id": TEN, "opponent": slow, "episodes": 40, "exact": False}
    bots = lambda x, mask: x[:23].argmax() < 4, lambda x, mask: x[:23].argmax() < 16
    expected = card_agents.compare(*bots, workers=1, **terms)
    for workers in (1, 2) if statement.startswith("import") else (1,):
        gain = card_agents.compare("v1/agent.py:bot", "v2/agent.py:bot", workers=workers, **terms)
        assert (gain.a.figures, gain.b.figures) == (expected.a.figures, expected.b.figures)
    (mine / "v2/late.py").write_text("def bot(x, mask):\n    import own_policy")
    assert "inside the function bot" in cli("evaluate", TEN, "--agent", "v2/late.py:bot")[2]


def test_a_module_here_is_not_taken_from_another_agents_folder(cli, mine):
    (mine / "old").mkdir()
    for folder, action in [(mine / "old", 0), (mine, 1)]:
        (folder / "twin.py").write_text(f"def bot(observation, mask): return {action}")
    status, _, err = cli("evaluate", TEN, "--agent", "old/twin.py:bot", "twin:bot")
    assert (status, "name the agent as FILE.py:NAME" in err) == (2, True)


SETTINGS = """
class Bot:
    def __init__(self, seed=0, name="a", trust=False, env_id=None):
        self.name = name
        print("made with", seed, name, trust, env_id)

    def act(self, observation, mask):
        return int(self.name == "z")
"""


@pytest.mark.parametrize("command", [["evaluate", "--episodes=3", "--no-exact"], ["watch"]])
def test_settings_may_have_the_names_of_our_arguments(cli, mine, command):
    (mine / "bot.py").write_text(SETTINGS)
    settings = [f"--set={each}" for each in ("seed=7", "name=z", "trust=true", "env_id=x")]
    status, out, _ = cli(*command, TEN, "--agent", "bot.py:Bot", *settings)
    assert (status, "made with 7 z True x" in out, "bot.py:Bot" in out) == (0, True, True)
    (mine / "model.zip").touch()
    assert cli(*command, TEN, "--agent", "model.zip", "--set=trust=true")[0] == 2


def test_a_name_of_the_agents_own_is_left_alone(mine):
    (mine / "bot.py").write_text(SETTINGS.replace('name="a"', 'name="z"'))
    result = card_agents.evaluate("bot.py:Bot", TEN, episodes=9, exact=False)
    hitting = card_agents.evaluate(lambda observation, mask: 1, TEN, episodes=9, exact=False)
    assert (result.agent, result.figures) == ("bot.py:Bot", hitting.figures)


def test_an_agent_may_be_async():
    class Waits(card_agents.MoveAgent):
        async def choose_move(self, turn):
            await asyncio.sleep(0)
            return turn.legal_moves[0]

    async def waits(observation, mask):
        return mask.argmax()

    async def in_a_notebook(agent):
        return card_agents.evaluate(agent, NO_BIDDING, episodes=3).figures

    figures = [asyncio.run(in_a_notebook(each)) for each in (Waits(), waits, first_legal)]
    assert figures[0] == figures[1] == figures[2]


@pytest.mark.parametrize("name", ["mine.py:Longest", "mine.py:first"])
def test_an_env_with_an_opponent_from_a_file_pickles(mine, name):
    env = gymnasium.make(NO_BIDDING, opponent=name)
    env.reset(seed=0)
    assert play_on(pickle.loads(pickle.dumps(env)), 30) == play_on(env, 30)


def test_an_agent_that_remembers_is_copied_for_one_game_at_a_time():
    alive, most = weakref.WeakSet(), []

    class Counts:
        remembers = True

        def act(self, observation, action_mask):
            alive.add(self)
            most.append(len(alive))
            return 0

    card_agents.evaluate(Counts(), TEN, episodes=50)
    card_agents.evaluate("dealer", TEN, episodes=50, opponent=Counts())
    assert len(most) > 50 and max(most) <= 2


def test_an_agent_with_a_reset_gets_its_games_one_after_another():
    class HitsOnce:
        def reset(self, seed=None):
            self.has_hit = False

        def act(self, observation, action_mask):
            action, self.has_hit = int(not self.has_hit), True
            return action

    result = card_agents.evaluate(HitsOnce(), TEN, episodes=50)
    assert result.figures["moves"].mean > 1.4 and result.exact is None


def test_a_module_from_a_folder_that_an_agent_adds_is_never_anothers(cli, mine):
    for folder in ("v1", "v2"):
        (mine / folder / "src").mkdir(parents=True)
        (mine / folder / "src/deep_policy.py").write_text("bot = lambda x, mask: 0")
        (mine / folder / "agent.py").write_text(
            "import pathlib, sys\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'src'))\n"
            "from deep_policy import bot"
        )
    status, _, err = cli("evaluate", TEN, "--agent", "v1/agent.py:bot", "v2/agent.py:bot")
    assert (status, "another agent's module deep_policy" in err) == (2, True)
