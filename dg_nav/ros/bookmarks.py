"""Keeps the progress of a round on disk, from a thread, so that no tick waits for it."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor

from rclpy.node import Node

from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.tasking.bookmark import Bookmark, bookmark_path, load_bookmark, save_bookmark
from dg_nav.ros.clocks import is_simulated

_RETRY_AFTER = 10.0  # seconds


class Bookmarks:
    def __init__(self, node: Node, navigator: Navigator) -> None:
        simulated = is_simulated(node)
        self._navigator = navigator
        self._path = bookmark_path(navigator.settings, node.get_namespace(), simulated)
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._tried_at = -math.inf
        self.problem = ""
        try:
            if self._path and (bookmark := load_bookmark(self._path)):
                navigator.agenda.restore(bookmark)
        except ValueError as error:
            navigator.agenda.news.append(f"no round is taken up again: {error}")
        self._saved = navigator.agenda.bookmark()

    def tick(self) -> None:
        if self._path is None:
            return
        bookmark, now = self._navigator.agenda.bookmark(), self._navigator.now
        if bookmark != self._saved or (self.problem and now > self._tried_at + _RETRY_AFTER):
            self._saved, self._tried_at = bookmark, now
            self._thread.submit(self._save, bookmark)

    def finish(self) -> None:
        self._thread.shutdown()

    def _save(self, bookmark: Bookmark | None) -> None:
        assert self._path is not None
        try:
            save_bookmark(self._path, bookmark)
            self.problem = ""
        except OSError as error:
            self.problem = f"the round's progress is not being saved: {error}"
