"""Textbook model-based learners, each planning for all goals within the budget of `relax`.

They start where our learner starts: every move is taken to work as named, so costs are Manhattan
distances. As published, they learn each cell and move on its own. Their defaults are the best
found on generated worlds (docs/benchmarks/learning.md).
"""

from __future__ import annotations

import math

import numpy as np

from dg_nav.learning import Grid, Learner
from dg_nav.learning.kaelbling import MAX_TABLE_BYTES, blend

# Where a move and a push can end. The list reversed holds the opposite offsets.
NEARBY = [(dx, dy) for dx in range(-2, 3) for dy in range(-2, 3) if abs(dx) + abs(dy) <= 2]
FORGETTING_PERIOD = 200  # moves


class CountingLearner(Learner):
    """Outcome counts and mean costs for each cell and move, and values `[cell, goal]` from them.

    Args:
        prior: the nominal outcome counts as seen this often.
        bonus: optimism: a move tried n times looks cheaper by the share bonus / sqrt(n + 1).
        half_life: moves after which an outcome counts half.
    """

    def __init__(self, grid: Grid, seed: int, prior: float, bonus: float, half_life: float) -> None:
        super().__init__(grid, seed)
        if not (prior > 0 and 0 <= bonus < 1 and half_life > 0):
            raise ValueError("prior and half_life must be above 0, and bonus from 0 to below 1")
        if grid.size**2 * grid.moves * 4 > MAX_TABLE_BYTES:
            raise ValueError(f"{grid.size:,} cells are too many for this rival's table")
        self._bonus, self._fading = bonus, 0.5 ** (FORGETTING_PERIOD / half_life)
        self._cells = cells = np.arange(grid.size)
        nearby = grid.shifted(cells[:, None], *np.transpose(NEARBY))
        self._on_grid = nearby >= 0
        self._nearby = np.where(self._on_grid, nearby, cells[:, None])
        self._slots = [{end: slot for slot, end in enumerate(row)} for row in nearby.tolist()]
        self._prior = float(prior) * (nearby[:, None] == grid.targets[..., None])
        self._counts = np.zeros_like(self._prior)
        self._mean_costs = np.ones(grid.targets.shape)
        self._moves_seen = 0

        self.chances = np.zeros(self._prior.shape, np.float32)  # [cell, move, nearby]
        self.costs = np.zeros(grid.targets.shape, np.float32)
        self._estimate(slice(None))
        y, x = np.divmod(cells, grid.width)
        self.values = (abs(x - x[:, None]) + abs(y - y[:, None])).astype(np.float32)

    def act(self, cell: int, goal: int) -> int:
        onward = self.chances[cell] @ self.values[self._nearby[cell], goal]
        return self._cheapest(cell, self.costs[cell] + onward)

    def action_costs_to(self, goal: int) -> np.ndarray:
        onward = np.einsum("cmn,cn->cm", self.chances, self.values[self._nearby, goal])
        return np.where(self.passable, self.costs + onward, np.inf)

    def expected_cost(self, cell: int, goal: int) -> float:
        return float(self.values[cell, goal])

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        if next_cell not in self._slots[cell]:
            raise ValueError(f"cell {next_cell} is more than two moves from cell {cell}")
        counts = self._counts[cell, action]
        counts[self._slots[cell][next_cell]] += 1
        self._mean_costs[cell, action] += (cost - self._mean_costs[cell, action]) / counts.sum()
        self._estimate((cell, action))
        self._moves_seen += 1
        if self._fading < 1 and self._moves_seen % FORGETTING_PERIOD == 0:
            self._counts *= self._fading
            self._estimate(slice(None))
        self._back_up(self._cells[cell : cell + 1])

    def _estimate(self, moves: slice | tuple[int, int]) -> None:
        """Bring the model of those moves up to date with the counts."""
        counts = self._counts[moves]
        weights = self._outcome_weights(counts + self._prior[moves])
        self.chances[moves] = weights / weights.sum(axis=-1, keepdims=True)
        optimism = self._bonus / np.sqrt(counts.sum(axis=-1) + 1)
        self.costs[moves] = self._mean_costs[moves] * (1 - optimism)

    def _outcome_weights(self, counts: np.ndarray) -> np.ndarray:
        return counts

    def _back_up(self, cells: np.ndarray) -> None:
        """One expected backup of each cell, for all goals."""
        moves = self.chances[cells] @ self.values[self._nearby[cells]]
        moves += self.costs[cells, :, None]
        self._set_values(cells, moves)

    def _set_values(self, cells: np.ndarray, moves: np.ndarray) -> None:
        self.values[cells] = moves.min(axis=1)
        self.values[cells, cells] = 0.0

    def _in_turn(self, count: int) -> np.ndarray:
        """The next cells of an endless sweep, spread evenly over the grid."""
        stride = math.ceil(self.grid.size / count)
        return self._cells[self._moves_seen % stride :: stride][:count]


