"""Where the robot and its dock are on the floor, as maps arrive and frames change."""

from __future__ import annotations

from dg_nav.navigation.charging.home import Home
from dg_nav.navigation.control.motion_controller import MotionController
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.routing.atlas import Atlas
from dg_nav.navigation.tasking.agenda import Agenda
from dg_nav.navigation.tasking.tasks import Tasks


class Bearings:
    """Tells the tasks and the driver when the ground has shifted under them."""

    def __init__(
        self,
        perception: PerceptionPipeline,
        atlas: Atlas,
        tasks: Tasks,
        agenda: Agenda,
        controller: MotionController,
    ) -> None:
        self._perception, self._atlas = perception, atlas
        self._tasks, self._agenda, self._controller = tasks, agenda, controller
        self.home = Home(tasks.settings.dock_pose)
        self.is_anchored = True  # false once odometry, with no map to go by, has been reset
        self._cell: int | None = None
        self._was_on_floor = False

    def locate(self, now: float, dt: float, inputs: Inputs) -> RobotState | None:
        """Read the sensors. None while the robot has no pose."""
        perception, tasks = self._perception, self._tasks
        tracker, odometry = perception.pose_tracker, perception.pose_tracker.odometry
        self._follow_the_map(inputs)
        knowledge = self._atlas.knowledge
        has_task = self._controller.follower is not None
        perception.process_inputs(now, inputs, knowledge.floor, knowledge.obstacles, has_task)
        if odometry.reset and not tracker.in_map_frame and knowledge.walls is None:
            self._change_frame(odometry.reset)
            self.is_anchored = False
            if tasks.has_more:
                tasks.give_way("odometry was reset, so the stops have moved")
        is_sure = not (perception.get_fault(now) or self._atlas.fault)
        self.home.watch(tracker, is_sure=is_sure, has_task=tasks.is_on_duty, docked=inputs.docked)
        pose, odom = tracker.pose, tracker.odom
        if pose is None or odom is None:
            return None
        self._cell = knowledge.floor.cell_at(pose.x, pose.y, previous=self._cell)
        self._was_on_floor |= self._cell is not None
        command, estimator = self._controller.velocity, self._controller.latency_estimator
        estimator.record_cycle(command, odometry.motion.yaw, odometry.elapsed)
        return RobotState(
            now,
            dt,
            pose,
            odom,
            command,
            stationary_time=now - odometry.motion_time,
            cell=self._cell,
            latency=estimator.latency,
            pending_distance=estimator.pending_distance,
            pending_turn=estimator.pending_turn,
        )

    def get_pose_fault(self) -> str | None:
        """Return why the pose cannot be right, or None."""
        if fault := self._perception.get_mismatch_fault():
            return fault
        tracker, floor = self._perception.pose_tracker, self._atlas.knowledge.floor
        if self._cell is not None or not (self._was_on_floor and tracker.in_map_frame):
            return None
        # A robot that is only enclosed by obstacles has no cell either.
        if (pose := tracker.pose) and floor.fault_of(pose.x, pose.y, floor.roomy):
            return "the pose has jumped off the floor: waiting for the localizer"
        return None

    def _follow_the_map(self, inputs: Inputs) -> None:
        tasks = self._tasks
        if inputs.rebuilt is not None:
            if self._atlas.receive(inputs.rebuilt):
                self.home = Home(tasks.settings.dock_pose)
                if tasks.goal is not None or tasks.homing or tasks.has_more:
                    tasks.abandon("the map is now of another place")
            self._cell = None
            self._controller.interrupt()
        if inputs.localization is not None and not self._perception.pose_tracker.in_map_frame:
            self._change_frame(inputs.localization)
            self._agenda.follow(inputs.localization)
        if inputs.map is not None:
            self._atlas.use_map(inputs.map)

    def _change_frame(self, change: Pose) -> None:
        """Localization has begun, or odometry was reset. The old frame's cells mean nothing."""
        self._atlas.start_afresh()
        if self._tasks.settings.dock is None and self.home.is_worth_keeping:
            self.home.follow(change)
