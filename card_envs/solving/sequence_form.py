"""The sequence form (von Stengel, 1996) of a small game of two seats and zero sum.

A seat's *sequence* is the list of its own choices that lead to a node. With perfect recall, the
last choice names it. The whole tree then shrinks to one matrix of payoffs for pairs of sequences.
"""

import random
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .game_tree import Node

MOST_NODES = 200_000
_PROBES = 20
_EMPTY = 0  # the sequence before a seat's first choice


class NotExact(BadInput):
    """No walk of the whole tree can give this figure."""


class InformationSets:
    """One seat's. Each comes after the one that leads to it."""

    def __init__(self, actions: int) -> None:
        self.actions = actions
        self.numbers: dict[str, int] = {}
        """By information state."""
        self.nodes: list[Node] = []
        """One of each set."""
        self.parents: list[int] = []
        """The sequence that leads to each set."""

    def first_sequence(self, node: Node, parent: int) -> int:
        """That of action 0 at this node. The other actions' follow it."""
        key = node.information_state(int(node.state.seat))
        if (number := self.numbers.setdefault(key, len(self.nodes))) == len(self.nodes):
            self.nodes.append(node)
            self.parents.append(parent)
        if (self.parents[number], self.nodes[number].legal_actions) != (parent, node.legal_actions):
            raise NotExact("a seat's legal actions depend on cards that it has not observed")
        return 1 + number * self.actions

    @property
    def sequences(self) -> int:
        return 1 + len(self.nodes) * self.actions

    @cached_property
    def observations(self) -> np.ndarray:
        return np.array([node.observation(int(node.state.seat)) for node in self.nodes])

    @cached_property
    def masks(self) -> np.ndarray:
        masks = np.zeros((len(self.nodes), self.actions), np.int8)
        for mask, node in zip(masks, self.nodes, strict=True):
            mask[node.legal_actions] = 1
        return masks

    def realization_plan(self, policy: np.ndarray) -> np.ndarray:
        """For each sequence, the product of the policy's probabilities along it."""
        plan = np.ones(self.sequences)
        by_set = plan[1:].reshape(-1, self.actions)
        for number, parent in enumerate(self.parents):
            by_set[number] = plan[parent] * policy[number]
        return plan

    def best_response(self, payoffs: np.ndarray) -> tuple[float, np.ndarray]:
        """Its value and its action in each set, given what each sequence earns by itself."""
        values, best = payoffs.copy(), np.zeros(len(self.nodes), np.int64)
        by_set = values[1:].reshape(-1, self.actions)
        by_set[self.masks == 0] = -np.inf
        for number in reversed(range(len(best))):
            best[number] = by_set[number].argmax()
            values[self.parents[number]] += by_set[number, best[number]]
        return float(values[_EMPTY]), best

    def constraints(self) -> Any:
        """A plan gives the empty sequence 1, and shares each set's parent among its actions."""
        from scipy.sparse import lil_array

        matrix = lil_array((1 + len(self.nodes), self.sequences))
        matrix[0, _EMPTY] = 1
        for number, (parent, node) in enumerate(zip(self.parents, self.nodes, strict=True)):
            matrix[1 + number, parent] = -1
            matrix[1 + number, 1 + number * self.actions + np.array(node.legal_actions)] = 1
        return matrix


class SequenceForm:
    def __init__(self, game: Game, step_limit: int | None) -> None:
        from scipy.sparse import csr_array

        self.root, self.most_steps = Node.root(game, step_limit), 0
        if game.seats != 2:
            raise NotExact(f"{game.name} does not have two seats")
        self.sets = [InformationSets(game.actions) for _ in range(2)]
        payoffs = self._walk()
        shape = [each.sequences for each in self.sets]
        self.payoffs = csr_array(([*payoffs.values()], np.array([*payoffs]).T), shape=shape)
        """Seat 0's reward times the probability of the cards, by the two seats' sequences."""

    def _walk(self) -> dict[tuple[int, ...], float]:
        payoffs: dict[tuple[int, ...], float] = defaultdict(float)
        stack: list[tuple[Node, float, tuple[int, ...]]] = [(self.root, 1.0, (_EMPTY, _EMPTY))]
        for _ in range(0 if _is_far_too_large(self.root) else MOST_NODES):
            node, probability, sequences = stack.pop()
            if node.is_chance:
                outcomes = node.chance_outcomes()
                stack += [(node.child(card), probability * p, sequences) for card, p in outcomes]
            elif node.is_terminal:
                first, second = node.state.rewards.tolist()
                if not np.isclose(first, -second, atol=1e-6):
                    raise NotExact(f"the rewards of {node.game.name} do not add up to zero")
                payoffs[sequences] += probability * first
                self.most_steps = max(self.most_steps, *node.steps)
            else:
                seat = int(node.state.seat)
                start = self.sets[seat].first_sequence(node, sequences[seat])
                for action in node.legal_actions:
                    longer = (*sequences[:seat], start + action, *sequences[seat + 1 :])
                    stack.append((node.child(action), probability, longer))
            if not stack:
                return payoffs
        raise NotExact(f"the tree of {self.root.game.name} has more than {MOST_NODES:,} nodes")

    def payoffs_against(self, seat: int, plan: np.ndarray) -> np.ndarray:
        """What each of the other seat's sequences earns against this seat's realization plan."""
        return self.payoffs @ plan if seat == 1 else -(plan @ self.payoffs)

    @cached_property
    def value(self) -> float:
        """What seat 0 earns in a Nash equilibrium, from a linear program."""
        from scipy.optimize import linprog
        from scipy.sparse import csr_array, hstack

        # The variables are seat 0's plan, and what it can count on in each of seat 1's sets.
        own, other = (each.constraints() for each in self.sets)
        (rows, plans), sets = own.shape, other.shape[0]
        legal = np.flatnonzero(np.append(1, self.sets[1].masks))
        solution = linprog(
            -np.eye(1, plans + sets, plans)[0],
            A_ub=hstack([-self.payoffs.T, other.T]).tocsr()[legal],
            b_ub=np.zeros(len(legal)),
            A_eq=hstack([own, csr_array((rows, sets))]),
            b_eq=np.eye(1, rows)[0],
            bounds=[(0, None)] * plans + [(None, None)] * sets,
        )
        return -solution.fun


def _is_far_too_large(root: Node) -> bool:
    """Knuth's estimate, the product of the branchings along a random path, spares a long walk."""
    rng, estimates = random.Random(0), []
    for _ in range(_PROBES):
        node, width = root, 1
        while not node.is_terminal and width < MOST_NODES**2 and len(node.log) < MOST_NODES**0.5:
            node, width = node.child(rng.choice(node.choices)), width * len(node.choices)
        estimates.append(width)
    return bool(np.median(estimates) > 10 * MOST_NODES)


sequence_form = lru_cache(4)(SequenceForm)
