"""On the example's Euchre."""

import io
import json
from collections import Counter

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from card_agents.kit.card_controls import CardControls
from card_agents.play.seating import Seating
from card_envs.core.scene import Button, Card
from card_envs.render.modes import scene_of
from tests.contract.games import Bounded


class Witness(card_agents.MoveAgent):
    """It orders the upcard up, and notes all that it is told."""

    def __init__(self):
        self.turns = []

    def choose_move(self, turn):
        self.turns.append((turn.seat, turn.history))
        return turn.legal_moves[-1]


def test_only_the_dealer_and_spectators_see_the_discard(euchre):
    witness = Witness()
    env = gymnasium.make(euchre, opponent=witness).unwrapped
    env.reset(seed=0)
    for _ in range(4):
        env.step(*env.actions_for(env.legal_moves()[-1]))
    seat, discard = env.history(spectator=True)[1]
    assert seat == 3 and discard in env.deck().split()
    assert env.history()[1] == env.turn().history[1] == (3, "secret")
    seen = {(seat, history[1][1]) for seat, history in witness.turns if len(history) > 1}
    assert seen == {(1, "secret"), (2, "secret"), (3, discard)}
    assert env.clone(resample=0).history(spectator=True)[1] == (3, "secret")
    assert env.history(spectator=True)[1] == (3, discard)


def test_a_wrapper_at_a_partners_seat_does_not_see_the_discard(euchre):
    seen = set()

    class Nosy(gymnasium.ObservationWrapper):
        def observation(self, observation):
            history = self.unwrapped.history()
            if len(history) > 1 and history[0][1] != "pass":
                seen.add(history[1])
            return observation

    last = lambda seen, mask: int(np.flatnonzero(mask)[-1])  # noqa: E731
    card_agents.evaluate(last, euchre, episodes=5, wrapper=Nosy)
    assert seen == {(3, "secret")}


def test_play_hides_the_discard_and_the_record_keeps_it(euchre, cli, monkeypatch, tmp_path):
    env = gymnasium.make(euchre, opponent=None).unwrapped
    env.reset(seed=5)
    monkeypatch.setattr("sys.stdin", io.StringIO(env.legal_moves()[-1] + "\nquit\n"))
    out = cli("play", euchre, "--seed", 5, "--save", "game.json", "--lang", "en")[1]
    discard = json.loads((tmp_path / "game.json").read_text())["moves"][1]
    assert "Seat 3 (random) makes a secret move" in out and discard not in out
    assert f"Seat 3 (random) plays {discard}" in cli("replay", "game.json", "--lang", "en")[1]


@pytest.mark.parametrize(
    ("arguments", "seats", "games"),
    [
        ({}, {0, 2}, 4),
        ({"env_options": {"seat": 3}}, {1, 3}, 4),
        ({"env_options": {"seat": None}}, {0, 1, 2, 3}, 8),
        ({"opponent": ["random"] * 3}, {0}, 4),
    ],
)
def test_an_evaluation_seats_the_whole_side(euchre, arguments, seats, games):
    witness = Witness()
    assert card_agents.evaluate(witness, euchre, episodes=4, **arguments).games == games
    assert {seat for seat, _ in witness.turns} == seats


def test_in_a_tournament_the_sides_are_teams(euchre):
    standings = card_agents.tournament({"a": Witness(), "b": Witness()}, euchre, episodes=9)
    assert standings.reward_table["a"]["b"].mean == 0  # each deal is played from both sides alike
    cheat = lambda seen, mask: int(mask.argmin())  # noqa: E731
    standings = card_agents.tournament({"a": Witness(), "b": cheat}, euchre, episodes=9)
    assert standings.reward_table["b"]["a"].mean == -4 == -standings.reward_table["a"]["b"].mean


def test_self_plays_opponents_hold_only_the_other_side(euchre):
    envs = gymnasium.make_vec(euchre, 16, seat=None, opponent=None).unwrapped
    envs.set_opponent("random", as_side=True)
    info, places = envs.reset(seed=0)[1], set()
    for _ in range(40):
        places |= {*((info["seat"] - envs.batch.tables["learner"]) % 4).tolist()}
        info = envs.step(info["action_mask"].argmax(axis=1))[-1]
    assert places == {0, 2}


def test_a_partner_in_play_and_watch_is_no_opponent(euchre, tmp_path):
    (tmp_path / "bot.py").write_text("def first(seen, mask): return int(mask.argmax())")
    bot = f"{tmp_path}/bot.py:first"
    assert Seating(euchre, {"opponent": bot}, None, {}).players(0) == (None, bot, "random", bot)
    assert Seating(euchre, {}, bot, {}).players(1) == ("random", bot, "random", bot)
    named = {"opponent": ["random", bot, "random"]}
    assert Seating(euchre, named, None, {}).players(0) == (None, "random", bot, "random")


def test_teams_must_share_the_seats_out(register):
    with pytest.raises(TypeError, match="each seat in one of them"):
        gymnasium.make(register(type("Odd", (Bounded,), {"teams": ((0, 1), (1, 2))})))


def test_resample_keeps_known_voids(euchre):
    from euchre import rules

    env, rng, moved = gymnasium.make(euchre, opponent=None).unwrapped, np.random.default_rng(0), 0
    for seed in range(40):
        env.reset(seed=seed)
        while moves := env.legal_moves():
            real, twin = env.snapshot(), env.clone(resample=seed).snapshot()
            assert Counter(twin.holder.tolist()) == Counter(real.holder.tolist())
            for card in np.flatnonzero(twin.holder < rules.SEATS).tolist():
                suit = rules.suit_in_play.py_func(card, int(twin.trump))
                assert not twin.voids[twin.holder[card], suit]
            moved += real.voids.any() and (twin.holder != real.holder).any()
            env.step(*env.actions_for(rng.choice(moves)))
    assert moved > 300


@pytest.mark.filterwarnings("error:.*resample")
def test_euchre_keeps_the_contract(euchre):
    assert card_envs.check_game(euchre) is None


@pytest.mark.parametrize("has_picture", [True, False])
def test_each_move_can_be_clicked(euchre, register, has_picture):
    seating = Seating(euchre if has_picture else register(Bounded), {}, None, {})
    for seed in range(5):
        bout = seating.deal(seed)
        while not bout.over:
            controls = CardControls(bout)
            scene = controls.decorate(scene_of(bout.game, bout.state, 0, False))
            shapes = [each for each in scene if isinstance(each, Card | Button)]
            offered = {controls.press(None, (each.x + 5, each.y + 5)) for each in shapes} - {None}
            offered |= {choice.order for choice in controls.choices()} - {"Hint"}
            assert offered == ({*bout.legal_moves()} if bout.seat == 0 else set())
            bout.play(bout.legal_moves()[-1])


def test_a_card_is_played_by_any_of_its_spellings(euchre):
    env = gymnasium.make(euchre).unwrapped
    env.reset(seed=3)
    for move in ("spades", "together"):
        env.step(*env.actions_for(move))
    assert env.actions_for("j♠") == env.actions_for("黑桃J") == env.actions_for("JS")
