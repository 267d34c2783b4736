from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import LaserScan
from support.base import navigator

from dg_nav.ros.qos_monitor import find_qos_mismatch
from dg_nav.ros.topics import LATCHED


def test_status_names_reliable_localizer_on_best_effort_scan_until_it_unsubscribes():
    with navigator() as base:
        namespace = base.node.get_namespace()
        localizer = base.peer.add_node("amcl", namespace=namespace)
        subscription = localizer.create_subscription(LaserScan, "scan", lambda _: None, 5)
        expected = (
            f"QoS mismatch on {namespace}/scan: amcl receives nothing from base "
            "(best effort publisher and reliable subscription)"
        )
        base.settle(lambda: base.reason == expected)
        localizer.destroy_subscription(subscription)
        base.settle(lambda: not base.reason)


def test_durability_mismatch_is_found_and_compatible_endpoints_are_not_reported(ros):
    ros.record(OccupancyGrid, "map", LATCHED)
    ros.add_node("map_server").create_publisher(OccupancyGrid, "map", LATCHED)
    assert find_qos_mismatch(ros.node, "/map") == ""
    ros.add_node("mapper").create_publisher(OccupancyGrid, "map", 1)
    assert find_qos_mismatch(ros.node, "/map") == (
        "QoS mismatch on /map: test_peer receives nothing from mapper "
        "(volatile publisher and transient local subscription)"
    )
