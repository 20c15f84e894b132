"""The window, driven by the mouse events that SDL would send."""

import threading

import pygame
import pytest

from card_agents.kit.bout import Bout
from card_agents.play.seating import Seating
from card_agents.play.series import Series
from card_agents.play.window import WINDOW_HEIGHT, Window
from card_agents.storage.record import read_record
from card_envs.core.cards import NAMES
from card_envs.core.scene import Button, Card, Label
from card_envs.render.screen import Screen
from card_envs.spider.picture import STOCK
from tests.play import deals


class Person:
    def __init__(self, series, screen):
        self.series, self.window = series, Window(series, screen, pace=0)
        self.window.tick()

    @property
    def moves(self):
        return self.series.bout.moves_of(self.series.seat)

    def shapes(self, kind):
        return [shape for shape in self.window.scene() if isinstance(shape, kind)]

    def button(self, text):
        return next(button for button in self.shapes(Button) if button.text == text)

    def card(self, name):
        cards = [each for each in self.shapes(Card) if each.spot and each.card is not None]
        return next(each for each in cards if NAMES[each.card].startswith(name) and not each.marked)

    def marked(self):
        return [NAMES[card.card] for card in self.shapes(Card) if card.marked and card.spot]

    def mouse(self, kind, shape):
        pygame.event.post(pygame.event.Event(kind, pos=(shape.x + 8, shape.y + 8), button=1))
        self.window.tick()

    def click(self, shape):
        self.mouse(pygame.MOUSEBUTTONDOWN, shape)
        self.mouse(pygame.MOUSEBUTTONUP, shape)

    def push(self, text):
        self.click(self.button(text))

    def drag(self, *path):
        self.mouse(pygame.MOUSEBUTTONDOWN, path[0])
        for shape in path[1:]:
            self.mouse(pygame.MOUSEMOTION, shape)
        self.mouse(pygame.MOUSEBUTTONUP, path[-1])

    def wait_until(self, condition):
        for _ in range(2000):
            if condition():
                return
            self.window.tick()
        raise AssertionError("the window never got there")

    def wait_for_turn(self):
        self.wait_until(lambda: self.series.waits_for_person or self.series.bout.over)

    def ask_for_hint(self):
        self.push("Hint")
        self.wait_until(lambda: self.window.message.startswith("Hint"))


class ImpatientScreen(Screen):
    def events(self, seconds):
        return super().events(min(seconds, 0.05))


@pytest.fixture
def sit():
    screen = ImpatientScreen("test", WINDOW_HEIGHT)

    def at(env_id, deck="", seed=0, bout=None, **options):
        seating = Seating(env_id, options, None, {})
        screen.open()
        screen.wake()
        first = bout or seating.deal(seed, deck)
        return Person(Series(seating, first, seed, on_giving_up=keep), screen)

    def keep(series):
        at.given_up.append(series.bout.record().moves)

    at.given_up = []
    yield at
    screen.close()


def test_ten_and_a_half(sit):
    person = sit("TenAndHalf-v0", deals.TEN_AND_HALF)
    for button in ("Hit", "Stand"):
        person.wait_for_turn()
        person.push(button)
    person.wait_for_turn()
    assert "You win!" in person.window.message and not person.button("Hit").enabled
    person.push("New game")
    assert person.moves == [] and "Won 1, lost 0" in [each.text for each in person.shapes(Label)]


@pytest.mark.parametrize(
    ("env_id", "moves"),
    [("SpiderSolitaire-v0", ["1 3 1", "3 4 2"]), ("SpiderColumns-v0", ["1 3", "3 4"])],
)
def test_spider_by_dragging(sit, env_id, moves):
    person = sit(env_id, deals.SPIDER)
    person.drag(person.card("5S"), person.card("KD"))
    assert person.moves == [] and "5S cannot go on KD" in person.window.message
    person.drag(person.card("5S"), person.card("6S"))
    person.drag(person.card("6S"), person.card("7S"))
    assert person.moves == moves


def test_spider_by_clicking(sit):
    person = sit("SpiderSolitaire-v0", deals.SPIDER)
    person.click(person.card("5S"))
    assert person.marked() == ["5S"]
    person.click(person.card("6H"))
    person.click(person.card("6H"))
    assert person.moves == ["1 2 1"] and "descend by one in one suit" in person.window.message


def test_spiders_second_click_prefers_the_cards_own_suit(sit):
    person = sit("SpiderSolitaire-v0", deals.SPIDER)
    five = person.card("5S")
    person.click(five)
    person.click(five)
    assert person.moves == ["1 3 1"]


