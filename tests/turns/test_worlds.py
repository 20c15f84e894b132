"""`turn.sample`, and playouts with the cards as they lie."""

import pickle

import gymnasium
import numpy as np
import pytest

import card_agents
from tests.support import frozen, play_on
from tests.turns.support import BIDDING, DOU, JACK, SPIDER, TEN, in_mid_game, play

IDS = [TEN, BIDDING, SPIDER, JACK, "Euchre-v0", "KuhnPoker-v0"]
pytestmark = pytest.mark.usefixtures("euchre", "kuhn_poker")


def cards_of(world):
    seats = range(world.batch.game.seats)
    return frozen([(world.observation_of(seat), world.hidden_cards(seat)) for seat in seats])


def all_that_shows(world):
    try:
        deck = world.deck()
    except ValueError as error:
        deck = str(error)
    return frozen(
        [cards_of(world), deck, world.history(spectator=True), world.render(), play_on(world, 40)]
    )


@pytest.mark.parametrize("env_id", IDS)
def test_a_sample_does_not_change_with_the_true_hidden_cards(env_id):
    differed = 0
    for seed in range(8):
        env = in_mid_game(env_id, seed, 3 * seed)
        other = env.clone(resample=seed)
        differed += cards_of(env) != cards_of(other)
        assert all_that_shows(env.turn().sample(5)) == all_that_shows(other.turn().sample(5))
    assert differed


@pytest.mark.parametrize("env_id", IDS)
def test_a_sample_is_a_resampled_clone_of_its_moment(env_id):
    env = in_mid_game(env_id, 1, 5)
    turn, clone = env.turn(), env.clone(resample=2)
    play_on(env, 3)
    world = pickle.loads(pickle.dumps(turn)).sample(2)
    assert (world.turn().text, world.turn().history) == (turn.text, turn.history)
    assert len({str(cards_of(turn.sample(seed))) for seed in range(9)}) > 1
    assert play_on(world, 2) == play_on(clone, 2)


def test_the_caller_plays_every_seat_of_a_sample():
    env = gymnasium.make(DOU, seat=1, opponent="trained").unwrapped
    env.reset(seed=0)
    world = env.turn().sample(0)
    assert play(world, world.legal_moves()[0])[-1]["seat"] == 2


@pytest.mark.parametrize("env_id", [TEN, BIDDING, SPIDER, "KuhnPoker-v0"])
def test_a_samples_deck_leads_to_it(env_id):
    for seed in range(5):
        world, again = in_mid_game(env_id, seed, 9).turn().sample(seed), in_mid_game(env_id, 9, 0)
        again.reset(options={"deck": world.deck()})
        for action in world.action_history(99)[:, 1]:
            if action >= 0:
                again.step(action)
        assert again.hidden_cards(0) == world.hidden_cards(0)
        assert again.turn().text == world.turn().text


def test_no_deck_gives_the_true_deal_away():
    env = in_mid_game("Euchre-v0", 0, 99)  # so few cards are left that a sample is often right
    for seed in range(100):
        with pytest.raises(ValueError, match="no deck is known"):
            env.turn().sample(seed).deck()


def rocket_left():
    """Seat 1 is to act, and cannot know that the landlord holds just the rocket."""
    env = gymnasium.make(DOU, opponent=None).unwrapped
    moves = ["3456789TJQKA", "pass", "pass", "333444"]
    position = {"seat": 0, "hand": "3456789TJQKA333444BR", "bottom": "567", "moves": moves}
    env.reset(seed=0, options={"position": position})
    return env


@pytest.mark.parametrize("player", ["rule", "trained"])
def test_playouts_play_the_cards_as_they_lie(player):
    env = rocket_left()
    assert env.playouts(40, seed=0, player=player)[:, 0].min() == -1
    assert env.playouts(40, seed=0, player=player, resample=False)[:, 0].tolist() == [1] * 40


@pytest.mark.parametrize(("env_id", "name"), [(DOU, "rule"), (TEN, "dealer"), (JACK, "top")])
def test_an_agent_plays_on_as_the_compiled_player_does(env_id, name):
    for seed in range(6):
        env = in_mid_game(env_id, seed, 2 * seed, max_episode_steps=150)
        before, agent = env.turn().text, card_agents.make(name, env_id)
        compiled = env.playouts(2, seed=0, player=name, resample=False)
        assert frozen(env.playouts(2, seed=1, player=agent, resample=False)) == frozen(compiled)
        assert env.turn().text == before


def test_an_agents_playouts_follow_the_seed_and_see_no_hidden_card():
    class Last(card_agents.MoveAgent):
        def choose_move(self, turn):
            return turn.legal_moves[len(turn.history) % len(turn.legal_moves)]

    env = in_mid_game(DOU, 3, 25)
    rewards = env.playouts(30, seed=1, player=Last())
    assert frozen(env.clone(resample=0).playouts(30, seed=1, player=Last())) == frozen(rewards)
    assert (env.playouts(30, seed=2, player=Last()) != rewards).any()
    agent = card_agents.make("dealer", TEN)
    means = [
        in_mid_game(TEN, 0, 1).playouts(20_000, seed=0, player=each) for each in (agent, "dealer")
    ]
    np.testing.assert_allclose(*np.mean(means, axis=1), atol=0.03)
