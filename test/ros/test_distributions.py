import sys

from support.processes import Process

# Kilted's own modules import the removed one, so it is blocked only after they have loaded.
IMPORT_AS_ON_LYRICAL = """
import sys, rclpy.node
sys.modules["rclpy.topic_endpoint_info"] = None
import dg_nav.ros.navigator, dg_nav.ros.scan_relay, dg_nav.ros.watchdog
"""


def test_nodes_import_without_rclpy_module_that_lyrical_removed():
    with Process(sys.executable, "-c", IMPORT_AS_ON_LYRICAL) as process:
        assert process.wait() == 0
