"""The README and the manual: their Python examples run, and their links lead somewhere."""

import re
from functools import partial

import pytest

import card_agents
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))


def train_briefly(train, *arguments, **keywords):
    settings = {"envs": 16, "curve_episodes": 2, "final_episodes": 2}
    return train(*arguments, **keywords | {"steps": 1, "settings": settings})


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(card_agents, "train", partial(train_briefly, card_agents.train))
    names = {"__name__": "__main__"}
    for example in examples(page):
        if file := re.match(r"# (\w+\.py)\n", example):
            (tmp_path / file[1]).write_text(example)
        else:
            exec(compile(example.replace("episodes=1000", "episodes=4"), page.name, "exec"), names)


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_links_lead_to_headings():
    for page in PAGES:
        links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
        for target, anchor in links:
            assert anchor in anchors(page.parent / (target or page.name))


def test_the_page_on_new_games_shows_the_example():
    source = (ROOT / "examples/kuhn_poker/kuhn_poker/game.py").read_text("utf-8")
    *steps, _ = examples(ROOT / "docs/extending.md")[-6:]
    assert "".join(source.split()).endswith("".join("".join(steps).split()))


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= 26_000
