"""Where the dock is."""

from __future__ import annotations

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.perception.pose_tracker import PoseTracker

_TRUE_WITHIN = 1.0  # metres of driving over which odometry's drift does not matter


class Home:
    """The dock that was given, or else where the robot started.

    A robot may start before it is localized, or be localized wrongly at first. So its start is
    kept in the odometry frame, and placed on the map anew until it has driven away on a task.
    A base that perception its dock, and started off it, takes the first place where it is docked.
    """

    def __init__(self, given: Pose | None) -> None:
        self.pose = given
        self.is_worth_keeping = self._is_fixed = self._is_given = given is not None
        self._start: Pose | None = None
        self._started_off_dock = False

    def recall(self, pose: Pose) -> None:
        """The robot did not start on its dock, but was restarted in the middle of a task."""
        if not self._is_given:
            self.pose, self._started_off_dock = pose, False
            self.is_worth_keeping = self._is_fixed = True

    def fix(self) -> None:
        """Stop refining, since the robot is about to drive there."""
        self._is_fixed = self.pose is not None

    def watch(
        self, pose_tracker: PoseTracker, *, is_sure: bool, has_task: bool, docked: bool | None
    ) -> None:
        if (odom := pose_tracker.odom) is None:
            return
        if docked and self._started_off_dock:
            self._start, self._is_fixed, self._started_off_dock = None, False, False
        if self._is_fixed:
            return
        if self._start is None:
            self._start = odom
        at_start = odom.distance_to(self._start) < _TRUE_WITHIN
        if docked is False and not has_task and odom.distance_to(self._start) < 0.05:
            self._started_off_dock = True
        if is_sure and pose_tracker.from_odom is not None and (at_start or self.pose is None):
            self.pose = pose_tracker.from_odom.compose(self._start)
        if is_sure and has_task:
            self.is_worth_keeping, self._is_fixed = not self._started_off_dock, not at_start

    def follow(self, change: Pose) -> None:
        """The frame has moved under the robot. The dock has not."""
        self.pose = self.pose and change.compose(self.pose)
        self.fix()
