"""Declares the navigator's settings as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter as RosParameter

from dg_nav.navigation.profiles import with_size_of_robot
from dg_nav.navigation.settings import PARAMETERS, Parameter, Settings
from dg_nav.ros.parameter_files import ROS_OWN, is_meant_for_navigator


def describe(parameter: Parameter) -> ParameterDescriptor:
    """Typing is dynamic so that 1 serves for 1.0. `Parameter.read` does the checking."""
    return ParameterDescriptor(
        description=parameter.description,
        additional_constraints=parameter.allowed,
        read_only=not parameter.is_live,
        dynamic_typing=True,
    )


def declare_settings(node: Node) -> Settings:
    """The settings of a node made with `automatically_declare_parameters_from_overrides`."""
    if not isinstance(simulated := node.get_parameter("use_sim_time").value, bool):
        raise ValueError(f"parameter use_sim_time must be true or false, not {simulated!r}")
    given = {}
    for name, parameter in node.get_parameters_by_prefix("").items():
        if name.startswith(ROS_OWN):
            continue
        if is_meant_for_navigator(name):
            given[name] = parameter.value
            node.undeclare_parameter(name)
        else:  # a file's /** section also reaches us with other nodes' parameters
            node.get_logger().warning(f"{name} is not a parameter of this node")
    settings = Settings.from_mapping(with_size_of_robot(given))
    for name, definition in PARAMETERS.items():
        descriptor = describe(definition)
        node.declare_parameter(name, getattr(settings, name), descriptor, ignore_override=True)
    return settings


def follow_changes(node: Node, settings: Settings, apply: Callable[[Settings], None]) -> None:
    """Pass on the settings whenever a parameter is set, or refuse the change with the cause."""

    def on_set(parameters: list[RosParameter]) -> SetParametersResult:
        nonlocal settings
        changes = {each.name: each.value for each in parameters}
        try:
            if "use_sim_time" in changes:  # the tick's clock is chosen once
                raise ValueError("parameter use_sim_time can only be set at the start")
            settings = settings.retuned(changes)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        apply(settings)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
