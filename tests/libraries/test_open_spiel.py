"""The examples' games against OpenSpiel's: Kuhn poker in every game, and Euchre move by move."""

from itertools import permutations

import gymnasium
import numpy as np
import pytest

import card_agents
import card_envs
from tests.libraries.optional import needs, pyspiel

pytestmark = needs("pyspiel")


def value_of_random_play(ours, seen, info, theirs):
    if theirs.is_terminal():
        assert (ours.legal_moves(), info["rewards"].tolist()) == ([], theirs.returns())
        return info["rewards"][0]
    assert info["seat"] == theirs.current_player()
    assert info["action_mask"].tolist() == theirs.legal_actions_mask()
    assert seen.tolist() == theirs.information_state_tensor()
    value = 0
    for action in theirs.legal_actions():
        twin = ours.clone()
        seen, *_, info = twin.step(action)
        value += value_of_random_play(twin, seen, info, theirs.child(action)) / 2
    return value


def test_kuhn_poker_is_open_spiels(kuhn_poker):
    ours, values = gymnasium.make(kuhn_poker, opponent=None).unwrapped, []
    for deal in permutations(range(3)):
        theirs = pyspiel.load_game("kuhn_poker").new_initial_state().child(deal[0]).child(deal[1])
        start = ours.reset(options={"deck": ["JQK"[card] + "S" for card in deal]})
        values.append(value_of_random_play(ours, *start, theirs))
    assert sum(values) / 6 == 1 / 8


@pytest.mark.parametrize("seed", range(5))
def test_the_exploitability_is_open_spiels(kuhn_poker, seed):
    from open_spiel.python.algorithms import exploitability as their_measure
    from open_spiel.python.policy import TabularPolicy

    game = pyspiel.load_game("kuhn_poker")
    theirs = TabularPolicy(game)
    theirs.action_probability_array = np.random.default_rng(seed).dirichlet([1, 1], 12)
    tensors = [state.information_state_tensor() for state in theirs.states]

    class Ours:
        def act(self, seen, mask):
            raise AssertionError

        def action_probabilities(self, seen, mask):
            return theirs.action_probability_array[tensors.index(seen.tolist())]

    ours = card_agents.exploitability(Ours(), kuhn_poker).value
    assert ours == pytest.approx(their_measure.exploitability(game, theirs))


def test_a_policy_of_open_spiels_has_its_own_exploitability_in_leduc(leduc):
    from open_spiel.python.algorithms import cfr, exploitability

    solvers = [
        cfr.CFRSolver(game)
        for game in (card_envs.make_open_spiel(leduc), pyspiel.load_game("leduc_poker"))
    ]
    for solver in solvers * 2:
        solver.evaluate_and_update_policy()
    ours, theirs = (solver.average_policy() for solver in solvers)
    result = card_agents.exploitability(ours, leduc)
    assert result.exact
    assert result.value == pytest.approx(exploitability.exploitability(theirs.game, theirs))


def in_our_words(text):
    """OpenSpiel writes the suit first."""
    if len(text) == 2:
        return text[1].replace("T", "10") + text[0]
    return text.lower().replace("partner", "together")


def test_euchre_is_open_spiels(euchre):
    ours, rng, results = (
        gymnasium.make(euchre, opponent=None).unwrapped,
        np.random.default_rng(0),
        [],
    )
    game = pyspiel.load_game("euchre")
    for seed in range(3000):
        info, theirs = ours.reset(seed=seed)[1], game.new_initial_state().child(3)

        def their_actions(theirs=theirs):
            return {in_our_words(theirs.action_to_string(a)): a for a in theirs.legal_actions()}

        cards = ours.deck().split()
        # Ours deals to seat 0 first, and theirs to the dealer.
        for place in range(21):
            first = place - place % 4
            theirs.apply_action(
                their_actions()[cards[place if place == 20 else first + (place - 1) % 4]]
            )
        while not theirs.is_terminal():
            moves = their_actions()
            assert (info["seat"], {*ours.legal_moves()}) == (theirs.current_player(), {*moves})
            move = "pass" if "pass" in moves and rng.random() < 0.6 else rng.choice([*moves])
            info = ours.step(*ours.actions_for(move))[-1]
            theirs.apply_action(moves[move])
        assert (ours.legal_moves(), info["rewards"].tolist()) == ([], theirs.returns())
        results.append(info["rewards"][0])
    assert {*results} == {-4, -2, -1, 1, 2, 4}
