"""OpenSpiel's counterfactual regret minimization solves our Leduc poker, and `evaluate` scores it.

pip install -e ".[openspiel]" examples/leduc
python examples/open_spiel_cfr.py
"""

from open_spiel.python.algorithms import cfr, exploitability

import card_agents
import card_envs

ENV_ID, ITERATIONS = "Leduc-v0", 20

if __name__ == "__main__":
    game = card_envs.make_open_spiel(ENV_ID)
    solver = cfr.CFRSolver(game)
    for iteration in range(1, ITERATIONS + 1):
        solver.evaluate_and_update_policy()
        if iteration % 10 == 0:
            value = exploitability.exploitability(game, solver.average_policy())
            print(f"iteration {iteration}: exploitability {value:.4f}")
    both_seats = {"seat": None}
    result = card_agents.compare(solver.average_policy(), "random", ENV_ID, env_options=both_seats)
    print(f"mean reward: {result.b.mean_reward:+.3f} at random, {result.a.mean_reward:+.3f} solved")
