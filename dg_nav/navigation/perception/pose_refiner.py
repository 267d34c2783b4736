"""Refines the localizer's pose by scan matching, and tells a wrong pose from a changed room.

AMCL is 5 to 20 cm off, which is more than the clearance in a door. A Kalman filter therefore fuses
odometry, the localizer and scan matches. A room that has changed still agrees with the previous
scan, so it does not put a verified pose in doubt. A robot that was carried agrees with neither.
"""

from __future__ import annotations

import math
from collections import deque
from enum import Enum, auto

import numpy as np

from dg_nav.navigation.geometry import Pose, to_complex, wrap
from dg_nav.navigation.mapping.wall_index import WallIndex
from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.perception.scan_map_consistency import measure_penetration
from dg_nav.navigation.perception.scan_matcher import MAX_RANGE, Match, match_scan, search_pose

_MATCH_PERIOD, _STATIONARY_MATCH_PERIOD = 0.5, 2.0  # seconds
_MIN_MOTION = 0.02  # metres or radians
_MAX_BEARING_ERROR = 0.025  # radians; a scan in a faster turn is not matched
_BEAM_COUNT, _MIN_POINT_COUNT = 120, 12
_MIN_SEARCH_POINT_COUNT = 30
_SEARCH_PERIOD = 2.0  # seconds

# Covariances of x, y and yaw, in metres and radians.
_DRIFT_PER_METRE = np.diag([0.03, 0.03, 0.03]) ** 2
_DRIFT_PER_RADIAN = np.diag([0.005, 0.005, 0.04]) ** 2
_DRIFT_PER_MATCH = np.diag([0.003, 0.003, 0.003]) ** 2
_LOCALIZER_COVARIANCE = np.diag([0.08, 0.08, 0.05]) ** 2
_LOCALIZER_CORRELATION_LENGTH = 1.0  # metres of travel per independent estimate
_MAX_LOCALIZER_DISTANCE, _MAX_LOCALIZER_ANGLE = 0.3, 0.2  # errors of a working localizer

# Scores are fractions of the scan's points that lie on mapped walls.
_VERIFIED_SCORE, _RELOCALIZED_SCORE, _CONCLUSIVE_SCORE, _EXACT_SCORE = 0.6, 0.75, 0.8, 0.92
_SCORE_MARGIN = 0.15  # by which a pose must beat the localizer's
_MAX_UNVERIFIED_DISTANCE = 4.0  # metres with no mapped structure in view
_MIN_STRUCTURE_FRACTION = 0.5  # of the points, near mapped walls
_MIN_NEAR_FRACTION = 0.88
_MAX_PENETRATION = 0.04  # fraction of the beams
_MAX_PENETRATION_SLOPE = 0.2  # added per unit of score
_DISPLACED_CHANGE_FRACTION, _CHANGE_DISTANCE = 0.6, 0.15  # of the points, and metres
_MIN_CHANGE_RANGE, _BLIND_RANGE = 0.8, 0.25  # metres
_MAX_DOOR_WIDTH, _MAX_WALL_GAP = 1.5, 0.5  # metres; the gap is between sampled hits
_MAX_DISPLACED_PENETRATION = 0.06
_DISPLACED_HOLD_TIME = 3.0  # seconds


class Confidence(Enum):
    VERIFIED = auto()  # the scan matched the map recently, and odometry has been continuous since
    UNVERIFIED = auto()  # the pose is the localizer's alone
    DISPLACED = auto()  # the scan changed in a way that odometry does not explain


