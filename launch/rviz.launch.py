"""RViz alone, on the operator's computer."""

from dg_nav.ros.launching import Nodes, describe
from dg_nav.ros.rviz_layout import receive_map

ARGUMENTS = [
    ("namespace", "", "The robot's namespace."),
    ("shared_tf", "false", "Read the global /tf, where a TurtleBot 3 in a namespace publishes."),
    ("fixed_frame", "map", "odom for a robot that nothing localizes, and for the simulation."),
    ("use_sim_time", "false", "Follow /clock."),
]


def generate_launch_description():
    return describe(ARGUMENTS, start)


def start(given):
    nodes = Nodes(given["namespace"], given.flag("use_sim_time"), given.flag("shared_tf"))
    return [nodes.rviz(given["fixed_frame"], receive_map(given["namespace"]))]