@pytest.mark.parametrize("env_id", ["SpiderSolitaire-v0", "SpiderColumns-v0"])
def test_spider_deals_undoes_and_hints(sit, env_id):
    person = sit(env_id, deals.SPIDER)
    person.push("Deal (5)")
    person.click(next(card for card in person.shapes(Card) if card.spot == STOCK))
    assert person.moves == ["deal", "deal"] and person.button("Deal (3)").enabled
    person.push("Undo")
    person.push("Undo")
    assert person.moves == [] and not person.button("Undo").enabled
    person.ask_for_hint()
    assert len(person.marked()) == 2


def test_spider_is_won_with_its_finished_runs_on_show(sit):
    record = read_record(deals.RECORDS / "spider.json")
    bout = Bout(record)
    for move in record.moves[:-1]:
        bout.play(move)
    person = sit(record.env_id, bout=bout)
    source, target, count = map(int, record.moves[-1].split())
    spots = {card.spot: card for card in person.shapes(Card)}
    person.drag(spots[source - 1, count], spots[target - 1, 1])
    assert "You win!" in person.window.message
    assert [NAMES[card.card] for card in person.shapes(Card)] == ["KS"] * 8


def test_dou_dizhu(sit):
    person = sit("DouDizhu-v0", deals.DOU_DIZHU, seat=0)
    person.push("Bid 3")
    assert not person.button("Pass").enabled and not person.button("Play").enabled
    person.drag(person.card("RJ"), person.card("BJ"), person.card("3"))
    person.push("Play")
    assert "is no move" in person.window.message and len(person.marked()) == 3
    person.click([card for card in person.shapes(Card) if card.marked][-1])
    person.push("Play")
    person.wait_for_turn()
    assert person.moves == ["bid 3", "BR"]
    person.ask_for_hint()
    person.push("Play")
    assert len(person.moves) == 3


def test_dou_dizhu_passes(sit):
    person = sit("DouDizhuNoBidding-v0", seat=1)
    person.wait_for_turn()
    person.push("Pass")
    assert person.moves == ["pass"]


def test_jack_fishing_plays_the_clicked_card(sit):
    person = sit("JackFishingChoice-v0", deals.JACK_FISHING)
    person.click(person.card("JS"))
    assert person.moves == ["play 3"]


def test_jack_fishing_without_choices_can_finish_by_itself(sit):
    person = sit("JackFishing-v0", seed=30)
    person.click(next(card for card in reversed(person.shapes(Card)) if card.spot))
    assert person.moves == ["play 1"]
    person.push("Finish")
    person.wait_until(lambda: person.series.bout.over)
    assert len(person.series.bout.moves) == 63


def test_the_window_answers_while_an_agent_thinks_and_drops_a_stale_hint(sit, monkeypatch):
    person, may_answer = sit("SpiderSolitaire-v0", deals.SPIDER), threading.Event()
    monkeypatch.setattr(person.series, "choose", lambda bout: may_answer.wait() and "1 2 1")
    person.push("Hint")
    person.drag(person.card("5S"), person.card("6S"))
    assert person.moves == ["1 3 1"]
    monkeypatch.setattr(person.series, "choose", lambda bout: "deal")
    may_answer.set()
    person.ask_for_hint()
    assert "deal" in person.window.message
    assert person.moves == ["1 3 1"] and person.marked() == []


def test_clicks_follow_a_resized_window(sit):
    person = sit("SpiderSolitaire-v0", deals.SPIDER)
    pygame.display.set_mode((480, 720))
    deal = person.button("Deal (5)")
    person.click(Card(None, deal.x // 2, deal.y // 2 + 180))
    assert person.moves == ["deal"]


def test_closing_the_window_keeps_the_game(cli, app_dir):
    Screen("test", WINDOW_HEIGHT).open()
    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(50, 690), button=1))
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    assert cli("play", "SpiderSolitaire-v0", "--window")[0] == 0
    assert [deals.moves_in(path) for path in app_dir.glob("*/*.json")] == [["deal"]]


def test_replay_in_a_window(cli):
    status, out, _ = cli("replay", deals.RECORDS / "ten_and_half.json", "--window", "--pace", 0)
    assert (status, out) == (0, "Drawn after 7 moves.\n")


@pytest.mark.parametrize("button", ["New game", "Restart"])
def test_a_game_that_is_given_up_is_kept(sit, button):
    person = sit("SpiderSolitaire-v0", deals.SPIDER)
    deck = person.series.bout.opening.deck
    person.push("Deal (5)")
    person.push(button)
    assert (sit.given_up, person.moves) == ([("deal",)], [])
    assert (person.series.bout.opening.deck == deck) == (button == "Restart")


def test_dou_dizhu_calls_the_person_you_and_counts_the_unseen_cards(sit):
    labels = [each.text for each in sit("DouDizhuNoBidding-v0", seat=0).shapes(Label)]
    assert "You: landlord, 20 cards" in labels
    counts = labels[labels.index("Unseen cards") + 2 :: 2][:15]
    assert sum(int(each.replace("-", "0")) for each in counts) == 34