class PoseRefiner:
    """Estimates the transform from odom to the map.

    Attributes:
        is_mismatched: whether the scan contradicts the pose.
    """

    def __init__(self) -> None:
        self.is_mismatched = False
        self._confidence = Confidence.UNVERIFIED
        self._transform: Pose | None = None
        self._covariance = _LOCALIZER_COVARIANCE
        self._localization = self._matched_odom = Pose()
        self._walls: WallIndex | None = None
        self._matched_scan: ProjectedScan | None = None
        self._wall_hits: deque[np.ndarray] = deque(maxlen=2)  # per match, in the odom frame
        self._distance = self._rotation = 0.0  # of odometry since the last match
        self._unverified_distance = 0.0
        self._match_time = self._search_time = self._displaced_time = -math.inf

    def reset_state(self) -> None:
        """Start again from the localizer's transform."""
        self._transform = self._matched_scan = None
        self._wall_hits.clear()
        self._confidence, self.is_mismatched = Confidence.UNVERIFIED, False

    def add_motion(self, motion: Pose) -> None:
        """Account for one cycle's displacement by odometry."""
        self._distance += math.hypot(motion.x, motion.y)
        self._rotation += abs(motion.yaw)

    def refine_transform(
        self, now: float, odom: Pose, localization: Pose, scan: ProjectedScan, walls: WallIndex
    ) -> Pose:
        """Return the transform from odom to the map, given the localizer's and the newest scan."""
        has_jumped = localization is not self._localization and _are_far_apart(
            localization.compose(odom), self._localization.compose(odom)
        )
        is_moving = _are_far_apart(odom, self._matched_odom, _MIN_MOTION, _MIN_MOTION)
        is_settled = self._confidence is Confidence.VERIFIED and not is_moving
        period = _STATIONARY_MATCH_PERIOD if is_settled else _MATCH_PERIOD
        is_due = now - self._match_time >= period and scan is not self._matched_scan
        is_due &= scan.bearing_error < _MAX_BEARING_ERROR
        is_forced = self._transform is None or has_jumped or walls is not self._walls
        self._localization, self._walls = localization, walls
        if self._transform is None:
            self._transform, self._covariance = localization, _LOCALIZER_COVARIANCE
        if is_forced:
            self._search_time = -math.inf
        if is_forced or is_due:
            pose = self._correct_pose(now, odom, self._transform.compose(odom), scan, walls)
            self._transform = pose.compose(odom.inverse())
            self._match_time, self._matched_scan, self._matched_odom = now, scan, odom
        return self._transform

    def _correct_pose(
        self, now: float, odom: Pose, pose: Pose, scan: ProjectedScan, walls: WallIndex
    ) -> Pose:
        localized = self._localization.compose(odom)
        has_diverged = _are_far_apart(pose, localized)
        pose = self._predict_pose(pose, None if has_diverged else localized)
        hits = scan.sample_hits(_BEAM_COUNT, MAX_RANGE)
        if len(hits) < _MIN_POINT_COUNT:
            self.is_mismatched = False
            self._wall_hits.clear()
            if has_diverged:
                self._confidence, self._covariance = Confidence.UNVERIFIED, _LOCALIZER_COVARIANCE
            return localized if has_diverged else pose

        points = to_complex(odom.inverse().transform(hits))
        match = _match_locally(walls, points, pose, self._covariance)
        if self._is_displaced(match, hits, scan):
            self._confidence, self._displaced_time = Confidence.DISPLACED, now
        is_trusted = self._confidence is Confidence.VERIFIED or match.score >= _CONCLUSIVE_SCORE
        if (has_diverged or not is_trusted) and now - self._search_time >= _SEARCH_PERIOD:
            self._search_time = now
            match = self._choose_match(match, walls, points, localized, has_diverged)
        self._covariance = match.covariance
        self._wall_hits.append(hits[match.is_inlier])
        if len(hits) >= _MIN_SEARCH_POINT_COUNT and match.near_fraction > _MIN_STRUCTURE_FRACTION:
            self._unverified_distance = 0.0
        self._update_confidence(now, match, scan, match.pose.compose(odom.inverse()), walls)
        return match.pose

    def _predict_pose(self, pose: Pose, localized: Pose | None) -> Pose:
        """Add odometry's drift to the covariance, and fuse the localizer's pose."""
        distance, rotation, self._distance, self._rotation = self._distance, self._rotation, 0, 0
        drift = distance * _DRIFT_PER_METRE + rotation * _DRIFT_PER_RADIAN + _DRIFT_PER_MATCH
        covariance = self._covariance = self._covariance + drift
        self._unverified_distance += distance
        is_expired = self._unverified_distance > _MAX_UNVERIFIED_DISTANCE
        if is_expired and self._confidence is Confidence.VERIFIED:
            self._confidence = Confidence.UNVERIFIED
        if localized is None:
            return pose
        weight = min(distance / _LOCALIZER_CORRELATION_LENGTH + 0.01, 1.0)
        gain = covariance @ np.linalg.inv(covariance + _LOCALIZER_COVARIANCE / weight)
        innovation = localized.x - pose.x, localized.y - pose.y, wrap(localized.yaw - pose.yaw)
        self._covariance = covariance - gain @ covariance
        return Pose(*(pose + gain @ innovation).tolist())

    def _is_displaced(self, match: Match, hits: np.ndarray, scan: ProjectedScan) -> bool:
        """Return whether a mapped wall has just vanished, or most hits moved."""
        if (previous := self._matched_scan) is None:
            return False
        if match.score < _EXACT_SCORE and any(
            _measure_vanished_length(each, scan) > _MAX_DOOR_WIDTH for each in self._wall_hits
        ):
            return True
        if match.score >= _VERIFIED_SCORE:
            return False
        errors = previous.measure_range_error(hits)
        ranges = abs(to_complex(hits) - previous.origin)
        # A person next to the lidar fills half of either scan, so near returns are no evidence.
        is_far = np.fmin(ranges, ranges + errors) > _MIN_CHANGE_RANGE
        is_changed = abs(errors) > _CHANGE_DISTANCE
        if previous.min_range >= _BLIND_RANGE:
            is_changed |= previous.was_free(hits, _CHANGE_DISTANCE / 2)
        changed_count = (is_changed & is_far).sum()
        return bool(changed_count > _DISPLACED_CHANGE_FRACTION * max(is_far.sum(), len(hits) / 2))

    def _choose_match(
        self,
        tracked: Match,
        walls: WallIndex,
        points: np.ndarray,
        localized: Pose,
        has_diverged: bool,
    ) -> Match:
        """Return `tracked`, or a match found from the localizer's pose."""
        candidate = _match_locally(walls, points, localized, _LOCALIZER_COVARIANCE)
        if candidate.score < _CONCLUSIVE_SCORE and len(points) >= _MIN_SEARCH_POINT_COUNT:
            seed = search_pose(walls, points, localized)
            found = match_scan(walls, points, seed, _LOCALIZER_COVARIANCE)
            if found.score >= max(candidate.score + _SCORE_MARGIN, _RELOCALIZED_SCORE):
                candidate = found
        if not has_diverged:
            return candidate if candidate.score > tracked.score + _SCORE_MARGIN else tracked
        if self._confidence is Confidence.VERIFIED:
            if tracked.score > candidate.score + _SCORE_MARGIN:
                return tracked
            self._confidence = Confidence.UNVERIFIED
        return candidate

    def _update_confidence(
        self, now: float, match: Match, scan: ProjectedScan, transform: Pose, walls: WallIndex
    ) -> None:
        if self._confidence is Confidence.DISPLACED:
            penetration = measure_penetration(scan, transform, walls, is_unknown_solid=True)
            self.is_mismatched = now < self._displaced_time + _DISPLACED_HOLD_TIME or (
                penetration > _MAX_DISPLACED_PENETRATION and match.score < _EXACT_SCORE
            )
            is_verified = match.score >= _RELOCALIZED_SCORE and not self.is_mismatched
        else:
            is_verified = self._confidence is Confidence.VERIFIED or match.score >= _VERIFIED_SCORE
            self.is_mismatched = (
                not is_verified
                and match.near_fraction < _MIN_NEAR_FRACTION
                and measure_penetration(scan, transform, walls, is_unknown_solid=False)
                > _MAX_PENETRATION + _MAX_PENETRATION_SLOPE * match.score
            )
        if is_verified and self._confidence is not Confidence.VERIFIED:
            self._confidence, self._unverified_distance = Confidence.VERIFIED, 0.0


