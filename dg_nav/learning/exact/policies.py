"""Policy iteration, one goal at a time, for the models on which sweeps creep."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from dg_nav.learning.exact.wave import rounding
from dg_nav.learning.model import Model

MAX_ROUNDS = 1_000
# Keeps the equations solvable for a policy that circles for ever. Its values then rise until
# another policy is better. It slows the way to the answer, but does not move the answer.
DAMPING = 1e-13
# Rounding may add this share twice: once in a residual, once in the room left for it.
MAX_DOUBT = 2.5e-4


def iterate_policies(model: Model, start: np.ndarray, tolerance: float) -> np.ndarray:
    """The costs `[cell, goal]`, from the guess `start`. The goals are the first cells."""
    return np.hstack(
        [_to_goal(model, goal, start[:, [goal]], tolerance) for goal in range(start.shape[1])]
    )


def _to_goal(model: Model, goal: int, values: np.ndarray, tolerance: float) -> np.ndarray:
    cells, values = np.arange(len(values)), values.astype(float)
    allowance = tolerance * model.costs.min(axis=1, keepdims=True)
    for _ in range(MAX_ROUNDS):
        by_move = model.move_values(values)
        moves = by_move[:, :, 0].argmin(axis=1)
        residuals, chances = by_move[cells, moves] - values, model.chances[cells, moves]
        residuals[goal] = chances[goal] = 0.0
        noise = rounding(model) * values
        equations = _equations(model.neighbours, chances)
        steps, doubts = np.hsplit(splu(equations).solve(np.hstack([residuals, noise])), 2)
        if np.all(np.abs(residuals) <= allowance / 2 + noise):
            if np.all(np.delete(doubts <= MAX_DOUBT * values, goal)):
                return values
            break
        values += steps
        values[goal] = 0.0
    raise ValueError("a goal is all but cut off: its costs are too large to work out within 0.1%")


def _equations(neighbours: np.ndarray, chances: np.ndarray) -> sparse.csc_matrix:
    """I - P, for the chances `[cell, slot]` of one move in each cell."""
    cells, slots = np.nonzero(chances)
    count = len(chances)
    onward = sparse.csc_matrix(
        (chances[cells, slots], (cells, neighbours[cells, slots])), (count, count)
    )
    return (1 + DAMPING) * sparse.identity(count, format="csc") - onward
