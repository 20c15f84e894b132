"""RLCard's agent and DouZero as our agents, and ours as players in DouZero's own engine."""

import json
import os
import pickle

import gymnasium
import pytest
import torch

import card_agents
from benchmarks import dou_dizhu_rlcard as match
from card_agents.games.dou_dizhu import outsiders
from card_agents.games.dou_dizhu.outsiders import POSITIONS, codes_of
from tests.dou_dizhu.deals import BIDDING, NO_BIDDING, deck_with, hands_of, rank_of
from tests.libraries.optional import OnFirstUse, needs

pytestmark = needs("douzero")

models = OnFirstUse("douzero.dmc.models")
their_env = OnFirstUse("douzero.env.game")
deep_agent = OnFirstUse("douzero.evaluation.deep_agent")

DECKS = [deck_with(seed=seed) for seed in range(40)]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("douzero")
    torch.manual_seed(0)
    for position in POSITIONS:
        network = models.model_dict[position]()
        # As they start, the layers let so little through that rounding could decide a move.
        torch.save({k: 3 * v for k, v in network.state_dict().items()}, folder / f"{position}.ckpt")
    return folder


def their_game(engine, deck):
    hands = dict(zip(POSITIONS, map(codes_of, hands_of(deck)), strict=True))
    engine.reset()
    engine.card_play_init(hands | {"three_landlord_cards": codes_of(map(rank_of, deck[51:]))})
    while not engine.game_over:
        engine.step()
    return engine.card_play_action_seq


def our_game(agent, deck):
    env = gymnasium.make(NO_BIDDING, seat=0, opponent=agent).unwrapped
    observation, info = env.reset(options={"deck": deck})
    while env.legal_moves():
        if isinstance(agent, card_agents.MoveAgent):
            actions = env.actions_for(agent.choose_move(env.turn()))
        else:
            actions = [agent.act(observation, info["action_mask"])]
        for action in actions:
            observation, *_, info = env.step(action)
    return [codes_of(move) for _, move in env.history()]


def deep_agents(folder):
    return {each: deep_agent.DeepAgent(each, folder / f"{each}.ckpt") for each in POSITIONS}


def test_douzero_plays_the_games_of_its_own_engine(weights):
    agent, engine = card_agents.make(weights, NO_BIDDING), their_env.GameEnv(deep_agents(weights))
    assert [our_game(agent, deck) for deck in DECKS] == [their_game(engine, deck) for deck in DECKS]


@pytest.mark.parametrize("name", ["rule", "trained"])
def test_our_agent_plays_its_own_games_in_their_engine(name):
    engine = their_env.GameEnv(dict.fromkeys(POSITIONS, card_agents.douzero_player(name)))
    agent = card_agents.make(name, NO_BIDDING)
    assert [their_game(engine, deck) for deck in DECKS] == [our_game(agent, deck) for deck in DECKS]


def test_our_player_goes_on_after_a_move_that_only_they_allow():
    class Opener:
        def act(self, infoset):
            return infoset.legal_actions[-1] if infoset.card_play_action_seq else codes_of("3333BR")

    players = dict.fromkeys(POSITIONS, card_agents.douzero_player("trained"))
    moves = their_game(their_env.GameEnv(players | {"landlord": Opener()}), deck_with("3333BR"))
    assert moves[0] == [3, 3, 3, 3, 20, 30] and len(moves) > 3


def test_the_command_gives_their_wp_and_adp(weights, cli, tmp_path):
    (tmp_path / "decks.txt").write_text("\n".join(map(" ".join, DECKS)))
    arguments = ["--agent", weights, "--opponent", "rule", "--decks", "decks.txt", "--json"]
    (result,) = json.loads(cli("evaluate", NO_BIDDING, *arguments)[1])
    ours = dict.fromkeys(POSITIONS, card_agents.douzero_player("rule"))
    theirs = deep_agents(weights)
    as_landlord = their_env.GameEnv(ours | {"landlord": theirs["landlord"]})
    as_peasants = their_env.GameEnv(theirs | {"landlord": ours["landlord"]})
    for deck in DECKS:
        their_game(as_landlord, deck), their_game(as_peasants, deck)
    points = as_landlord.num_scores["landlord"] + 2 * as_peasants.num_scores["farmer"]
    assert result["wins"] == as_landlord.num_wins["landlord"] + as_peasants.num_wins["farmer"]
    assert result["figures"]["adp"]["mean"] == pytest.approx(points / 80)


def test_both_bid_by_rule_and_travel_to_workers(weights):
    agent = card_agents.make(weights, BIDDING)
    agent.slow = True  # so that a few deals are spread
    one, two = (
        card_agents.evaluate(agent, BIDDING, episodes=5, opponent="rlcard", workers=workers)
        for workers in (1, 2)
    )
    assert one == two and one.illegal == 0


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    ("contents", "message"),
    [(pickle.dumps(Trap(), 2), "more than weights"), (b"", "no weights"), (None, "is missing")],
)
def test_a_checkpoint_is_loaded_as_weights_only(weights, cli, tmp_path, contents, message):
    (tmp_path / "landlord_up.ckpt").touch()
    if contents is not None:
        (tmp_path / "landlord.ckpt").write_bytes(contents)
    status, _, err = cli("evaluate", NO_BIDDING, "--agent", tmp_path)
    assert (status, message in err, (tmp_path / "sprung").exists()) == (2, True, False)


def test_rlcards_agent_plays_as_published_and_rule_beats_it():
    match.calibrate(200)
    result = card_agents.evaluate("rule", NO_BIDDING, episodes=200, opponent="rlcard")
    assert result.win_rate_interval[0] > 0.65


def test_the_match_fails_when_the_agent_falls_back_on_an_error(monkeypatch):
    monkeypatch.setattr("douzero.evaluation.rlcard_agent.combine_cards", None)
    with pytest.raises(RuntimeError, match="would play at random"):
        match.calibrate(1)


def test_the_calibration_fails_for_another_player(monkeypatch):
    monkeypatch.setattr(outsiders.RLCardRule, "choose", match.RandomMoves.choose)
    with pytest.raises(SystemExit, match="does not play as published"):
        match.calibrate(200)
