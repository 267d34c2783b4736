"""The solver's survey of a model: who can reach which goals, and roughly by what way."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dg_nav.learning.grid import Grid
from dg_nav.learning.model import FAR, LEAST_PROGRESS, OUT_OF_REACH, Model

GOALS_AT_ONCE = 128  # Enough to share the cost of a NumPy call, few enough to lie close together.
RECENTRINGS = 3


class Basin(NamedTuple):
    """Some goals that lie close together, and the cells that are sure to reach them.

    Cells are numbered anew: the goals first, then outwards from them.
    """

    cells: np.ndarray  # their numbers in the whole model
    goals: int  # how many
    model: Model  # no move that can be made leaves the basin
    sketch: np.ndarray  # [cell], a rough cost to any one of the goals
    parents: np.ndarray  # [cell], the next cell on the way there; -1 for a goal


class Routes:
    """The model as a graph, with a link for each outcome of each move."""

    def __init__(self, grid: Grid, model: Model) -> None:
        self._model, self._count = model, len(model.costs)
        self._places = np.column_stack(np.divmod(grid.cells, grid.width)).astype(float)
        self._usable = model.costs < OUT_OF_REACH
        self._cells, self._moves, slots = np.nonzero(model.chances * self._usable[:, :, None])
        self._ends = model.neighbours[self._cells, slots]
        self._lengths = _lengths(self._places, model)[self._cells, self._moves, slots]
        # Of the links between two cells, the shortest comes first.
        order = np.lexsort((self._lengths, self._ends * self._count + self._cells))
        self._cells, self._moves = self._cells[order], self._moves[order]
        self._ends, self._lengths = self._ends[order], self._lengths[order]

    def basins(self) -> Iterator[Basin]:
        """Every cell is a goal in exactly one."""
        regions = self._regions()
        for region in np.unique(regions):
            members = np.flatnonzero(regions == region)
            safe, graph = self._safe_moves(members[0])
            costs = np.where(safe, self._model.costs, FAR)
            for goals in _clusters(graph, self._places, members):
                yield self._basin(graph, costs, goals)

    def _backwards(self, moves: np.ndarray) -> sparse.csr_matrix:
        """`[end, start]`: the lengths of the links that the moves `[cell, move]` make."""
        links = np.flatnonzero(moves[self._cells, self._moves])
        links = links[np.diff(self._ends[links] * self._count + self._cells[links], prepend=-1) > 0]
        rows = self._ends[links].searchsorted(np.arange(self._count + 1))
        return sparse.csr_matrix(
            (self._lengths[links], self._cells[links], rows), (self._count, self._count)
        )

    def _without(self, moves: np.ndarray, links: np.ndarray) -> np.ndarray:
        """The moves `[cell, move]` that make none of the marked links."""
        moves = moves.copy()
        moves[self._cells[links], self._moves[links]] = False
        return moves

    def _regions(self) -> np.ndarray:
        """`[cell]`, a label shared by cells that are sure to reach each other."""
        moves = self._usable
        while True:
            regions = csgraph.connected_components(self._backwards(moves), connection="strong")[1]
            staying = self._without(moves, regions[self._cells] != regions[self._ends])
            if np.array_equal(staying, moves):
                return regions
            moves = staying

    def _safe_moves(self, goal: int) -> tuple[np.ndarray, sparse.csr_matrix]:
        """The moves that keep the goal, and so its region, within sure reach; and their links."""
        moves = self._usable
        while True:
            graph = self._backwards(moves)
            lost = np.ones(self._count, bool)
            lost[csgraph.breadth_first_order(graph, goal, return_predecessors=False)] = False
            safe = self._without(moves, lost[self._ends] & ~lost[self._cells])
            if np.array_equal(safe, moves):
                return safe, graph
            moves = safe

    def _basin(self, graph: sparse.csr_matrix, costs: np.ndarray, goals: np.ndarray) -> Basin:
        sketch, parents, _ = csgraph.dijkstra(
            graph, indices=goals, min_only=True, return_predecessors=True
        )
        others = np.flatnonzero(parents >= 0)
        cells = np.concatenate([goals, others[np.argsort(sketch[others])]])
        rank = np.zeros(self._count, np.intp)
        rank[cells] = np.arange(len(cells))
        parents = np.concatenate([np.full(len(goals), -1), rank[parents[cells[len(goals) :]]]])
        neighbours, chances, costs = (
            rows.take(cells, axis=0)
            for rows in (self._model.neighbours, self._model.chances, costs)
        )
        model = Model(rank.take(neighbours), chances, costs)
        radius = csgraph.dijkstra(graph, indices=goals[0])[goals].max()
        return Basin(cells, len(goals), model, sketch[cells] + 1.5 * radius, parents)


def _lengths(places: np.ndarray, model: Model) -> np.ndarray:
    """`[cell, move, slot]`: the cost of getting to that neighbour at the move's mean velocity."""
    steps = places[model.neighbours] - places[:, None]
    headings = steps / np.maximum((steps**2).sum(axis=2, keepdims=True), 1)
    progress = model.chances @ steps @ headings.transpose(0, 2, 1)
    return model.costs[:, :, None] / np.maximum(progress, LEAST_PROGRESS)


def _clusters(graph: sparse.csr_matrix, places: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
    """Groups of the cells that no wall divides, each from its middle outwards."""
    groups = _tiles(places, cells, math.ceil(len(cells) / GOALS_AT_ONCE))
    for _ in range(RECENTRINGS):
        middles = [group[_most_central(places[group])] for group in groups]
        hops, _, nearest = csgraph.dijkstra(
            graph, indices=middles, min_only=True, return_predecessors=True, unweighted=True
        )
        cells = cells[np.argsort(hops[cells])]
        groups = [cells[nearest[cells] == middle] for middle in middles]
    return groups


def _most_central(places: np.ndarray) -> int:
    return int(np.linalg.norm(places - places.mean(axis=0), axis=1).argmin())


def _tiles(places: np.ndarray, cells: np.ndarray, count: int) -> list[np.ndarray]:
    """Equal groups of the cells, by cutting across the longer side again and again."""
    if count == 1:
        return [cells]
    cells = cells[np.argsort(places[cells, np.ptp(places[cells], axis=0).argmax()])]
    few = count // 2
    cut = len(cells) * few // count
    return _tiles(places, cells[:cut], few) + _tiles(places, cells[cut:], count - few)
