import copy

import gymnasium
import numpy as np

from card_agents.games.spider.dead_end import is_dead_end
from tests.spider.model import Model
from tests.spider.positions import FOUR_SUITS, Position, shuffled


def leads_nowhere(first):
    """None if that takes too long to tell."""
    waiting, met = [first], {str(sorted(zip(first.down, first.up, strict=True)))}
    while waiting:
        if len(met) > 60:
            return None
        model = waiting.pop()
        for move in model.legal_moves():
            later = copy.deepcopy(model)
            later.play(move)
            if (later.down, later.finished) != (first.down, first.finished):
                return False
            if (key := str(sorted(zip(later.down, later.up, strict=True)))) not in met:
                met.add(key)
                waiting.append(later)
    return True


def test_it_agrees_with_a_plain_search_in_random_games():
    env, verdicts = gymnasium.make(FOUR_SUITS).unwrapped, []
    for seed in range(40):
        deck, rng = shuffled(4, seed), np.random.default_rng(seed)
        model = Model.dealt(deck)
        env.reset(options={"deck": deck})
        for step in range(14):
            if not (moves := model.legal_moves()):
                break
            if step in (5, 13) and not model.stock:
                verdicts.append(leads_nowhere(model))
                assert verdicts[-1] in (None, is_dead_end(env.snapshot()))
            move = "deal" if "deal" in moves else rng.choice(moves)
            model.play(move)
            env.step(*env.actions_for(move))
    assert min(verdicts.count(True), verdicts.count(False)) >= 5


def test_a_game_is_alive_if_it_can_turn_a_card_or_deal():
    kings = ["3C | KD"] * 7
    assert not is_dead_end(Position("4C | 9S 8S", "4D | KH 9H", "5D | QS 10H", *kings).state)
    assert is_dead_end(Position("4C | 9S 8S", "4D | KH 9H", "5D | QS JH 2H", *kings).state)
    stock = " ".join(["7D"] * 10)
    dealing = Position("4C | 9S 8S", "4D | KH 9H", "5D | QS JH 2H", *kings, stock=stock)
    assert not is_dead_end(dealing.state)
