"""Spider by column moves, beside the plain model and the complete game."""

import random

import gymnasium
import numpy as np
import pytest

import card_agents
from card_envs.core.cards import NAMES
from card_envs.core.checks import BadInput
from card_envs.spider.view import face_up_cards
from tests.spider.model import RANKS, SUITS, Model, follows, rank
from tests.spider.positions import FOUR_SUITS, ONE_SUIT, easy_deck, run, shuffled

COLUMNS, ONE_SUIT_COLUMNS = "SpiderColumns-v0", "SpiderColumns1Suit-v0"


def runs_in(cards):
    """From the tail inward."""
    runs = []
    for card in cards:
        if runs and follows(card, runs[0][-1]):
            runs[0].append(card)
        else:
            runs.insert(0, [card])
    return runs


class ColumnsModel(Model):
    """The manual's rules for the mask, and its table of fields."""

    locked = frozenset()

    def is_sideways(self, source, target, count):
        cards, onto = self.up[source], self.up[target]
        if onto and follows(cards[-count], onto[-1]):
            return False
        if count == len(cards):
            return not self.down[source]
        return self.build == "any_suit" and rank(cards[-count]) + 1 == rank(cards[-count - 1])

    def is_offered(self, source, target, count):
        cards, onto, tail = self.up[source], self.up[target], self.tail(source)
        must_fill = bool(self.stock) and not self.deal_on_empty
        joins = bool(onto) and follows(cards[-count], onto[-1])
        is_whole_column = count == len(cards + self.down[source])
        if must_fill and not any(self.down) and all(len(runs_in(up)) < 2 for up in self.up):
            if onto:
                return joins and count + self.tail(target) == 13
            return count == 1 and not is_whole_column and "deal" not in self.legal_moves()
        if count < tail:
            return joins and self.tail(target) + count > tail
        if not self.is_sideways(source, target, count):
            return True
        if source in self.locked or not onto:
            return source not in self.locked and not is_whole_column
        spare = {n for n in range(10) if self.down[n]} - self.locked - {target}
        return not must_fill or bool(spare) or (all(self.up) and not is_whole_column)

    def offered(self):
        """The complete game's move for each action."""
        moves = {}
        for move in self.legal_moves():
            if move == "deal":
                moves[90] = move
                continue
            source, target, count = np.subtract(list(map(int, move.split())), (1, 1, 0)).tolist()
            if self.is_offered(source, target, count):
                assert moves.setdefault(9 * source + target - (target > source), move) == move
        return moves

    def play(self, move):
        numbers = [] if move == "deal" else [int(each) for each in move.split()]
        sideways = numbers and self.is_sideways(numbers[0] - 1, numbers[1] - 1, numbers[2])
        self.locked = self.locked | {numbers[1] - 1} if sideways else frozenset()
        super().play(move)

    def blocks(self, suits):
        finished = [
            self.finished.count(suit) > n for suit in SUITS[:suits] for n in range(8 // suits)
        ]
        for column, (down, up) in enumerate(zip(self.down, self.up, strict=True)):
            block = []
            for cards in (runs_in(up) + [[]] * 6)[:6]:
                block += [any(card[:-1] == name for card in cards) for name in RANKS]
                block += [any(card[-1] == suit for card in cards) for suit in SUITS]
            block += [len(runs_in(up)) > n for n in range(7)] + [len(down) > n for n in range(5)]
            block += [column in self.locked] + [len(self.stock) > 10 * n for n in range(5)]
            yield block + finished


def play_beside_model(deck, choose, **options):
    """Returns the kinds of move that were made, and whether the game was won."""
    env = gymnasium.make(COLUMNS, **options).unwrapped
    complete = gymnasium.make(FOUR_SUITS, reward="shaped", **options).unwrapped
    rules = {name: value for name, value in options.items() if name != "suits"}
    model, seen, kinds, over = ColumnsModel.dealt(deck, **rules), set(), set(), False
    observation, info = env.reset(options={"deck": deck})
    complete.reset(options={"deck": deck})
    while True:
        assert observation.reshape(10, 128).tolist() == [*model.blocks(options["suits"])]
        position = repr([sorted(zip(model.down, model.up, strict=True)), model.stock])
        assert position not in seen
        seen.add(position)
        moves = model.offered()
        assert over == (not moves)
        if over:
            assert not model.stock
            assert info["is_success"] == model.won()
            return kinds | ({"won"} if model.won() else set())
        assert np.flatnonzero(info["action_mask"]).tolist() == sorted(moves)
        action = choose(observation, info["action_mask"])
        model.play(moves[action])
        observation, reward, over, _, info = env.step(action)
        assert complete.step(*complete.actions_for(env.history()[-1][1]))[1] == reward
        assert complete.history()[-1][1] == moves[action]
        kinds |= {"sideways"} if model.locked else set()


def with_mistakes(agent, share, seed):
    rng = random.Random(seed)

    def choose(observation, mask):
        moves = np.flatnonzero(mask[:90]).tolist()
        return rng.choice(moves) if moves and rng.random() < share else agent.act(observation, mask)

    return choose


@pytest.mark.parametrize(
    "options",
    [
        {"suits": 1},
        {"suits": 2},
        {"suits": 4},
        {"suits": 2, "deal_on_empty": True},
        {"suits": 2, "build": "same_suit"},
    ],
    ids=str,
)
def test_whole_games_agree_with_the_model_and_the_complete_game(options):
    agent, kinds = card_agents.make("greedy", COLUMNS, env_options=options), set()
    decks = [easy_deck(options["suits"]), shuffled(options["suits"], 0)]
    for seed, share in enumerate([0, 0.3, 1]):
        for deck in decks:
            kinds |= play_beside_model(deck, with_mistakes(agent, share, seed), **options)
    assert "won" in kinds
    assert ("sideways" in kinds) == (options["suits"] > 1 and "build" not in options)


def random_late_position(rng):
    """Two suits, no face-down card, a deal left, and long stairs: where a deal can be blocked."""
    columns = [[] for _ in range(10)]
    for name in reversed(RANKS):
        for suit in rng.sample("SH", 2):
            fitting = [c for c in columns if c and rank(c[-1]) == RANKS.index(name) + 1]
            empty = [c for c in columns if not c]
            if name not in "A2345":
                rng.choice(
                    empty if empty and (not fitting or rng.random() < 0.2) else fitting
                ).append(name + suit)
    return {"columns": [" ".join(each) for each in columns], "deals_left": 1, "runs": "SSSHHH"}


@pytest.mark.parametrize("seed", range(4))
def test_every_policy_comes_to_the_last_deal_and_meets_no_position_twice(seed):
    env, rng = gymnasium.make("SpiderColumns2Suit-v0").unwrapped, random.Random(seed)
    for _ in range(40):
        observation, info = env.reset(options={"position": random_late_position(rng)})
        seen = set()
        while moves := np.flatnonzero(info["action_mask"][:90]).tolist():
            position = tuple(sorted(map(bytes, observation.reshape(10, 128)[:, :102])))
            assert position not in seen
            seen.add(position)
            observation, _, over, _, info = env.step(rng.choice(moves))
            assert not over
        assert info["action_mask"][90]


def test_one_card_moves_where_only_a_split_allows_the_deal():
    columns = [run("K", "2"), run("K", "10"), *[""] * 8]
    position = {"columns": columns, "deals_left": 1, "runs": "SSSSSS"}
    for env_id in (ONE_SUIT_COLUMNS, ONE_SUIT):
        env = gymnasium.make(env_id).unwrapped
        env.reset(options={"position": position})
        env.step(*env.actions_for("1 3"))
        assert env.snapshot().lengths.tolist()[:3] == [11, 4, 1]


def test_a_position_where_the_game_has_ended_is_refused():
    env = gymnasium.make(ONE_SUIT_COLUMNS).unwrapped
    _, info = env.reset(seed=1)
    while not env.snapshot().over:
        info = env.step(info["action_mask"].argmax())[4]
    state = env.snapshot()
    columns = [
        ["##"] * state.face_down[n] + [NAMES[card] for card in face_up_cards(state, n)]
        for n in range(10)
    ]
    position = {"columns": [*map(" ".join, columns)], "deals_left": 0, "runs": "S" * state.runs}
    gymnasium.make(ONE_SUIT).reset(options={"position": position})  # which has idle moves
    with pytest.raises(BadInput, match="no move can achieve anything"):
        env.reset(options={"position": position})


def test_with_one_suit_the_observation_tells_trained_all_that_the_complete_one_does():
    results = [
        card_agents.evaluate("trained", each, episodes=8).per_deal["cards_turned"].tolist()
        for each in (ONE_SUIT_COLUMNS, ONE_SUIT)
    ]
    assert results[0] == results[1]


def test_a_record_replays_in_the_complete_game(cli, tmp_path):
    cli("watch", ONE_SUIT_COLUMNS, "--seed", 0, "--save", "columns.json")
    text = (tmp_path / "columns.json").read_text()
    (tmp_path / "complete.json").write_text(text.replace(ONE_SUIT_COLUMNS, ONE_SUIT))
    endings = [
        cli("replay", f"{name}.json")[1].splitlines()[-1] for name in ("columns", "complete")
    ]
    assert endings[0] == endings[1]
    assert endings[0].startswith("Won after")


@pytest.mark.parametrize(
    ("move", "reason"), [("1 4 2", "takes 1, not 2"), ("3 4", "leaves out that move")]
)
def test_a_move_of_the_complete_game_alone_is_refused(move, reason):
    env = gymnasium.make(ONE_SUIT_COLUMNS).unwrapped
    columns = [run("K", "3"), run("K", "10"), "2S", *[""] * 7]
    env.reset(options={"position": {"columns": columns, "deals_left": 1, "runs": "SSSSSS"}})
    with pytest.raises(ValueError, match=reason):
        env.actions_for(move)


def test_the_agents_refuse_an_observation_of_no_table():
    agent, mask = card_agents.make("trained", COLUMNS), np.arange(91) < 5
    for observation in (np.ones(1280), np.zeros(1280), np.random.default_rng(0).random(1280)):
        with pytest.raises(ValueError, match="shows no table"):
            agent.act(observation, mask)
