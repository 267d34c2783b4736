"""Run a module as a process of its own, as a user would, and be sure that it ends."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Under nohup, children would inherit the deafness to SIGHUP. They inherit no handler.
if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


class Process:
    """A command in its own process group, all of which is gone when the `with` block ends."""

    def __init__(self, *command, env=None):
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        paths = [str(ROOT), str(ROOT / "test"), os.environ.get("PYTHONPATH")]
        self._popen = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self.pid = self._popen.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.stop()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._popen.wait()
        print(self.output)  # pytest shows it if the test failed
        self._log.close()

    @property
    def output(self):
        """Standard output and error so far."""
        return Path(self._log.name).read_text(errors="replace")

    @property
    def running(self):
        return self._popen.poll() is None

    def send(self, signal_number):
        self._popen.send_signal(signal_number)

    def wait(self, timeout=30):
        """The exit status."""
        return self._popen.wait(timeout)

    def stop(self, signal_number=signal.SIGINT, timeout=15):
        """Signal the process, and return its exit status."""
        self.send(signal_number)
        return self.wait(timeout)


def start_module(module, *arguments, parameters=None, env=None):
    """`python -m module`, with ROS parameters if given. Use it in a `with` statement."""
    overrides = [
        word
        for name, value in (parameters or {}).items()
        for word in ("--ros-args", "-p", f"{name}:={json.dumps(value, default=str)}")
    ]
    return Process(sys.executable, "-m", module, *arguments, *overrides, env=env)
