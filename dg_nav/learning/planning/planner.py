"""What the default learner asks of its costs to go, however they are kept."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from dg_nav.learning.model import OUT_OF_REACH
from dg_nav.learning.planning.caution import Way, greedy_way
from dg_nav.learning.planning.column import Column
from dg_nav.learning.planning.forecast import Forecast
from dg_nav.learning.planning.outlook import Outlook

COLUMNS_IN_USE = 6
FEW_SWEEPS = 2  # Where a question can afford no more, one sweep is a long job.
# What one question may spend on its goal's column: so many sweeps, or so many multiplications.
SWEEPS, SWEEP_WORK = 24, 4_000_000


class Planner(ABC):
    """Keeps an exact column for each goal in use. Cells are ranks, and costs are `[cell, 1]`."""

    def __init__(self, forecast: Forecast, refinement: bool) -> None:
        self.forecast = forecast
        self._columns: dict[tuple[Outlook, int], Column] = {}  # The latest used comes last.
        stencil = forecast.floor.stencil
        affordable = SWEEP_WORK // max(stencil.around.size * stencil.rest, 1)
        self._sweeps = min(max(affordable, 1), SWEEPS) if refinement else 0

    @abstractmethod
    def relax(self, backups: int, all_goals: bool) -> int:
        """Work within the budget, on all goals or those in use. Returns how much of it was used."""

    def hopeful(self, goal: int) -> np.ndarray:
        """The costs that moves are chosen by."""
        return self._column(self.forecast.hopeful, goal).values

    def expected(self, goal: int) -> np.ndarray:
        """The costs that are reported."""
        return self._column(self.forecast.expected, goal).values

    def move_values(self, cell: int, goal: int) -> np.ndarray:
        """The hopeful DG of each move from one cell."""
        values = self.hopeful(goal)
        return self.forecast.hopeful.move_values(values, slice(cell, cell + 1))[0, :, 0]

    def trip(self, cell: int, goal: int) -> float:
        """The expected cost of one trip: inf if it is known to be ruled out, or FAR if shut off."""
        return self.expected(goal).item(cell)

    def likeliest_way(self, cell: int, goal: int) -> Way | None:
        """How a trip will probably go; None if it is out of reach."""
        values = self.expected(goal)
        if values[cell] < OUT_OF_REACH:
            return greedy_way(self.forecast.expected, values, cell)
        return None

    def prepare(self, goal: int) -> None:
        """Bring the goal's hopeful column up to date, with no sweep where one is a long job."""
        sweeps = self._sweeps if self._sweeps > FEW_SWEEPS else 0
        self.as_it_stands(self.forecast.hopeful, goal).refine(sweeps)

    def shed(self) -> None:  # noqa: B027
        """Free the memory of whatever `relax` can work out again, if that is much."""

    def as_it_stands(self, outlook: Outlook, goal: int) -> Column:
        """The goal's column, which is from now on in use. It may lag behind the outlook."""
        column = self._columns.pop((outlook, goal), None)
        self._columns[outlook, goal] = column = column or Column(outlook, goal, self._start(goal))
        if len(self._columns) > COLUMNS_IN_USE:
            del self._columns[next(iter(self._columns))]
        return column

    def _start(self, goal: int) -> np.ndarray | None:
        """Costs from which to begin the goal's column, if there are any."""
        return None

    def _column(self, outlook: Outlook, goal: int) -> Column:
        """The goal's column, brought up to date."""
        column = self.as_it_stands(outlook, goal)
        column.refine(self._sweeps)
        return column
