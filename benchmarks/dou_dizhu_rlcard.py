"""Plays Dou Dizhu agents against RLCard's rule agent, the yardstick of published results.

    python benchmarks/dou_dizhu_rlcard.py rule trained runs/my-run

There is no bidding, and each deal is played from both sides. That agent answers any error by
playing at random, so the match fails on such an error, and first reproduces two published figures.
It comes from the package `douzero`, in the extra `bench`.
"""

import argparse
import math
import sys
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from douzero.evaluation import rlcard_agent

import card_agents
from card_agents.agent import Agent
from card_agents.evaluation import Evaluation
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.batch import whole_moves

ENV_ID = "DouDizhuNoBidding-v0"
GAME = DouDizhu(bidding=False)

# From Zha and others, "DouZero" (ICML 2021), over 10,000 deals.
PUBLISHED_DEALS = 10_000
AGAINST_RANDOM = 0.943
AS_LANDLORD_AGAINST_ITSELF = 0.447
STANDARD_ERRORS_ALLOWED = 3

CARD_CODES = np.array(sorted(rlcard_agent.EnvCard2RealCard))
POSITION_BY_LANDLORDS_PLACE = ("landlord", "landlord_up", "landlord_down")


class RLCardRule(Agent):
    """`douzero`'s `RLCardAgent`, unchanged, told what the observation shows."""

    name = "rlcard"

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        moves, actions = whole_moves(observations), []
        with mock.patch.object(rlcard_agent, "random", SimpleNamespace(choice=self._draw)):
            for game, observation in enumerate(observations):
                rows = slice(*moves.starts[game : game + 2])
                legal = [_codes(counts) for counts in moves.cards[rows]]
                position, infoset = _infoset(observation, legal)
                move = rlcard_agent.RLCardAgent(position).act(infoset)
                actions.append(moves.actions[rows][legal.index(move), 0])
        return np.array(actions)

    def _draw(self, moves: list[Any]) -> Any:
        """Stands in for `random.choice`, by which the agent also decides whether to bomb."""
        if error := sys.exception():
            raise RuntimeError("RLCard's agent hit an error and would play at random") from error
        return moves[self.rng.integers(len(moves))]


class RandomMoves(Agent):
    """Uniform over whole moves, as in the paper. Our `random` is uniform over actions."""

    name = "random moves"

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        moves = whole_moves(observations)
        return moves.actions[moves.starts[:-1] + self.rng.integers(moves.counts), 0]


def _codes(counts: np.ndarray) -> list[int]:
    return CARD_CODES.repeat(counts).tolist()


def _infoset(observation: np.ndarray, legal: list[list[int]]) -> tuple[str, SimpleNamespace]:
    """In new lists, since the agent changes them."""
    fields = GAME.layout.fields
    counts = (4 * observation).astype(int)
    landlord = observation[fields["landlord"]].argmax()
    latest = counts[fields["latest_cards"]].reshape(-1, len(CARD_CODES))
    return POSITION_BY_LANDLORDS_PLACE[landlord], SimpleNamespace(
        player_hand_cards=_codes(counts[fields["hand"]]),
        last_move=_codes(counts[fields["to_beat_cards"]]),
        last_two_moves=[_codes(latest[0]), _codes(latest[1])],
        last_pid="landlord" if observation[fields["to_beat_by"]][landlord] else "a peasant",
        legal_actions=legal,
    )


def player(name: str) -> Agent:
    return RLCardRule(GAME) if name == RLCardRule.name else card_agents.make(name, ENV_ID)


def calibrate(deals: int) -> None:
    """Exit unless the agent plays here as it did in the paper."""
    matches: list[tuple[str, float, int, Agent, dict[str, int]]] = [
        ("against random play", AGAINST_RANDOM, 2, RandomMoves(GAME), {}),
        (
            "as landlord against itself",
            AS_LANDLORD_AGAINST_ITSELF,
            1,
            RLCardRule(GAME),
            {"seat": 0},
        ),
    ]
    for title, published, sides, opponent, options in matches:
        result = card_agents.evaluate(
            RLCardRule(GAME), ENV_ID, episodes=deals, opponent=opponent, env_options=options
        )
        print(f"rlcard {title}: {_rate(result.win_rate, result.win_rate_interval)}", end="")
        print(f", published {published}", flush=True)
        variance = published * (1 - published) * (1 / deals + 1 / PUBLISHED_DEALS) / sides
        if abs(result.win_rate - published) > STANDARD_ERRORS_ALLOWED * math.sqrt(variance):
            sys.exit("RLCard's agent does not play as published, so a match would mean nothing")


def _rate(mean: float, interval: tuple[float, float] | None) -> str:
    return f"{mean:.4f}" + (f" ({interval[0]:.4f} to {interval[1]:.4f})" if interval else "")


def _row(result: Evaluation) -> str:
    figures = (result.figures[name] for name in ("landlord_win_rate", "peasant_win_rate", "score"))
    cells = [_rate(result.win_rate, result.win_rate_interval)]
    cells += [_rate(figure.mean, figure.interval) for figure in figures]
    return f"| {result.agent} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", help="built-in agents, or folders of training runs")
    parser.add_argument("--episodes", type=int, default=PUBLISHED_DEALS, help="deals")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        agents = [player(name) for name in arguments.agents]
        calibrate(arguments.episodes)
        print("\n| agent | wins | as landlord | as peasants | score |\n|---|---|---|---|---|")
        for agent in agents:
            deals = {"episodes": arguments.episodes, "seed": arguments.seed}
            result = card_agents.evaluate(agent, ENV_ID, opponent=RLCardRule(GAME), **deals)
            print(_row(result), flush=True)
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
