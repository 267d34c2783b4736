"""The navigator's own control cycle wired to the kinematic robot, with no ROS in between."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Goal, Inputs, Outputs, State, Status
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import PERIOD
from dg_nav.sim.localizer import SimulatedLocalizer
from dg_nav.sim.robot import KinematicRobot


class Rig:
    """`inputs` collects what the next tick will be given, besides the robot's own readings."""

    def __init__(
        self,
        navigator: Navigator,
        robot: KinematicRobot,
        late_by: int = 0,
        localizer: SimulatedLocalizer | None = None,
    ) -> None:
        """Readings reach the navigator `late_by` ticks after they are taken."""
        self._in_transit = deque(Inputs() for _ in range(late_by))
        self.navigator, self.robot, self.localizer = navigator, robot, localizer
        self.inputs = Inputs()
        self.outputs = Outputs(Status(State.IDLE))
        #: Called with each tick's inputs just before the navigator gets them.
        self.hooks: list[Callable[[Inputs], object]] = []
        self.clock_offset = 0.0  # seconds by which the navigator's clock is ahead

    def restart(self, navigator: Navigator) -> None:
        """Put another navigator in charge. What was on its way to the old one is lost."""
        self.navigator, self.inputs = navigator, Inputs()
        self._in_transit = deque(Inputs() for _ in self._in_transit)

    def tick(self) -> Outputs:
        """One control cycle, and one period of driving."""
        robot, inputs, self.inputs = self.robot, self.inputs, Inputs()
        self._in_transit.append(self._read_sensors())
        arrived = self._in_transit.popleft()
        inputs.odometry, inputs.scan = arrived.odometry, arrived.scan
        inputs.battery = arrived.battery
        if self.localizer is not None:
            inputs.localization = arrived.localization
        for hook in self.hooks:
            hook(inputs)
        self.outputs = outputs = self.navigator.step(robot.time + self.clock_offset, inputs)
        if outputs.velocity is not None:
            robot.command(outputs.velocity)
        if outputs.rebuild is not None:
            self.inputs.rebuilt = outputs.rebuild()
        robot.advance(PERIOD)
        return outputs

    def _read_sensors(self) -> Inputs:
        robot, settings = self.robot, self.navigator.settings
        readings = Inputs([robot.odometry()])
        if self.localizer is not None:
            readings.localization = self.localizer.estimate_transform(robot.pose, robot.odom_pose)
        if (scan := robot.poll_scan()) is not None:
            span = settings.battery_full - settings.battery_empty
            readings.scan = scan if settings.use_scan else None
            readings.battery = settings.battery_empty + robot.read_battery() * span
        return readings

    def run(self, seconds: float, *until: State) -> Status:
        """Tick for so long, or until the navigator is in one of these states."""
        for _ in range(round(seconds / PERIOD)):
            if self.tick().status.state in until:
                break
        return self.outputs.status

    def drive_to(self, goal: Pose, seconds: float = 3600.0) -> Status:
        """Tick until the trip ends, or for so long."""
        self.inputs.orders.append(Goal(goal))
        return self.run(seconds, State.ARRIVED, State.FAILED)
