"""The whole control cycle."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from dg_nav.navigation.bearings import Bearings
from dg_nav.navigation.charging.docking import Docking
from dg_nav.navigation.charging.energy import Energy
from dg_nav.navigation.charging.gauge import SILENT_AFTER
from dg_nav.navigation.charging.home import Home
from dg_nav.navigation.control.arrival import Arrival
from dg_nav.navigation.control.motion_controller import MotionController
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.control.task_executor import TaskExecutor
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Command, Inputs, Outputs, State, Status
from dg_nav.navigation.mapping.fingerprint import squares_under
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.routing.atlas import Atlas
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.routing.onlooker import Onlooker
from dg_nav.navigation.routing.way import way_between
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.memory import Memory
from dg_nav.navigation.tasking.agenda import Agenda
from dg_nav.navigation.tasking.places import Places
from dg_nav.navigation.tasking.situation import Situation
from dg_nav.navigation.tasking.tasks import Tasks
from dg_nav.navigation.types import HazardKind

_LONGEST_TICK = 1.0  # seconds; a longer gap is a jump of the clock, and ages nothing further
_MAP_COMES_WITHIN = 2.0  # seconds

Item = TypeVar("Item")


class Navigator:
    """Call `step` every PERIOD with what has arrived, and carry out what it returns."""

    def __init__(
        self,
        settings: Settings,
        occupancy: OccupancyMap | None = None,
        keepout: OccupancyMap | None = None,
        places: Places | None = None,
    ) -> None:
        self.settings = settings
        self.atlas = Atlas(settings, occupancy, keepout)
        self.perception = PerceptionPipeline(settings)
        self.tasks = Tasks(settings)
        self.energy = Energy(settings)
        self.controller = MotionController(settings, self.perception)
        self.agenda = Agenda(
            self.tasks,
            self.atlas,
            self.perception.pose_tracker,
            self.energy.gauge,
            places or Places(),
        )
        self.docking = Docking(self.tasks)
        self.arrival = Arrival()
        self._onlooker = Onlooker(self.perception) if settings.mode == "observe" else None
        self._bearings = Bearings(
            self.perception, self.atlas, self.tasks, self.agenda, self.controller
        )
        self._executor = TaskExecutor(self.tasks, self.perception, self.controller, self.docking)
        self.now = 0.0  # seconds since the start, which never run backwards
        self._clock: float | None = None
        if settings.mode == "explore":
            self.agenda.take(Command.EXPLORE)

    @property
    def knowledge(self) -> Knowledge:
        return self.atlas.knowledge

    @property
    def home(self) -> Home:
        return self._bearings.home

    def step(self, now: float, inputs: Inputs) -> Outputs:
        """One control cycle. `now` is in seconds, on a clock that may jump."""
        dt = self._tick(now)
        at = self._bearings.locate(self.now, dt, inputs)
        moves = self._learn(at, inputs)
        self.energy.gauge.update(self.now, inputs.battery)
        sensor_fault, pose_fault = self._get_sensor_fault(), self._bearings.get_pose_fault()
        fault = sensor_fault or pose_fault
        self._choose_goal(at, inputs, fault)
        state, reason = self._executor.execute_task(
            self.now, at, sensor_fault, pose_fault, self.knowledge, self.home, inputs
        )
        for move in self.atlas.catch_up(self.now):
            self.agenda.note(move)
        self.knowledge.relax(self.now)
        return Outputs(
            self._status(state, reason, at, fault),
            self._executor.get_command(state, inputs),
            self.docking.action,
            moves[-1] if moves else None,
            self.atlas.request(),
            _taken(self.tasks.endings),
            _taken(self.agenda.news),
        )

    def retune(self, settings: Settings) -> None:
        """Go on with the result of `Settings.retuned`."""
        self.settings = self.tasks.settings = self.controller.settings = settings
        self.energy.retune(settings)

    def plan(self, start: Pose | None, goal: Pose, tolerance: float = 0.0) -> np.ndarray:
        """The route's points, by default from the robot. A ValueError says why there is none."""
        start = start or self.perception.pose_tracker.pose
        if self.atlas.fault or start is None:
            raise ValueError(self.atlas.fault or "the robot does not yet know where it is")
        return way_between(self.knowledge, start, goal, tolerance, self.settings.max_goal_shift)

    def _tick(self, clock: float) -> float:
        elapsed = PERIOD if self._clock is None else clock - self._clock
        dt = min(elapsed, _LONGEST_TICK) if elapsed >= 0 else _LONGEST_TICK
        self._clock, self.now = clock, self.now + dt
        return dt

    def _learn(self, at: RobotState | None, inputs: Inputs) -> list[Move]:
        if at is None:
            return []
        self.energy.spend(self.now, self.controller.velocity.linear * at.dt)
        if self._onlooker is None:
            moves = (
                [move] if (move := self.controller.extract_transition(at, self.knowledge)) else []
            )
        else:
            floor = None if self.atlas.fault else self.knowledge.floor
            moves = self._onlooker.watch(self.now, inputs, floor)
        for move in moves:
            self.knowledge.learn(move)
            self.agenda.note(move)
        return moves

    def _choose_goal(self, at: RobotState | None, inputs: Inputs, fault: str | None) -> None:
        tasks, gauge = self.tasks, self.energy.gauge
        for order in inputs.orders:
            self.docking.forget_failures()
            self.agenda.take(order)
        if inputs.other_driver:
            tasks.give_way(f"{inputs.other_driver} is driving the robot")
        if any(hazard.kind is HazardKind.LIFTED for hazard in inputs.hazards):
            tasks.give_way("the wheels are off the floor")
        astray = at.pose.distance_to(self.home.pose) if at and self.home.pose else 0.0
        self.docking.watch(self.now, inputs, gauge.charge, astray)
        pose = at.pose if at and tasks.has_more and not fault else None
        self.agenda.advance(
            Situation(self.now, inputs.local_time, self.knowledge, self.energy, pose, self.home)
        )
        on_floor = at.pose if at and at.cell is not None else None  # a wild pose prices nothing
        self.energy.advise(self.now, tasks, self.knowledge, on_floor, self.home.pose)

    def _get_sensor_fault(self) -> str | None:
        """Return why the robot must not move at all, or None."""
        return (
            self.perception.get_sensor_fault(self.now)
            or self.atlas.fault
            or self.energy.gauge.fault
        )

    def _status(
        self, state: State, reason: str, at: RobotState | None, fault: str | None
    ) -> Status:
        remarks = [reason, self.controller.status_detail, self.agenda.remark]
        if self._onlooker is not None:
            remarks.append(self._onlooker.fault(self.now) or self.atlas.fault or "only observing")
        elif state is State.IDLE:
            remarks.append(fault or "")
        if self._onlooker is None and (state is State.IDLE or self.now > SILENT_AFTER):
            remarks.append(self.energy.gauge.remark)
        if state is State.CHARGING and self.docking.must_reseat:
            remarks.append("the charge is not rising")
        is_between_cells = self.agenda.is_exploring and not self.tasks.homing
        if is_between_cells and state in (State.ARRIVED, State.FAILED):
            state, remarks[0] = State.DRIVING, ""  # its next goal comes with the next tick
        left = self.arrival.estimate(self.controller.follower, at, self.knowledge, self.settings)
        return Status(
            state,
            "; ".join(filter(None, remarks)),
            goal=self.home.pose if state in (State.DOCKING, State.CHARGING) else self.tasks.goal,
            time_left=left and left.seconds,
            charge=self.energy.gauge.charge,
            distance_left=left and left.metres,
            stop=self.agenda.stop,
        )

    def memory(self, frame: str) -> Memory | None:
        """What is worth keeping. None while it is unsure which floor that would be about."""
        pose_tracker, walls, pose = self.perception.pose_tracker, self.knowledge.walls, None
        if walls is None:  # a map may yet come, and a reset has left odometry's frame behind
            pose, walls = pose_tracker.pose, squares_under(self.atlas.obstacles.confirmed_points)
            if pose is None or not self._bearings.is_anchored or self.now < _MAP_COMES_WITHIN:
                return None
        if self.atlas.fault:
            return None
        return Memory(
            self.atlas.experience.snapshot(),
            frame,
            self.settings.robot,
            dock=self.home.pose if self.home.is_worth_keeping else None,
            forbidden=self.atlas.obstacles.cliff_points,
            drain=self.energy.drain,
            walls=walls,
            pose=pose,
            max_speed=self.settings.max_speed,
            robot_radius=self.settings.robot_radius,
        )

    def recall(self, memory: Memory, experience: Experience) -> None:
        """Go on from an earlier run. `experience` is the memory's own, unpacked off the tick."""
        self.atlas.start_from(experience, ObstacleLayer(memory.forbidden))
        self.energy.recall(memory.drain)
        if self.settings.dock is None and memory.dock is not None:
            self._bearings.home = Home(memory.dock)


def _taken(pending: list[Item]) -> list[Item]:
    """Empty the list, and return what it held."""
    taken, pending[:] = pending[:], []
    return taken