class DynaQ(CountingLearner):
    """Sutton's Dyna-Q: temporal-difference steps of size `alpha` on outcomes drawn from counts."""

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        alpha: float = 0.2,
        prior: float = 0.02,
        bonus: float = 0.0,
        half_life: float = math.inf,
    ) -> None:
        super().__init__(grid, seed, prior, bonus, half_life)
        if not 0 < alpha <= 1:
            raise ValueError(f"alpha must be above 0 and at most 1, not {alpha!r}")
        self._alpha = alpha
        self.table = 1 + self.values[grid.targets]  # [cell, move, goal]

    def act(self, cell: int, goal: int) -> int:
        return self._cheapest(cell, self.table[cell, :, goal])

    def action_costs_to(self, goal: int) -> np.ndarray:
        return np.where(self.passable, self.table[:, :, goal], np.inf)

    def _relax(self, backups: int) -> int:
        cells = self._in_turn(backups)
        self._back_up(cells)
        return len(cells)

    def _back_up(self, cells: np.ndarray) -> None:
        thresholds = self.chances[cells].cumsum(axis=-1)
        draws = self.rng.random((len(cells), self.grid.moves, 1)) * thresholds[..., -1:]
        ends = self._nearby[cells[:, None], (draws < thresholds).argmax(axis=-1)]
        samples = self.values[ends] + self.costs[cells, :, None]
        self.table[cells] = moves = blend(self.table[cells], samples, self._alpha)
        self._set_values(cells, moves)


class PrioritizedSweeping(CountingLearner):
    """Moore and Atkeson's method: expected backups, first where successors changed the most."""

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        threshold: float = 1.0,
        prior: float = 0.5,
        bonus: float = 0.0,
        half_life: float = math.inf,
    ) -> None:
        super().__init__(grid, seed, prior, bonus, half_life)
        self._threshold = threshold
        self._priorities = np.ones(grid.size)
        self._is_floor = np.zeros(grid.size, np.float32)  # the goals worth any work
        self._opposite_slots = np.arange(len(NEARBY))[::-1]

    def act(self, cell: int, goal: int) -> int:
        self._is_floor[cell] = self._is_floor[goal] = 1.0
        return super().act(cell, goal)

    def _relax(self, backups: int) -> int:
        due = np.flatnonzero(self._priorities > self._threshold)
        if len(due) > backups:
            due = due[np.argpartition(-self._priorities[due], backups)[:backups]]
        if len(due):
            self._back_up(due)
        return len(due)

    def _back_up(self, cells: np.ndarray) -> None:
        before = self.values[cells]
        super()._back_up(cells)
        change = (abs(self.values[cells] - before) * self._is_floor).max(axis=1)
        self._priorities[cells] = 0.0
        sources = self._nearby[cells]
        reach = self.chances[sources, :, self._opposite_slots].max(axis=-1) * self._on_grid[cells]
        self._priorities += np.bincount(
            sources.ravel(), (reach * change[:, None]).ravel(), self.grid.size
        )


class PosteriorSampling(CountingLearner):
    """Plans on a model drawn from each move's Dirichlet posterior, and drawn anew now and then.

    Args:
        period: moves between draws of the whole model. A move just made is redrawn at once.
        sharpness: multiplies the counts; 1 is the true posterior, and more explores less.
        spread: the prior count of each neighbour of the nominal outcome, as a share of `prior`.
    """

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        period: int = 500,
        sharpness: float = 64.0,
        spread: float = 0.0,
        prior: float = 0.5,
        bonus: float = 0.0,
        half_life: float = math.inf,
    ) -> None:
        if not (period >= 1 and sharpness > 0 and spread >= 0):
            raise ValueError("period must be 1 or more, sharpness above 0 and spread 0 or more")
        self._period, self._sharpness = period, sharpness
        super().__init__(grid, seed, prior, bonus, half_life)
        beside_target = self._nearby[:, None, :, None] == grid.targets[grid.targets][:, :, None]
        self._prior += spread * prior * beside_target.sum(axis=-1) * self._on_grid[:, None]

    def _relax(self, backups: int) -> int:
        if self._moves_seen % self._period == 0:
            self._estimate(slice(None))
        cells = self._in_turn(backups)
        self._back_up(cells)
        return len(cells)

    def _outcome_weights(self, counts: np.ndarray) -> np.ndarray:
        # The last term keeps a row from being all zeros when its counts are tiny.
        return self.rng.standard_gamma(self._sharpness * counts) + 1e-12 * counts
