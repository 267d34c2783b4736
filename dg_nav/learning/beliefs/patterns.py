"""How each cell's floor deflects the robot, inferred over a catalogue of motion patterns."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from dg_nav.learning.beliefs.evidence import Evidence
from dg_nav.learning.rows import PooledRows
from dg_nav.learning.stencil import Stencil

# The catalogue: chances of a push in any direction, alone or with a drift or veer of some bias.
PLAIN_SLIPS = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
BIASED_SLIPS = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9)
BIASES = (0.08, 0.18, 0.35, 0.65)
ODD_OUTCOME = 0.002  # The chance of a result that a pattern does not allow for.
CATALOGUE_WEIGHT = 3.0  # In cells: how firmly the catalogue's own prior is held.
LISTED_WEIGHT = 150.0  # In tries of each move: how firmly a pattern is held to the catalogue.
USUAL_HASTE = 4.0  # The usual pattern is held to it this many times less firmly.
MEMORY = 5_000.0  # In tries of each move.
USUAL_SHARE = 0.7  # The least chance, before any evidence, that a cell is usual floor.
LIKE_NEIGHBOUR = 0.6  # The chance that a cell has the same floor as one that it touches.
MOST_SWAY = 1e4  # The largest factor by which one neighbour can favour a pattern.
SURVEYED_CELLS = 512  # A sample this large is enough to tell what cells have in common.
RECALL_ROUNDS = 2  # Of expectation-maximisation.


class Results(NamedTuple):
    """Different results in a few cells, in order of move and then of cell."""

    cells: np.ndarray
    moves: np.ndarray
    fits: PooledRows  # [result, heading * push]: its chance under each
    times: np.ndarray  # how often each was seen

    def by_move(self) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """Each move, with its results' places among the distinct cells, fits and times."""
        places, fits = np.unique(self.cells, return_inverse=True)[1], self.fits[:]
        for move in np.unique(self.moves).tolist():
            own = slice(*self.moves.searchsorted([move, move + 1]))
            yield move, places[own], fits[own], self.times[own, None]


@cache
def catalogue(steps: tuple[tuple[int, int], ...]) -> tuple[np.ndarray, np.ndarray]:
    """Patterns `[pattern, move, heading, push]`, and the prior chance of each."""
    rest, offsets = len(steps) - 1, np.array(steps)
    one_hot = np.eye(len(steps))
    still = np.tile(one_hot[rest], (rest, 1))
    angles = np.arctan2(offsets[:rest, 1], offsets[:rest, 0])
    asked, left, right = (
        one_hot[np.cos(angles[:, None] + turn - angles).argmax(axis=1)]
        for turn in (0, np.pi / 2, -np.pi / 2)
    )

    def pattern(heading: np.ndarray, push: np.ndarray) -> np.ndarray:
        return heading[:, :, None] * np.broadcast_to(push, heading.shape)[:, None, :]

    def mix(plain: np.ndarray, other: np.ndarray, share: float) -> np.ndarray:
        return (1 - share) * plain + share * other

    anywhere = one_hot[:4].mean(axis=0)
    sideways = (left, right, (left + right) / 2)
    plain = [pattern(asked, mix(still, anywhere, slip)) for slip in PLAIN_SLIPS]
    biased = []
    for slip in BIASED_SLIPS:
        slipping = mix(still, anywhere, slip)
        for bias in BIASES:
            drifts = (*one_hot[:4], *sideways)
            biased += [pattern(asked, mix(slipping, drift, bias)) for drift in drifts]
            biased += [pattern(mix(asked, veer, bias), slipping) for veer in (*sideways, still)]
    prior = np.repeat([0.7 / len(plain), 0.3 / len(biased)], [len(plain), len(biased)])
    return np.array(plain + biased, np.float32), prior.astype(np.float32)


