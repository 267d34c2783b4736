"""Our nodes as child processes."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def node_process(module: str, **parameters: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A module of `dg_nav.ros`, which has ended when the `with` block has."""
    command = [sys.executable, "-m", f"dg_nav.ros.{module}", "--ros-args", "--log-level", "warn"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        try:
            yield process
        finally:
            process.terminate()
