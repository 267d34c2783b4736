"""Turns the current task into motion: a trip, the base's own docking, a recovery, or a stop."""

from __future__ import annotations

from dg_nav.navigation.charging.docking import Docking, staging_pose
from dg_nav.navigation.charging.home import Home
from dg_nav.navigation.control.motion_controller import MotionController
from dg_nav.navigation.control.path_follower import GoalSpec, PathFollower
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import STOP, Velocity
from dg_nav.navigation.interface import DockAction, Inputs, State
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.tasking.tasks import Tasks

_MOVING_STATES = (State.DRIVING, State.DOCKING)
_STOP_COMMAND_COUNT = 10  # sent after driving, in case some are lost
_SPIN_DELAY = 3.0  # seconds at rest with a wrong pose, in which a carried robot is set down
_RELOCALIZATION_TIMEOUT = 60.0  # seconds


class TaskExecutor:
    def __init__(
        self,
        tasks: Tasks,
        perception: PerceptionPipeline,
        controller: MotionController,
        docking: Docking,
    ) -> None:
        self._tasks, self._perception = tasks, perception
        self._controller, self._docking = controller, docking
        self._pending_stop_count = 0
        self._lost_time = 0.0  # rises while the pose is wrong, and falls while the robot drives

    def execute_task(
        self,
        now: float,
        robot: RobotState | None,
        sensor_fault: str | None,
        pose_fault: str | None,
        knowledge: Knowledge,
        home: Home,
        inputs: Inputs,
    ) -> tuple[State, str]:
        """Run one cycle of the task, and return the resulting state and its reason.

        A `sensor_fault` forbids all motion. With a `pose_fault` the robot may only turn in place.
        """
        state, reason = self._tasks.state(now)
        if state in _MOVING_STATES:
            if self._docking.takes_over(now):
                self._controller.stop()
                fault = self._docking.fault(now, self._perception, inputs.hazards)
                state, reason = (State.HALTED, fault) if fault else self._tasks.state(now)
            elif sensor_fault:
                state, reason = State.HALTED, sensor_fault
            elif robot is not None and pose_fault:
                state, reason = self._recover_localization(state, robot, pose_fault, inputs)
            elif robot is not None:
                self._drive_to_goal(state, robot, knowledge, home, inputs)
                state, reason = self._tasks.state(now)
        if state not in _MOVING_STATES:
            self._docking.cancel()
            self._controller.stop()
        if state not in (*_MOVING_STATES, State.HALTED):
            self._controller.follower, self._lost_time = None, 0.0
        return state, reason

    def get_command(self, state: State, inputs: Inputs) -> Velocity | None:
        """Return the command while driving, zeros for a moment after, and otherwise None."""
        is_commanding = self._controller.follower is not None or self._controller.velocity != STOP
        if state in _MOVING_STATES and is_commanding:
            self._pending_stop_count = _STOP_COMMAND_COUNT
            return self._controller.velocity
        if not self._pending_stop_count:
            return None
        # One zero cancels the last command. More would compete with a teleoperator's.
        self._pending_stop_count = 0 if inputs.other_driver else self._pending_stop_count - 1
        return STOP

    def _drive_to_goal(
        self, state: State, robot: RobotState, knowledge: Knowledge, home: Home, inputs: Inputs
    ) -> None:
        self._lost_time = max(self._lost_time - robot.dt, 0.0)
        settings = self._tasks.settings
        if state is State.DRIVING:
            goal, spec = self._tasks.goal, GoalSpec.for_goal(settings, self._tasks.has_heading)
        else:
            home.fix()
            goal, spec = home.pose, GoalSpec.for_dock()
            if goal is not None and settings.dock_actions:
                goal = staging_pose(goal)
        if goal is None:
            self._controller.stop()
            return
        follower = self._controller.set_goal(robot.now, goal, spec)
        self._controller.follow_path(follower, robot, knowledge, inputs.hazards)
        if follower.arrived or follower.failure:
            self._finish_trip(state, follower, robot.now)

    def _recover_localization(
        self, state: State, robot: RobotState, fault: str, inputs: Inputs
    ) -> tuple[State, str]:
        """Turn in place, since AMCL corrects only in motion. Fail the task after a timeout.

        The robot does not translate: with a wrong pose, nothing keeps it off stairs.
        """
        self._lost_time += robot.dt
        if self._lost_time > _RELOCALIZATION_TIMEOUT:
            if state is State.DOCKING:
                self._tasks.end_homing(robot.now, fault)
            else:
                self._tasks.fail_task(fault)
            return self._tasks.state(robot.now)
        may_spin = self._lost_time > _SPIN_DELAY and not inputs.hazards
        return state if may_spin and self._controller.command_spin(robot) else State.HALTED, fault

    def _finish_trip(self, state: State, follower: PathFollower, now: float) -> None:
        self._controller.stop()
        self._controller.follower = None
        if state is State.DRIVING:
            self._tasks.end_goal(follower.failure)
        elif self._tasks.settings.dock_actions and follower.arrived:
            self._docking.start(now, DockAction.DOCK)
        else:
            self._tasks.end_homing(now, follower.failure)
