from dg_nav.ros.isolation import _has_nodes, isolate


def test_a_robots_network_settings_are_dropped_but_the_domain_is_kept():
    environment = {
        "ROS_DOMAIN_ID": "30",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_DISCOVERY_SERVER": "robot:11811",
        "ROS_STATIC_PEERS": "robot",
        "CYCLONEDDS_URI": "robot.xml",
        "RMW_IMPLEMENTATION": "rmw_zenoh_cpp",
    }
    isolate(environment)
    assert environment == {
        "ROS_DOMAIN_ID": "30",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "GZ_IP": "127.0.0.1",
        "IGN_IP": "127.0.0.1",
    }


def test_humble_gets_the_switch_that_it_knows():
    environment = {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "0"}
    isolate(environment)
    assert environment["ROS_LOCALHOST_ONLY"] == "1"


def test_a_private_domain_is_neither_the_users_nor_one_with_nodes_in_it(ros):
    taken = ros.node.context.get_domain_id()
    assert _has_nodes(taken)
    for _ in range(500):
        environment = {"ROS_DOMAIN_ID": "30"}
        isolate(environment, private=True)
        assert int(environment["ROS_DOMAIN_ID"]) not in (0, 30, taken)
