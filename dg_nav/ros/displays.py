"""What the navigator shows of itself: its status and log, its diagnostics and its pictures."""

from __future__ import annotations

import math

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Header

from dg_nav.navigation.interface import Outputs, State, Status
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing.moves import Move
from dg_nav.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health, key_values
from dg_nav.ros.pictures import Pictures

_LEVELS = {State.PAUSED: WARN, State.HALTED: WARN, State.FAILED: ERROR}
_SETTLING = 2.0  # seconds after the start in which missing inputs are no news
_FRESH_NEWS = 60.0  # seconds for which diagnostics warn of it
_LONGEST_TEXT = 2000  # characters; a reason may quote a message, and goes into the log
_LOG_BURST, _LOG_RATE = 100, 1.0  # lines at once, and a second: a flood must not fill the disk


class Displays:
    """The status goes out every tick, as the watchdog's heartbeat. The rest, only when watched."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator, self._logger = navigator, node.get_logger()
        self._publisher = node.create_publisher(DiagnosticStatus, "~/status", 10)
        self._message = DiagnosticStatus(name=node.get_name(), hardware_id=navigator.settings.robot)
        self._status: Status | None = None
        self._values: dict[str, str] = {}
        self._moves, self._last_move = 0, ""
        self._news, self._news_at = "", -math.inf
        self._logged: tuple[State, str] | None = None
        self._log_clear_at = -math.inf  # when the lines so far are paid off, at _LOG_RATE
        self._pictures = Pictures(node, navigator)
        self.diagnostics = Diagnostics(node, navigator)

    def publish(
        self, outputs: Outputs, remarks: list[str], header: Header, base_frame: str
    ) -> None:
        status = outputs.status
        if any(remarks) or len(status.reason) > _LONGEST_TEXT:
            reasons = (each[:_LONGEST_TEXT] for each in (status.reason, *remarks) if each)
            status = status._replace(reason="; ".join(reasons))
        if outputs.move:
            self._note(outputs.move)
        if outputs.news:
            self._news, self._news_at = outputs.news[-1][:_LONGEST_TEXT], self._navigator.now
        if status != self._status or outputs.move or outputs.news:
            self._rewrite(status)
        self._publisher.publish(self._message)

        self._log(status, outputs.news)
        self._pictures.tick(status, header, base_frame)
        if self.diagnostics.is_due():
            self.diagnostics.publish(self._task_health(status), header)

    def _note(self, move: Move) -> None:
        floor = self._navigator.knowledge.floor
        start, landing = floor.raster.place(move.cell), floor.raster.place(move.landing)
        self._moves += 1
        self._last_move = " ".join(map(str, (*start, *floor.grid.offsets[move.action], *landing)))

    def _rewrite(self, status: Status) -> None:
        figures = {
            "goal_x": status.goal and status.goal.x,
            "goal_y": status.goal and status.goal.y,
            "time_left": status.time_left,
            "distance_left": status.distance_left,
            "charge": status.charge,
        }
        self._status = status
        self._values = {
            "reason": status.reason,
            **{key: "" if value is None else f"{value:.3f}" for key, value in figures.items()},
            "stop": status.stop,
            "news": self._news,
            "moves": str(self._moves),
            "last_move": self._last_move,
        }
        message = self._message
        message.level, message.message = _LEVELS.get(status.state, OK), status.state.value
        message.values = key_values(self._values)

    def _log(self, status: Status, news: list[str]) -> None:
        for piece in news:
            if self._may_log():
                self._logger.warning(piece[:_LONGEST_TEXT])
        is_settling = status.state is State.IDLE and self._navigator.now < _SETTLING
        if (status.state, status.reason) == self._logged or is_settling or not self._may_log():
            return
        self._logged = status.state, status.reason
        if status.state in _LEVELS:  # rclpy ties each line of code to one severity
            self._logger.warning(_summary(status))
        else:
            self._logger.info(_summary(status))

    def _may_log(self) -> bool:
        now = self._navigator.now
        if self._log_clear_at > now + _LOG_BURST / _LOG_RATE:
            return False
        self._log_clear_at = max(self._log_clear_at, now) + 1 / _LOG_RATE
        return True

    def _task_health(self, status: Status) -> Health:
        health = Health(self._message.level, _summary(status), self._values)
        if health.level == OK and self._navigator.now - self._news_at < _FRESH_NEWS:
            return health._replace(level=WARN, message=f"{health.message}; {self._news}")
        return health


def _summary(status: Status) -> str:
    return status.state.value + (status.reason and f": {status.reason}")
