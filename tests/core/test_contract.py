"""`register` and `check_game`, on variations of the example's game."""

import importlib.util
import json
import sys
from dataclasses import dataclass, replace

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import card_agents
import card_envs
from card_agents.new_game import Dialogue, Kit
from card_envs import registry
from card_envs.new_game import Game, HousePlayer, Int8, Observation, State, compiled, shuffle
from tests.support import ROOT, frozen, play_on

spec = importlib.util.spec_from_file_location(
    "kuhn_game", ROOT / "examples/kuhn_poker/kuhn_poker/game.py"
)
kuhn = sys.modules["kuhn_game"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(kuhn)
Kuhn, ID = kuhn.KuhnPoker, "mine/Kuhn-v7"


@pytest.fixture
def register():
    def run(game, **arguments):
        card_envs.register(ID, game, **arguments)

    yield run
    registry.ENTRIES.pop(ID, None)
    gymnasium.registry.pop(ID, None)


def variation(observe=kuhn.observe, members=None, **rules):
    changed = {
        "rules": replace(Kuhn.rules, **rules),
        "observation": Observation(kuhn.LAYOUT, observe),
    }
    return type("Variation", (Kuhn,), changed | (members or {}))


def mask_without_bets(state, mask):
    mask[0] = 1


def endless(state, action):
    state.seat = 1 - state.seat


def stuck(state, action):
    while state.turns < 100:
        state.turns ^= 1


def overflowing(state, action):
    state.turns += 100 + action * 100


def observe_too_much(state, seat, out):
    out[0] = 2


def observe_past_the_end(state, seat, out):
    out[len(out) + seat] = 1


def peek(state, seat, out):
    out[0] = state.deck[1 - seat] / 54


def shuffle_all(state, stream):
    shuffle(stream, state.deck)


def forget_moves(state, stream):
    kuhn.resample(state, stream)
    state.turns = 0


def keep_all(state, stream):
    pass


def start_untidily(state):
    turns = state.turns
    kuhn.start(state)
    state.turns = turns


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fill_mask": mask_without_bets}, "`fill_mask` disagrees with `is_legal` on action 1"),
        ({"apply": endless}, "`apply` never ends this game"),
        ({"apply": stuck}, "`apply` raises OverflowError: a loop never ends"),
        ({"apply": overflowing}, "`apply` raises OverflowError: a value does not fit its int8"),
        ({"observe": observe_too_much}, "`observe` leaves the space of 0 to 1: seat"),
        ({"observe": observe_past_the_end}, "`observe` raises IndexError"),
        ({"observe": peek}, "`observe` changes with the hidden cards"),
        (
            {"observe": peek, "members": {"hidden_cards": Game.hidden_cards}},
            "`observe` changes after `resample`",
        ),
        ({"resample": shuffle_all}, "`resample` moves a card that the seat sees"),
        ({"resample": forget_moves}, "`resample` changes what `observe` shows"),
        ({"resample": keep_all}, "`resample` never moves a hidden card"),
        ({"start": start_untidily}, "`start` leaves a field as the last game left it"),
        ({"members": {"move_text": lambda self, actions: "go"}}, "`move_text` gives 1 moves"),
        (
            {"members": {"actions_for": lambda self, state, move: [0]}},
            "`move_text` gives 'pass' for what `actions_for` makes of 'bet'",
        ),
        (
            {"members": {"text": lambda self, state, seat, language: str(state.deck)}},
            "`text` changes with the hidden cards",
        ),
        (
            {"members": {"house_player": HousePlayer("wild", lambda seen, mask: 2)}},
            "`choose_seen` gives the illegal action 2",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_planted_fault_is_named(register, changes, message):
    register(variation(**changes))
    with pytest.raises(AssertionError, match=f"{ID} breaks the contract: {message}"):
        card_envs.check_game(ID)


class Bare(Game):
    rules, observation, cards, move_text = Kuhn.rules, Kuhn.observation, kuhn.CARDS, Kuhn.move_text


def test_rules_observation_and_move_text_are_enough(register, cli, tmp_path):
    register(Bare, max_episode_steps=9)
    card_envs.check_game(ID)
    check_env(gymnasium.make(ID).unwrapped)
    assert f"{ID}\n  options  seat=0 opponent=random" in cli("list")[1]
    status, out, _ = cli("evaluate", "--agent", "random", "random", ID, "--episodes", 5, "--json")
    assert (status, len(json.loads(out))) == (0, 2)
    _, out, _ = cli("watch", ID, "--seed", 1, "--save", "games/", "--lang", "en")
    assert "card: " in out and "Won by" in out
    assert cli("replay", "games/mine_Kuhn-v7.json", "--gif", "game.gif")[0] == 0
    assert (tmp_path / "game.gif").stat().st_size > 1000
    aec = card_envs.make_aec(ID)
    aec.reset(seed=0)
    assert aec.state_space.contains(aec.state())


@compiled
def bet_on_a_king(observation, mask):
    return kuhn.BET if observation[kuhn.CARD + 2] else kuhn.PASS


class Chatty(Dialogue):
    def deed(self, state, seat, move):
        return f"would like to {move}"


def test_a_game_may_bring_options_a_house_player_and_a_kit(register, cli):
    class Staked(kuhn.KuhnState):
        stake: Int8

    @dataclass(frozen=True)
    class Rich(Kuhn):
        rules = replace(Kuhn.rules, state=Staked)
        house_player = HousePlayer("tight", bet_on_a_king)
        kit = Kit(dialogue=Chatty, episodes=7)
        stake: int = 1

    register(Rich(stake=3))
    card_envs.check_game(ID)
    envs = gymnasium.make(ID), gymnasium.make(ID, opponent=card_agents.make("tight", ID))
    assert frozen(envs[0].reset(seed=0)) == frozen(envs[1].reset(seed=0))
    assert play_on(envs[0], 50) == play_on(envs[1], 50)
    assert envs[0].unwrapped.snapshot().stake == 3
    assert card_agents.evaluate("tight", ID).episodes == 7
    assert "(tight) would like to" in cli("watch", ID, "--lang", "en")[1]


def test_random_play_is_worth_an_eighth_to_the_first_seat(register):
    register(Kuhn)
    assert gymnasium.spec(ID).kwargs == {"game": "kuhn_game:KuhnPoker"}
    low, high = card_agents.evaluate("random", ID, episodes=100_000).mean_reward_interval
    assert low < 1 / 8 < high < low + 0.02


def test_a_game_that_lacks_a_part_is_told_which(register):
    class Clashing(State):
        size: Int8

    with pytest.raises(TypeError, match="'size' needs a name that NumPy does not use"):
        replace(Kuhn.rules, state=Clashing)
    with pytest.raises(ValueError, match="own ids"):
        card_envs.register("TenAndHalf-v0", Kuhn)
    register(type("Blind", (Game,), {"rules": Kuhn.rules}))
    with pytest.raises(TypeError, match="Blind needs `observation = Observation"):
        gymnasium.make(ID)
