"""What a report needs: tables, charts, and the mean over seeds."""

import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

import card_agents
from tests.support import DATA

TEN = "TenAndHalf-v0"
NAME = "<b>$x$</b> [red] \x1b[2J"


def test_results_print_as_the_commands_do(cli):
    def words(text):
        return "".join(text.replace("─", "").split())

    result = card_agents.evaluate("dealer", TEN, episodes=50)
    assert words(repr(result)) == words(cli("evaluate", TEN, "--agent=dealer", "--episodes=50")[1])
    standings = card_agents.tournament(["dealer", "random"], TEN, episodes=50)
    printed = cli("tournament", TEN, "--agent", "dealer", "random", "--episodes=50")[1]
    assert words(str(standings)) == words(printed)
    gain = card_agents.compare("random", "dealer", TEN, episodes=50)
    assert f"paireddifference{gain.mean:+.4f}-" in words(str(gain))
    assert "from dealer." in gain._repr_html_()
    advice = card_agents.advise(TEN, {"player": "5 2", "dealer": "9"})
    assert f"<td>hit</td><td>{dict(advice)['hit']:+.4f}</td>" in advice._repr_html_()


def test_a_users_name_stays_text():
    standings = card_agents.tournament({NAME: "dealer", "b": "random"}, TEN, episodes=5)
    assert "<b>$x$</b> [red] \\x1b[2J" in str(standings)
    assert "<th>&lt;b&gt;$x$&lt;/b&gt; [red] \\x1b[2J</th>" in standings._repr_html_()


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    settings = {"envs": 32, "curve_episodes": 1, "final_episodes": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("card_agents.training.run.picture_of", lambda figure, **signed: b"")
        for seed in range(3):
            out = folder / f"seed-{seed}"
            card_agents.train(steps=200, seed=seed, out=out, settings=settings, exact=False)
    return folder


def test_a_folder_of_seeds_gives_the_mean_with_both_kinds_of_luck(seeds, cli):
    runs = [card_agents.evaluate(run, TEN, episodes=400) for run in sorted(seeds.iterdir())]
    mean = card_agents.evaluate(seeds, TEN, episodes=400)
    assert (mean.runs, mean.games, len(mean.per_deal["deal"])) == (runs, 1200, 1200)
    exact, played = np.transpose([(run.exact.expected_reward, run.mean_reward) for run in runs])
    assert (mean.exact.expected_reward, mean.mean_reward) == pytest.approx(
        (exact.mean(), played.mean())
    )
    assert mean.exact_interval == pytest.approx(stats.ttest_1samp(exact, 0).confidence_interval())
    of_seeds = stats.ttest_1samp(played, 0).confidence_interval().high - played.mean()
    of_deals = np.mean([run.mean_reward_interval[1] for run in runs]) - played.mean()
    assert mean.mean_reward_interval[1] == pytest.approx(
        min(played.mean() + np.hypot(of_seeds, of_deals), 1)
    )
    gain = card_agents.compare(seeds, "dealer", TEN, episodes=400, exact=False)
    assert gain.mean == pytest.approx(played.mean() - gain.b.mean_reward)
    assert gain.interval[1] - gain.mean > of_seeds
    (shown,) = json.loads(cli("evaluate", TEN, "--agent", seeds, "--episodes=400", "--json")[1])
    assert shown == json.loads(json.dumps(asdict(mean))) | {"difference": None}


def test_different_experiments_have_no_mean(seeds, tmp_path):
    shutil.copytree(seeds / "seed-0", tmp_path / "a")
    shutil.copytree(DATA / "runs_format_1" / "ppo", tmp_path / "b")
    with pytest.raises(ValueError, match="not different seeds of one experiment"):
        card_agents.evaluate(tmp_path, TEN)


def test_a_run_has_its_curve_and_its_chart_and_shows_the_dealer(cli, tmp_path):
    out = cli("train", "--steps=1", "--set=envs=8", "--set=final_episodes=9", "--out=run")[1]
    assert "-0.034992" in out
    assert (tmp_path / "run/chart.png").read_bytes().startswith(b"\x89PNG")
    run = card_agents.train(resume="run")
    header, *lines = (run.folder / "curve.csv").read_text().split()
    assert [",".join(map(str, point.values())) for point in run.curve] == lines
    assert ",".join(run.curve[0]) == header
    (tmp_path / "run/chart.png").write_text("mine")
    card_agents.train(resume="run", steps=17)
    assert (tmp_path / "run/chart.png").read_text() == "mine"


def test_a_chart_has_a_panel_for_each_agent_and_the_optimum():
    figure = card_agents.chart({"$mine$": lambda observation, mask: 0, "the dealer": "dealer"})
    assert [axes.get_title() for axes in figure.axes[:3]] == ["$mine$", "the dealer", "optimal"]
    assert figure.axes[0].images[0].get_array().max() == 0
    assert len(card_agents.chart("dealer", {"ten_is_half": True}).axes) == 3


@pytest.mark.parametrize(
    "text",
    [
        "steps,mean_reward\n0,-0.5\n10,0.25\n",
        '\ufeff,"Steps",note, mean_reward\r\n1,10,"a, b",0.25\r\n,,,\r\n0,0,c, -5e-1\r\n2,20,,nan',
        "My run\n\nsteps;mean_reward\n0;−0,5\n10;0,25\n",
    ],
)
def test_a_users_own_curve_is_read_as_it_was_saved(text, tmp_path):
    (tmp_path / "dqn.csv").write_bytes(text.encode())
    figure = card_agents.plot(tmp_path / "dqn.csv")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, -0.5], [10, 0.25]]
    assert figure.legends[0].get_texts()[0].get_text() == "dqn"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step,reward\n0,1", "the columns 'steps', 'mean_reward'"),
        ("steps,mean_reward\n0,1\n0,2", "the same steps twice"),
        ("steps;mean_reward\n1.000;0,5", "thousands or decimals"),
        ("steps,mean_reward\n0,0,5", "line 2 .* more cells"),
        ('steps,mean_reward\n"1,000",1', "line 2 .* '1,000'"),
    ],
)
def test_a_curve_with_two_readings_or_none_is_refused(text, message, tmp_path):
    (tmp_path / "dqn.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        card_agents.plot([tmp_path / "dqn.csv"])


def test_own_seeds_share_a_band_beside_ours_and_plot_replaces_its_picture(seeds, cli, tmp_path):
    (tmp_path / "dqn").mkdir()
    for seed in range(2):
        (tmp_path / f"dqn/seed-{seed}.csv").write_text(f"steps,mean_reward\n0,0\n9,{seed}")
    (axes,) = card_agents.plot([seeds, "dqn"]).axes
    assert (len(axes.collections), axes.lines[1].get_ydata().tolist()) == (2, [0, 0.5])
    for name in ("a.png", "a.svg", "a.pdf"):
        assert cli("plot", "dqn/seed-0.csv", "--out", name)[0] == 0
        first = (tmp_path / name).read_bytes()
        assert cli("plot", "dqn", "--out", name)[0] == 0
        assert (tmp_path / name).read_bytes() != first
