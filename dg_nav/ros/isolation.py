"""Keep a simulation's traffic on this machine, so that it cannot drive a real robot."""

from __future__ import annotations

import random
import socket
import uuid
from collections.abc import MutableMapping

# Each of these reaches other machines whatever the discovery range says.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
    "GZ_RELAY",
)
_DOMAINS = range(1, 102)  # 0 is everyone's default; higher ones run into the ephemeral ports


def isolate(environment: MutableMapping[str, str], *, private: bool = False) -> None:
    """Change `environment` so that nodes started in it discover only this machine.

    Other terminals here still reach them, unless `private` also gives them a ROS domain and a
    Gazebo partition of their own.
    """
    for name in _WAYS_OUT:
        environment.pop(name, None)
    if environment.get("RMW_IMPLEMENTATION") == "rmw_zenoh_cpp":  # its router ignores the range
        environment["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":  # later releases warn about this one
        environment["ROS_LOCALHOST_ONLY"] = "1"
    environment["GZ_IP"] = environment["IGN_IP"] = "127.0.0.1"
    if private:
        environment["ROS_DOMAIN_ID"] = str(_unused_domain(environment.get("ROS_DOMAIN_ID")))
        environment["GZ_PARTITION"] = f"dg_nav_{uuid.uuid4().hex}"


def _unused_domain(usual: str | None) -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if str(domain) != usual and not _has_nodes(domain):
            return domain
    raise RuntimeError("every ROS domain on this machine is in use")


def _has_nodes(domain: int) -> bool:
    """Whether the port is taken that DDS gives the first participant of this domain."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", 7410 + 250 * domain))
        except OSError:
            return True
    return False