def _measure_vanished_length(wall_hits: np.ndarray, scan: ProjectedScan) -> float:
    """Return the length of the longest unbroken run of `wall_hits` that `scan` sees through."""
    if len(wall_hits) < 2:
        return 0.0
    is_vanished = scan.was_free(wall_hits, _CHANGE_DISTANCE / 2)
    if scan.min_range < _BLIND_RANGE:  # beams without a return may end below `range_min`
        is_vanished &= ~np.isnan(scan.measure_range_error(wall_hits))
    gaps = abs(np.diff(to_complex(wall_hits)))
    is_linked = is_vanished[:-1] & is_vanished[1:] & (gaps < _MAX_WALL_GAP)
    return float(np.bincount((~is_linked).cumsum(), gaps * is_linked).max())


def _match_locally(
    walls: WallIndex, points: np.ndarray, prior: Pose, covariance: np.ndarray
) -> Match:
    """Return the match near `prior`, or `prior` itself if a poor match has moved far from it."""
    match = match_scan(walls, points, prior, covariance)
    if match.score < _RELOCALIZED_SCORE and _are_far_apart(match.pose, prior):
        return match._replace(pose=prior, covariance=covariance, is_inlier=match.is_inlier & False)
    return match


def _are_far_apart(
    first: Pose,
    second: Pose,
    distance: float = _MAX_LOCALIZER_DISTANCE,
    angle: float = _MAX_LOCALIZER_ANGLE,
) -> bool:
    return first.distance_to(second) > distance or abs(wrap(first.yaw - second.yaw)) > angle