class Patterns:
    """Each cell's belief about its pattern, pooled over its moves, its neighbours and the floor.

    The catalogue is only a start: each pattern is fitted to the cells that have it, and how common
    it is, is learned too. Pattern 0 is the *usual* floor. It starts from whichever listed patterns
    fit the floor as a whole, which a few dozen moves settle.
    """

    def __init__(self, stencil: Stencil, sharing: bool) -> None:
        self._adjacent, self._sharing = stencil.adjacent, sharing
        listed, self._prior = catalogue(tuple(map(tuple, stencil.steps.tolist())))
        self._shape = listed.shape[1:]
        listed = listed.reshape(len(listed), stencil.rest, -1)
        self._patterns = np.concatenate([listed[:1], listed])  # [pattern, move, heading * push]
        self._nominal = listed[0]
        self._listed, self._counts = listed, np.zeros_like(self._patterns)
        self._deflected = False  # Whether any move has not gone as asked.
        self._evidence = Evidence(stencil.count, len(self._patterns))
        self._weights = np.append(np.float32(0), self._prior)
        self.survey()

    def beliefs(self, cells: np.ndarray | int) -> np.ndarray:
        """The chance of each pattern, `[cell, pattern]`."""
        belief = self._weights * self._evidence[cells]
        if self._sharing:
            nearby = self._evidence[self._adjacent[cells]]
            nearby *= (LIKE_NEIGHBOUR / (nearby @ self._weights))[..., None]
            nearby += 1 - LIKE_NEIGHBOUR
            belief *= np.minimum(nearby, MOST_SWAY, out=nearby).prod(axis=-2)
        return belief / belief.sum(axis=-1, keepdims=True)

    def of_move(self, belief: np.ndarray, move: int) -> np.ndarray:
        """The mean pattern `[heading * push]` of one move under one cell's belief."""
        return belief @ self._patterns[:, move]

    def of_cells(self, cells: np.ndarray) -> np.ndarray:
        """Mean patterns `[cell, move, heading, push]`. Moves go as asked until one has not."""
        if self._deflected:
            means = self.beliefs(cells) @ self._patterns.reshape(len(self._patterns), -1)
        else:
            means = np.tile(self._nominal, (len(cells), 1, 1))
        return means.reshape(len(cells), *self._shape)

    def untried(self) -> np.ndarray:
        """The mean pattern `[move, heading * push]` of floor far from any move made."""
        return np.tensordot(self._weights, self._patterns, 1) if self._deflected else self._nominal

    def learn(self, cell: int, move: int, fits: np.ndarray, belief: np.ndarray) -> None:
        """Take in one result, which each `[heading * push]` gives with chance `fits`."""
        likelihoods = self._likelihoods(move, fits)
        self._evidence[np.array([cell])] = self._evidence[cell] * likelihoods[None]
        self._deflected = self._deflected or fits @ self._nominal[move] < 0.5
        likely = np.flatnonzero(belief * likelihoods > 0.01 * (belief @ likelihoods))
        shares = belief[likely, None] / (belief @ likelihoods)
        self._counts[likely, move] += shares * self._patterns[likely, move] * fits

    def learn_many(self, batches: list[Results]) -> None:
        """Take in batches of results, by rounds of expectation-maximisation. No cell is in two."""
        earlier, counts = copy.deepcopy(self._evidence), self._counts
        for round_ in range(RECALL_ROUNDS):
            self._counts = counts.copy()
            for results in batches:
                self._count(results, all_usual=round_ == 0)
            self.survey()
            for results in batches:
                self._weigh(results, earlier)
            self.survey()

    def survey(self) -> None:
        """Refit what all cells share: the patterns, and how common each is."""
        if not self._sharing:
            return
        visited = self._evidence.cells
        cells = visited[:: 1 + len(visited) // SURVEYED_CELLS]
        beliefs = self.beliefs(cells)
        logs = beliefs[:, 0] @ np.log(self._evidence[cells][:, 1:])
        closest = self._prior * np.exp(logs - logs.max())
        self._counts /= np.maximum(np.einsum("pme->pm", self._counts) / MEMORY, 1)[..., None]
        fitted = self._counts / LISTED_WEIGHT
        fitted[0] *= USUAL_HASTE
        fitted[0] += np.tensordot(closest / closest.sum(), self._listed, 1)
        fitted[1:] += self._listed
        self._patterns = fitted / np.einsum("pme->pm", fitted)[..., None]

        weights = beliefs.sum(axis=0)
        weights[0] += (CATALOGUE_WEIGHT + len(cells)) * USUAL_SHARE / (1 - USUAL_SHARE)
        weights[1:] += CATALOGUE_WEIGHT * self._prior
        self._weights = weights / weights.sum()

    def _count(self, results: Results, all_usual: bool) -> None:
        """Credit each result to the patterns that its cell is believed to have."""
        cells = np.unique(results.cells)
        usual = np.eye(1, len(self._patterns), dtype=np.float32).repeat(len(cells), axis=0)
        beliefs = usual if all_usual else self.beliefs(cells)
        for move, places, fits, times in results.by_move():
            self._deflected |= bool((fits @ self._nominal[move]).min() < 0.5)
            shares = beliefs[places] * times / self._likelihoods(move, fits)
            self._counts[:, move] += self._patterns[:, move] * (shares.T @ fits)

    def _weigh(self, results: Results, earlier: Evidence) -> None:
        """Set the cells' evidence to the `earlier`, and what their results add."""
        cells = np.unique(results.cells)
        logs = np.log(earlier[cells])
        for move, places, fits, times in results.by_move():
            places, starts = np.unique(places, return_index=True)
            logs[places] += np.add.reduceat(times * np.log(self._likelihoods(move, fits)), starts)
        self._evidence[cells] = np.exp(logs - logs.max(axis=1, keepdims=True))

    def _likelihoods(self, move: int, fits: np.ndarray) -> np.ndarray:
        return fits @ self._patterns[:, move].T + ODD_OUTCOME
