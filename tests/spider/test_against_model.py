"""Whole games of the env beside the plain model, under every combination of options."""

import itertools
import random

import gymnasium
import numpy as np
import pytest

import card_envs  # noqa: F401
from card_envs.spider import rules
from tests.spider.model import Model, action_of, follows
from tests.spider.positions import FOUR_SUITS, easy_deck, shuffled

CHOICES = {
    "suits": (1, 2, 4),
    "build": ("any_suit", "same_suit"),
    "deal_on_empty": (False, True),
    "reward": ("runs", "shaped"),
}
ALL_OPTIONS = [
    dict(zip(CHOICES, each, strict=True)) for each in itertools.product(*CHOICES.values())
]
each_option = pytest.mark.parametrize(
    "options", ALL_OPTIONS, ids=lambda options: "-".join(map(str, options.values()))
)


def play_beside_model(options, deck, choose, steps):
    """Compare everything at each step. `choose` may stop the game with None."""
    env = gymnasium.make(FOUR_SUITS, disable_env_checker=True, **options).unwrapped
    model = Model.dealt(deck, build=options["build"], deal_on_empty=options["deal_on_empty"])
    seen, info = env.reset(options={"deck": deck})
    moves, total = model.legal_moves(), 0.0
    for _ in range(steps):
        assert np.flatnonzero(info["action_mask"]).tolist() == sorted(map(action_of, moves))
        if (move := choose(model, moves)) is None:
            break
        assert env.actions_for(move) == [action_of(move)]
        runs, progress = len(model.finished), model.progress()
        seen, reward, over, _, info = env.step(action_of(move))
        model.play(move)
        moves, total = model.legal_moves(), total + reward
        shaping = (model.progress() - progress) / 128 if options["reward"] == "shaped" else 0
        assert reward == (len(model.finished) - runs) / 8 + shaping
        assert np.abs(seen - model.observation()).max() < 1e-6
        assert (over, info["is_success"]) == (not moves, model.won())
        assert sorted(env.legal_moves()) == sorted(moves)
        if over:
            break
    return model, total


def whole_tail_moves(model, moves):
    for move in moves:
        if move != "deal":
            source, target, count = map(int, move.split())
            if count == model.tail(source - 1):
                yield move, source - 1, target - 1, model.up[source - 1][-count]


def deal_then_gather(model, moves):
    """Builds on the kings first, and digs for face-down cards when that fails."""
    if model.stock:
        return "deal"
    joins, digs = [], []
    for move, source, target, head in whole_tail_moves(model, moves):
        if model.up[target] and follows(head, model.up[target][-1]):
            joins.append((model.tail(target), move))
        elif not model.up[target] and (model.down[source] or model.up[source][0] != head):
            digs.append(move)
    return max(joins)[1] if joins else next(iter(digs), None)


@each_option
def test_a_won_game(options):
    model, total = play_beside_model(options, easy_deck(options["suits"]), deal_then_gather, 200)
    assert model.won()
    assert total == (1 if options["reward"] == "runs" else 1 + (44 + 96) / 128)


@each_option
def test_a_lost_game(options):
    """The last deal covers every column with a king or an ace, and none of those can move."""
    rng = random.Random(ALL_OPTIONS.index(options))
    deck = shuffled(options["suits"], rng.randrange(1000))
    last = [card for card in deck if card[0] in "KA"][:10]
    for card in last:
        deck.remove(card)

    def choose(model, moves):
        return "deal" if "deal" in moves and rng.random() < 0.1 else rng.choice(moves)

    model, _ = play_beside_model(options, deck + last, choose, 500)
    assert not model.legal_moves() and not model.won()


@each_option
def test_random_play_with_empty_columns(options):
    rng = random.Random(ALL_OPTIONS.index(options))
    met = set()

    def choose(model, moves):
        met.add("empty" if not all(model.up) else "full")
        if rng.random() < 0.3:
            return rng.choice(moves)
        tidy = [m for m, source, *_ in whole_tail_moves(model, moves) if model.down[source]]
        joins = [
            move
            for move, _, target, head in whole_tail_moves(model, moves)
            if model.up[target] and follows(head, model.up[target][-1])
        ]
        return rng.choice(joins or tidy or moves)

    for deck in (shuffled(options["suits"], rng.randrange(1000)), easy_deck(options["suits"])):
        play_beside_model(options, deck, choose, 90)
    opening = iter(range(30))
    play_beside_model(
        options,
        easy_deck(options["suits"]),
        lambda *now: (deal_then_gather if next(opening, None) is not None else choose)(*now),
        70,
    )
    assert met == {"empty", "full"}


@pytest.mark.parametrize("build", CHOICES["build"])
def test_every_action_is_legal_exactly_when_the_mask_says(build):
    env = gymnasium.make(FOUR_SUITS, suits=2, build=build).unwrapped
    model = Model.dealt(easy_deck(2), build=build)
    _, info = env.reset(options={"deck": easy_deck(2)})
    for step in range(40):
        if step % 10 == 0:
            state = env.snapshot()
            legal = [rules.is_legal(state, action) for action in range(1081)]
            assert legal == info["action_mask"].astype(bool).tolist()
        move = deal_then_gather(model, model.legal_moves())
        model.play(move)
        info = env.step(action_of(move))[-1]


@pytest.mark.parametrize("reward", CHOICES["reward"])
@pytest.mark.parametrize("suits", CHOICES["suits"])
def test_no_cycle_of_moves_earns_reward(suits, reward):
    env = gymnasium.make(FOUR_SUITS, suits=suits, reward=reward).unwrapped
    rng, cycles = np.random.default_rng(suits), 0
    for seed in range(5):
        seen, info = env.reset(seed=seed)
        total, totals, over = 0.0, {}, False
        for _ in range(300):
            cycles += seen.tobytes() in totals
            assert totals.setdefault(seen.tobytes(), total) == total
            seen, gain, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
            total += gain
            if over:
                break
    assert cycles > 100
