"""The learning core: the grid, the learners and the exact solver. It needs only NumPy and SciPy.

Start at `learner`, the interface, and `kaelbling`, the paper's learners. The robot runs `default`,
which infers `beliefs` about the floor and does its `planning` on them. `exact` solves a known
`model`. In comments, `[cell, move]` gives the axes of an array.
"""

from dg_nav.learning.catalog import ABLATIONS, LEARNERS, make_learner
from dg_nav.learning.default import MAX_FREE_CELLS
from dg_nav.learning.exact.solver import solve
from dg_nav.learning.grid import Grid
from dg_nav.learning.learner import Learner

__all__ = ["ABLATIONS", "LEARNERS", "MAX_FREE_CELLS", "Grid", "Learner", "make_learner", "solve"]
