"""Measures `ismcts` on one core: its strength and time at the default, or beside OpenSpiel's.

    python benchmarks/ismcts_results.py TenAndHalf-v0 --episodes 40000 --beside optimal
    python benchmarks/ismcts_results.py Euchre-v0 --episodes 1000 --open-spiel

Euchre must be installed from `examples/euchre`. With `--open-spiel`, each deal of Euchre is played
twice between our team and a team of OpenSpiel's C++ `ISMCTSBot`, with equal simulations.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import card_agents
from card_agents.evaluation.intervals import estimate


def timed(choose: Callable[[Any], Any], seconds: list[float], counts: Callable[[Any], bool]) -> Any:
    def choose_and_time(position: Any) -> Any:
        started, choice = time.process_time(), choose(position)
        if counts(position):
            seconds.append(time.process_time() - started)
        return choice

    return choose_and_time


def timed_agent(env_id: str, settings: dict[str, Any]) -> tuple[Any, list[float]]:
    agent = card_agents.make("ismcts", env_id, **settings)
    seconds: list[float] = []
    card_agents.evaluate(agent, env_id, episodes=3, workers=1, exact=False)  # compiles it
    agent.choose_move = timed(agent.choose_move, seconds, lambda turn: len(turn.legal_moves) > 1)
    return agent, seconds


def milliseconds(seconds: list[float]) -> str:
    mean, most = 1000 * np.mean(seconds), 1000 * np.quantile(seconds, 0.999)
    return f"{mean:.1f} ms a choice, and 999 of 1,000 within {most:.1f} ms"


def shown(mean: float, interval: Any) -> str:
    return f"{mean:+.4f} ({interval[0]:+.4f} to {interval[1]:+.4f})"


def strength(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    agent, seconds = timed_agent(options.id, settings)
    terms = {"episodes": options.episodes, "seed": options.seed, "workers": 1, "exact": False}
    compared = card_agents.compare(agent, options.beside, options.id, **terms)
    result = compared.a
    print(f"{agent.simulations:,} simulations: {milliseconds(seconds)}")
    print(
        f"against {result.opponent}: earns {shown(result.mean_reward, result.mean_reward_interval)}"
    )
    print(f"wins {shown(result.win_rate, result.win_rate_interval)}")
    print(f"more than {options.beside}: {shown(compared.mean, compared.interval)}")


def their_actions(theirs: Any) -> dict[str, int]:
    """By our names. OpenSpiel writes the suit first."""
    names = {}
    for action in theirs.legal_actions():
        text = theirs.action_to_string(action)
        card, word = text[1].replace("T", "10") + text[0], text.lower()
        names[card if len(text) == 2 else word.replace("partner", "together")] = action
    return names


def their_deal(game: Any, deck: str) -> Any:
    theirs, cards = game.new_initial_state().child(3), deck.split()
    for place in range(21):  # ours deals to seat 0 first, and theirs to the dealer
        ours = place if place == 20 else place - place % 4 + (place - 1) % 4
        theirs.apply_action(their_actions(theirs)[cards[ours]])
    return theirs


def beside_open_spiel(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    import pyspiel

    agent, our_seconds = timed_agent(options.id, settings)
    their_seconds: list[float] = []
    evaluator, policy = pyspiel.RandomRolloutEvaluator(1, 0), pyspiel.ISMCTSFinalPolicyType
    bot = pyspiel.ISMCTSBot(
        0, evaluator, options.uct_c, agent.simulations, -1, policy.MAX_VISIT_COUNT
    )
    their_step = timed(bot.step, their_seconds, lambda state: len(state.legal_actions()) > 1)
    env: Any = gymnasium.make(options.id, opponent=None).unwrapped
    game, rewards = pyspiel.load_game("euchre"), np.zeros((options.episodes, 2))
    for deal, team in np.ndindex(rewards.shape):
        env.reset(seed=options.seed + deal)
        agent.reset(seed=deal)
        theirs = their_deal(game, env.deck())
        while not theirs.is_terminal():
            actions = their_actions(theirs)
            if theirs.current_player() % 2 == team:
                move = agent.choose_move(env.turn())
            else:
                move = {action: name for name, action in actions.items()}[their_step(theirs)]
            env.step(*env.actions_for(move))
            theirs.apply_action(actions[move])
        rewards[deal, team] = theirs.returns()[team]
    earned = estimate(rewards)
    assert earned
    print(f"{agent.simulations:,} simulations: ours earns {shown(earned.mean, earned.interval)}")
    print(f"ours: {milliseconds(our_seconds)}\nOpenSpiel's: {milliseconds(their_seconds)}")
    print(f"{np.mean(their_seconds) / np.mean(our_seconds):.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("id")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--simulations", type=int)
    parser.add_argument("--beside", default="random", help="an agent that plays the same deals")
    parser.add_argument("--open-spiel", action="store_true")
    parser.add_argument("--uct-c", type=float, default=2.0, help="OpenSpiel's exploration constant")
    options = parser.parse_args()
    settings = {} if options.simulations is None else {"simulations": options.simulations}
    (beside_open_spiel if options.open_spiel else strength)(options, settings)


if __name__ == "__main__":
    main()
