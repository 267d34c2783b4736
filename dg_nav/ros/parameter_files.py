"""ROS parameter files, read and merged before any node starts.

Left to ROS, a missing file is only a warning, a section named `dg_nav` is ignored under a
namespace, and `[1, 0.5, 0]` is an error.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from dg_nav.checks import SWITCH_WORDS, nearest
from dg_nav.navigation.settings import PARAMETERS, Settings, parameter_named
from dg_nav.user_file import naming
from dg_nav.yaml_file import read_yaml

Parameters = dict[str, Any]
Section = tuple[str, Parameters]  # a node's name, which may have wildcards, and its values

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_NAVIGATOR = "dg_nav"


def read_parameters(
    files: Iterable[str | os.PathLike[str]], nodes: Iterable[str], namespace: str = ""
) -> dict[str, Parameters]:
    """Each node's parameters. A later file wins, and within a file a named node wins over `/**`."""
    merged: dict[str, Parameters] = {node: {} for node in nodes}
    for file in filter(None, files):
        tree = read_yaml(file)
        with naming(file):
            sections = sorted(_sections(tree), key=lambda each: not each[0].endswith("*"))
            if not any(_matches(name, node, namespace) for name, _ in sections for node in merged):
                raise ValueError(f"no section is for any of the nodes {', '.join(merged)}")
            for node, values in merged.items():
                _refuse_misspelt(node, sections)
                own = [each for each in sections if _matches(each[0], node, namespace)]
                values.update(_navigators(own) if node == _NAVIGATOR else _values(own))
    return merged


def is_meant_for_navigator(name: str) -> bool:
    """Whether a name, among those of other nodes, is one of the navigator's or a slip for one."""
    return nearest(name, PARAMETERS, cutoff=0.8) is not None


def checked_settings(parameters: Parameters) -> Settings:
    """Refuses a bad value. Other keys are ROS's own, or for other nodes."""
    return Settings(**{name: parameters[name] for name in parameters.keys() & PARAMETERS.keys()})


def _sections(tree: dict, path: str = "") -> Iterator[Section]:
    for key, branch in tree.items():
        if key == "ros__parameters" and isinstance(branch, dict | None):
            yield path, {str(name): value for name, value in (branch or {}).items()}
        elif nearest(key, ["ros__parameters"], cutoff=0.85):
            raise ValueError(f"write 'ros__parameters:' and lines of 'name: value', not '{key}'")
        elif isinstance(branch, dict):
            yield from _sections(branch, f"{path}/{str(key).strip('/')}")
        else:
            raise ValueError(f"'{key}' must be under a node's name and 'ros__parameters:'")


def _matches(pattern: str, node: str, namespace: str) -> bool:
    full_name = "/".join(["", *filter(None, namespace.split("/")), node])
    return pattern == f"/{node}" or fnmatchcase(full_name, pattern.replace("/**", "*"))


def _refuse_misspelt(node: str, sections: list[Section]) -> None:
    """A file may hold sections for any other nodes, so only a near miss can be told."""
    names = [pattern.rpartition("/")[2] for pattern, _ in sections]
    if node not in names and (near := nearest(node, names, cutoff=0.75)):
        raise ValueError(f"there is no node {near}; did you mean {node}?")


def _navigators(sections: list[Section]) -> Parameters:
    """Only a section for several nodes may hold names that the navigator does not know."""
    named = {name for pattern, values in sections if not pattern.endswith("*") for name in values}
    values = _values(sections)
    for name, value in values.items():
        if not name.startswith(ROS_OWN) and (name in named or is_meant_for_navigator(name)):
            parameter_named(name).read(name, value)
    return values


def _values(sections: list[Section]) -> Parameters:
    merged = {name: value for _, values in sections for name, value in values.items()}
    return {name: _as_ros_takes_it(name, value) for name, value in merged.items()}


def _as_ros_takes_it(name: str, value: Any) -> Any:
    """To ROS, `no` and `off` are false, a list is of one type, and nothing is empty."""
    if value is None or value == []:
        raise ValueError(f"parameter {name} has no value: fill it in, or remove it")
    if isinstance(value, dict):
        return {str(key): _as_ros_takes_it(f"{name}.{key}", each) for key, each in value.items()}
    if isinstance(value, list):
        kinds = {type(each) for each in value}
        if kinds == {int, float}:
            return [float(each) for each in value]
        if len(kinds) > 1 or not kinds <= {bool, int, float, str}:
            raise ValueError(f"parameter {name} must be a list of all numbers, or all text")
    is_text = name in PARAMETERS and isinstance(PARAMETERS[name].default, str)
    if isinstance(value, str) and not is_text:
        return SWITCH_WORDS.get(value.lower(), value)
    return value
