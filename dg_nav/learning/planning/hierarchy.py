"""Section 6: to a landmark nearby, from landmark to landmark, then on to the goal."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dg_nav.learning.planning.effort import search_effort
from dg_nav.learning.planning.landmarks import NOBODY, Landmarks
from dg_nav.learning.planning.outlook import Outlook
from dg_nav.learning.planning.patch import local_costs

TOLERANCE = 0.05  # A cell's moves may change by this share before its patches are done again.
APPROACH = 2.0  # In cells: how far out it starts to matter that a goal must be hit exactly.
LINKS_AT_ONCE = 8_000  # Pairs of landmarks, which bounds the work of one step.
WIDER = 1.3  # The factor on the spacing of landmarks that are too many.
DIRECT_CELLS = 1_000  # The most on which all shortest paths are kept too.


class Hierarchy:
    """Costs between any two cells, from tables that grow only in proportion to the floor.

    The tables follow an outlook in rounds of small steps. A round does again only the patches in
    which something has changed, then the costs between landmarks.

    Attributes:
        between: `[landmark, landmark]` costs.
        direct: `[goal, cell]` shortest paths, on a floor small enough to keep them all.
        version, layout: those of the outlook when the last finished round began.
    """

    def __init__(self, outlook: Outlook) -> None:
        self._outlook = outlook
        self.landmarks = Landmarks(outlook)
        self._placed_afresh = True  # All in this round.
        self.between = np.full((1, 1), np.inf, np.float32)
        count = outlook.stencil.count
        self.direct = np.zeros((count, count), np.float32) if count <= DIRECT_CELLS else None
        self.version = self.layout = -1
        # Unbound, or a hierarchy with work left would outlive its learner until a full collection.
        self._steps: deque[Callable[[Hierarchy], int]] = deque()

    def work(self) -> int:
        """Take one step, and return its effort: 0 if there is nothing to do."""
        if self._steps:
            return self._steps.popleft()(self)
        return 0 if self.version == self._outlook.version else self._begin_round()

    def cost(self, cell: int, goal: int) -> float:
        """The cheapest trip by way of landmarks; inf if they offer none."""
        marks = self.landmarks
        legs = self.between.take(marks.around[cell], 0).take(marks.around[goal], 1)
        legs += marks.outward[goal]
        legs += marks.inward[cell, :, None]
        return legs.item(legs.argmin()) if legs.size else np.inf

    def costs_from(self, cells: np.ndarray, goal: int) -> np.ndarray:
        """The same, from several cells."""
        marks = self.landmarks
        onward = self.between.take(marks.around[goal], 1) + marks.outward[goal]
        onward = onward.min(axis=1, initial=np.inf).take(marks.around.take(cells, 0))
        return (marks.inward.take(cells, 0) + onward).min(axis=1, initial=np.inf)

    def _begin_round(self) -> int:
        """Queue the steps that the outlook's changes call for."""
        outlook, marks = self._outlook, self.landmarks
        changed = np.flatnonzero(outlook.unrest > TOLERANCE)
        outlook.unrest[changed] = 0.0
        touched = np.zeros(len(marks.around), bool)
        touched[changed] = True
        if rerouted := self.layout != outlook.layout:
            self._steps.append(Hierarchy._survey)
            touched[outlook.neighbours[changed, : outlook.stencil.rest]] = True
        stale = np.flatnonzero(np.bincount(marks.around[touched].ravel())).tolist()
        self._steps.extend(
            partial(Hierarchy._draw, landmark=each) for each in stale if each != NOBODY
        )
        if rerouted:
            self._steps.append(Hierarchy._cover)
        if self._steps:
            self._steps.append(Hierarchy._link)
        self._steps.append(
            partial(Hierarchy._end_round, version=outlook.version, layout=outlook.layout)
        )
        return search_effort(int(touched.sum()))

    def _end_round(self, version: int, layout: int) -> int:
        self.version, self.layout = version, layout
        self._placed_afresh = False
        return 1

    def _survey(self) -> int:
        self.landmarks.survey()
        return search_effort(len(self.landmarks.around))

    def _cover(self) -> int:
        """Add a landmark where one is missing, and come back for the next.

        Those that walls long gone called for pile up, so a crowd is first placed afresh. Only if
        it is still one does the spacing grow, which it would otherwise do without end.
        """
        if self.landmarks.crowded:
            spacing = self.landmarks.spacing * (WIDER if self._placed_afresh else 1)
            self.landmarks, self._placed_afresh = Landmarks(self._outlook, spacing), True
            self.landmarks.survey()
        landmark = self.landmarks.add()
        if landmark is None:
            return 1
        self._steps.appendleft(Hierarchy._cover)
        return self._draw(landmark)

    def _draw(self, landmark: int) -> int:
        """Fill in one landmark's local table.

        Chance adds an *excess* to the shortest path, taken to be the same in both directions. Part
        of it is the price of hitting a cell exactly. A trip only passes its landmarks, so it pays
        that part on the way out alone, which it takes just once.
        """
        marks = self.landmarks
        cells, slots, distances = marks.outline(landmark)
        ways, centre = self._outlook.ways_among(cells), distances.argmin()
        inward, outward = (csgraph.dijkstra(each, indices=centre) for each in (ways, ways.T))
        linked = np.isfinite(inward)
        sketch = inward[linked]
        values, effort = local_costs(self._outlook, cells[linked], sketch)
        excess = values - sketch
        approaches = excess[np.abs(distances[linked] - APPROACH) < 1]
        hitting = max(approaches.mean(), 0.0) if len(approaches) else 0.0
        inward[linked] = np.maximum(values - hitting, np.minimum(values, sketch))
        outward[linked] += np.maximum(excess, hitting)
        marks.inward[cells, slots], marks.outward[cells, slots] = inward, outward
        return effort + 4 * search_effort(len(cells))

    def _link(self) -> int:
        """Join each landmark to those whose patches it lies in, and queue the searches."""
        marks, count = self.landmarks, len(self.landmarks.cells)
        costs, ends = marks.inward[marks.cells], marks.around[marks.cells]
        joined = np.isfinite(costs) & (costs > 0)
        joined[NOBODY] = False
        legs = sparse.csr_matrix(
            (costs[joined].astype(float), (joined.nonzero()[0], ends[joined])), (count, count)
        )
        if len(self.between) != count:
            self.between = np.full((count, count), np.inf, np.float32)
        self._queue_searches(legs, self.between)
        if self.direct is not None:
            self._queue_searches(self._outlook.ways_among(np.arange(len(self.direct))), self.direct)
        return search_effort(legs.nnz)

    def _queue_searches(self, graph: sparse.csr_matrix, table: np.ndarray) -> None:
        def search(_: Hierarchy, rows: np.ndarray) -> int:
            table[rows] = csgraph.dijkstra(graph, indices=rows)
            return search_effort(len(rows) * (len(table) + graph.nnz // 20))

        for rows in np.array_split(np.arange(len(table)), 1 + table.size // LINKS_AT_ONCE):
            self._steps.appendleft(partial(search, rows=rows))
