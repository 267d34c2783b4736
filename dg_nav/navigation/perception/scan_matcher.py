"""Aligns a scan with the map's walls. Points are complex numbers in the base frame."""

from __future__ import annotations

import cmath
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.navigation.mapping.wall_index import WallIndex

MAX_RANGE = 8.0  # metres
_RESIDUAL_SCALE = 0.04  # metres of range noise and map error
_POINT_DEVIATION = 0.08  # metres; above the noise, since neighbouring errors are correlated
_INLIER_DISTANCE, _INLIER_SLOPE = 0.07, 0.01  # metres, plus metres per metre of range
_NEAR_DISTANCE = 0.45  # metres by which furniture may have been moved
_MAX_ITERATIONS = 8
_CONVERGED_STEP = 0.02  # metres that the furthest point moves in one iteration
_MIN_WEAK_COMPONENT = 0.5

_SEARCH_RESOLUTION = 0.1  # metres
_SEARCH_STEP_COUNT = 10  # each way along x and y
_SEARCH_ANGLES = np.linspace(-0.48, 0.48, 25)  # radians
_SEARCH_RANGE = 5.0  # metres
_SEARCH_PENALTY = 0.05  # score per metre or radian from the prior, which breaks ties


class Match(NamedTuple):
    pose: Pose
    covariance: np.ndarray  # [3, 3] of x, y and yaw
    is_inlier: np.ndarray  # [point], whether it lies on a wall
    near_fraction: float  # fraction of the points within `_NEAR_DISTANCE` of a wall

    @property
    def score(self) -> float:
        return float(self.is_inlier.mean())


def match_scan(walls: WallIndex, points: np.ndarray, prior: Pose, covariance: np.ndarray) -> Match:
    """Return the most probable pose near `prior`, by point-to-line ICP with a robust kernel.

    The kernel's width starts at the prior's uncertainty, so a confident prior ignores furniture
    that has moved. In a direction that the walls do not constrain, the prior is kept.
    """
    prior_information, correction = np.linalg.inv(covariance), np.zeros(3)
    ranges = np.abs(points)
    for iteration in range(_MAX_ITERATIONS):
        position = complex(prior.x + correction[0], prior.y + correction[1])
        offsets = points * cmath.rect(1.0, prior.yaw + correction[2])
        nearest = walls.find_nearest(position + offsets, position)
        normals = walls.normals[nearest]
        errors = (position + offsets - walls.points[nearest]) * normals.conj()
        jacobian = np.stack([normals.real, normals.imag, (offsets.conj() * normals).imag], axis=1)

        spread = ((jacobian @ covariance) * jacobian).sum(axis=1) * 4 / 2**iteration
        distances = np.hypot(errors.real, np.maximum(abs(errors.imag) - _INLIER_DISTANCE, 0))
        weights = (1 + distances**2 / (_RESIDUAL_SCALE**2 + spread)) ** -2 / _POINT_DEVIATION**2
        _remove_weak_components(jacobian, normals, weights)
        information = prior_information + (jacobian.T * weights) @ jacobian
        gradient = jacobian.T @ (weights * errors.real) + prior_information @ correction
        step = -np.linalg.solve(information, gradient)
        correction += step
        is_converged = np.hypot(*step[:2]) + abs(step[2]) * ranges.max() < _CONVERGED_STEP
        if is_converged and np.median(spread) < _RESIDUAL_SCALE**2:
            break
    x, y, yaw = (prior + correction).tolist()
    return Match(
        Pose(x, y, wrap(yaw)),
        np.linalg.inv(information),
        distances < _INLIER_DISTANCE + _INLIER_SLOPE * ranges,
        float((distances < _NEAR_DISTANCE).mean()),
    )


def _remove_weak_components(jacobian: np.ndarray, normals: np.ndarray, weights: np.ndarray) -> None:
    """Keep the noisy normals of a corridor's walls from constraining the position along it."""
    weak_axis = 1j * cmath.rect(1.0, cmath.phase(weights @ normals**2) / 2)
    components = (normals * weak_axis.conjugate()).real
    components *= abs(components) < _MIN_WEAK_COMPONENT
    jacobian[:, 0] -= components * weak_axis.real
    jacobian[:, 1] -= components * weak_axis.imag


def search_pose(walls: WallIndex, points: np.ndarray, prior: Pose) -> Pose:
    """Return the pose on a coarse lattice within 1 m and 0.5 rad of `prior` that fits best."""
    position, points = complex(prior.x, prior.y), points[abs(points) < _SEARCH_RANGE]
    if not len(points):
        return prior
    half_size = round(_SEARCH_RANGE / _SEARCH_RESOLUTION) + _SEARCH_STEP_COUNT + 1
    size = 2 * half_size + 1

    def compute_indices(offsets: np.ndarray) -> np.ndarray:
        cells = np.round(offsets / _SEARCH_RESOLUTION) + half_size * (1 + 1j)
        return (cells.imag * size + cells.real).astype(np.intp)

    offsets = walls.points - position
    is_near = np.maximum(abs(offsets.real), abs(offsets.imag)) < half_size * _SEARCH_RESOLUTION
    is_wall = np.zeros(size * size, bool)
    is_wall[compute_indices(offsets[is_near])] = True
    distances = ndimage.distance_transform_edt(~is_wall.reshape(size, size))
    likelihood = np.exp(-0.5 * distances.ravel() ** 2).astype(np.float32)

    steps = np.arange(-_SEARCH_STEP_COUNT, _SEARCH_STEP_COUNT + 1)
    shifts = (steps + 1j * steps[:, None]).ravel() * _SEARCH_RESOLUTION
    shift_indices = compute_indices(shifts) - compute_indices(np.zeros(1))
    rotated = compute_indices(np.exp(1j * (prior.yaw + _SEARCH_ANGLES))[:, None] * points)
    scores = np.array([likelihood[row[:, None] + shift_indices].mean(axis=0) for row in rotated])
    scores -= _SEARCH_PENALTY * (abs(shifts) + abs(_SEARCH_ANGLES)[:, None])
    angle_index, shift_index = divmod(int(scores.argmax()), len(shifts))
    best = position + complex(shifts[shift_index])
    return Pose(best.real, best.imag, wrap(prior.yaw + _SEARCH_ANGLES[angle_index]))
