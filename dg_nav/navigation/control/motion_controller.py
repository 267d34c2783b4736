"""Computes the velocity command: path following, recoveries, limits and collision checks."""

from __future__ import annotations

from dg_nav.navigation.control.back_up_recovery import BackUpRecovery
from dg_nav.navigation.control.collision_monitor import can_rotate, limit_velocity
from dg_nav.navigation.control.grid_step_follower import GridStepFollower
from dg_nav.navigation.control.latency_estimator import LatencyEstimator
from dg_nav.navigation.control.path_follower import GoalSpec, PathFollower
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.control.steering import limit_acceleration, limit_wheel_speeds
from dg_nav.navigation.control.yield_policy import YieldDecision, YieldPolicy, compute_corner_speed
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.types import Hazard

YIELDING = "letting someone pass"
_SPIN_RATE = 0.8  # rad/s


class MotionController:
    """Drives one path follower at a time.

    Attributes:
        velocity: the latest command.
        status_detail: why the robot is not simply following its path.
    """

    def __init__(self, settings: Settings, perception: PerceptionPipeline) -> None:
        self.settings, self._body, self._perception = settings, settings.body, perception
        self.latency_estimator = LatencyEstimator()
        self._recovery = BackUpRecovery(self._body)
        self._yield_policy = YieldPolicy(self._body)
        self.follower: PathFollower | None = None
        self.velocity = STOP
        self.status_detail = ""

    def set_goal(self, now: float, goal: Pose, spec: GoalSpec) -> PathFollower:
        """Return the follower for this goal, which is the current one if the goal is unchanged."""
        if self.follower is None or (self.follower.goal, self.follower.spec) != (goal, spec):
            kind = GridStepFollower if self.settings.motion == "step" else PathFollower
            previous, self.follower = self.follower, kind(self.settings, goal, spec, now)
            self._yield_policy.reset_wait()
            if previous is not None:  # a transition stays valid across a change of goal
                self.follower.moves = previous.moves
        return self.follower

    def interrupt(self) -> None:
        if self.follower is not None:
            self.follower.interrupt()

    def stop(self) -> None:
        self.velocity, self.status_detail = STOP, ""
        self._recovery.reset_state()
        self.interrupt()

    def extract_transition(self, state: RobotState, knowledge: Knowledge) -> Move | None:
        """Extend the trajectory by one cycle, and return the transition that it completes."""
        if self.follower is None:
            return None
        tracker, recovery = self._perception.pose_tracker, self._recovery
        if tracker.jumped:
            self.follower.interrupt()
        if self._perception.is_mismatched or recovery.is_reversing or recovery.is_probing:
            self.follower.moves.begin(None)
        before = state.pose.compose(tracker.odometry.motion.inverse())
        commanded = self.velocity.linear * tracker.odometry.elapsed
        return self.follower.extract_transition(before, state, commanded, knowledge.floor)

    def follow_path(
        self, follower: PathFollower, state: RobotState, knowledge: Knowledge, hazards: list[Hazard]
    ) -> None:
        """Set `velocity` for this cycle."""
        perception, obstacles = self._perception, knowledge.obstacles
        target = follower.compute_velocity(state, knowledge)
        self.status_detail = "waiting for a way through" if follower.is_blocked else ""
        target = self._apply_recovery(target, follower, state, obstacles, hazards)
        target = self._apply_yielding(target, state, obstacles)
        max_speed = self._compute_speed_limit(state)
        target = target._replace(linear=min(max(target.linear, -max_speed), max_speed))
        if (hazards and self.velocity.linear > 0) or not max_speed:
            self.velocity = target = STOP
        # The collision monitor comes last, since it may exceed the acceleration limits.
        velocity, scans = self._apply_limits(target, state), perception.recent_scans
        self.velocity = limit_velocity(
            self._body, velocity, state, scans, knowledge.floor, obstacles
        )
        floor = knowledge.floor
        is_enclosed = follower.is_blocked and floor.clearance_at(*state.pose[:2]) < floor.fit
        self._recovery.record_cycle(
            state, target.linear, self.velocity.linear, is_enclosed, obstacles
        )

    def command_spin(self, state: RobotState) -> bool:
        """Set `velocity` to turn in place. Return False if no scan shows that to be safe."""
        scans = self._perception.recent_scans
        if not (scans and can_rotate(self._body, state.odom, scans[-1])):
            return False
        self.interrupt()
        target = Velocity(0.0, min(_SPIN_RATE, self._body.max_turn_rate))
        self.velocity = self._apply_limits(target, state)._replace(linear=0.0)
        self.status_detail = "turning in place so that the localizer can converge"
        return True

    def _apply_recovery(
        self,
        target: Velocity,
        follower: PathFollower,
        state: RobotState,
        obstacles: ObstacleLayer,
        hazards: list[Hazard],
    ) -> Velocity:
        recovery = self._recovery
        for hazard in hazards:
            recovery.handle_hazard(state.now, hazard, state.pose, obstacles)
        follower.failure = follower.failure or recovery.failure
        if recovery.is_reversing:
            follower.interrupt()
            self.status_detail = "backing away from an obstacle"
        elif recovery.is_probing:
            self.status_detail = "the base does not move as commanded"
        return recovery.override_velocity(target)

    def _apply_yielding(
        self, target: Velocity, state: RobotState, obstacles: ObstacleLayer
    ) -> Velocity:
        """The robot may still turn, so that it can leave for a goal in another direction."""
        tracks = self._perception.obstacle_tracker.tracks
        decision = self._yield_policy.assess_tracks(state, tracks)
        if decision is YieldDecision.PROCEED or not target.linear:
            return target
        if decision is YieldDecision.YIELD:
            self.status_detail = YIELDING
        self._yield_policy.record_wait(state, tracks, obstacles)
        self.velocity = self.velocity._replace(linear=0.0)  # no ramp: the base brakes at its limit
        return target._replace(linear=0.0)

    def _compute_speed_limit(self, state: RobotState) -> float:
        perception = self._perception
        limit = self.settings.allowed_speed * perception.scan_monitor.speed_fraction
        if not perception.recent_scans:
            return limit
        scan, tracker = perception.recent_scans[-1], perception.obstacle_tracker
        return min(limit, compute_corner_speed(self._body, state, scan, tracker.last_motion_time))

    def _apply_limits(self, target: Velocity, state: RobotState) -> Velocity:
        ramped = limit_acceleration(self._body, self.velocity, target, min(state.dt, 2 * PERIOD))
        return limit_wheel_speeds(self._body, ramped)
