"""The ROS 2 nodes and their message conversions."""

import signal
import sys

# `python -m` is about to import a node. Until `run_node` takes over, Ctrl-C needs no traceback.
if sys.argv[:1] == ["-m"] and any(word.startswith(f"{__name__}.") for word in sys.orig_argv):
    signal.signal(signal.SIGINT, signal.SIG_DFL)
