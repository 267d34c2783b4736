"""Learners as the command line names them."""

from __future__ import annotations

import math
import pkgutil
import runpy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dg_nav.bench.races.model_rivals import DynaQ, PosteriorSampling, PrioritizedSweeping
from dg_nav.bench.races.path_rivals import LastTraversal, ShortestPaths, WallFinder
from dg_nav.learning import LEARNERS, Grid, Learner, make_learner
from dg_nav.learning.catalog import checked_build
from dg_nav.sim.grid_world import walled_grid
from dg_nav.sim.world import World
from dg_nav.user_file import expanded

RIVALS: dict[str, Callable[..., Learner]] = {
    "dyna-q": DynaQ,
    "prioritized-sweeping": PrioritizedSweeping,
    "posterior-sampling": PosteriorSampling,
    "shortest-paths": WallFinder,
    "last-traversal": LastTraversal,
}
WALLS_GIVEN = "walls-given"  # told more than the others, so listed but no rival


def script_of(entry: str) -> bytes | None:
    """The content of the file that a learner's entry names, if it names one."""
    source = _parts(entry)[0].rpartition(":")[0]
    return expanded(source).read_bytes() if source.endswith(".py") else None


def build_learner(entry: str, world: World, seed: int, script: bytes | None = None) -> Learner:
    """The learner for `NAME[,setting=value...]`; NAME may be `file.py:Class` or `module:Class`.

    `script` stands in for the file, on a machine that does not have it.
    """
    name, *pairs = _parts(entry)
    settings = _settings(pairs)
    grid = walled_grid(world) if name == WALLS_GIVEN else Grid(world.width, world.height)
    try:
        if name in LEARNERS:
            return make_learner(name, grid, seed, **settings)
        if name == WALLS_GIVEN:
            return ShortestPaths(grid, seed, **settings)
        if name in RIVALS:
            return checked_build(name, RIVALS[name], grid, seed, settings)
        return _find_class(name, script)(grid, seed, **settings)
    except TypeError as error:  # A setting that is unknown or of the wrong kind.
        raise ValueError(f"cannot build {entry!r}: {error}") from error


def _parts(entry: str) -> list[str]:
    return [part.strip() for part in entry.split(",")]


def _settings(pairs: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not (key and text) or key in settings:
            raise ValueError(f"write each setting once, as name=value, not {pair!r}")
        settings[key] = _value(text)
    return settings


def _value(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = float(text)
    except ValueError:
        return text
    if math.isnan(number):
        raise ValueError("a setting cannot be nan")
    return int(number) if number.is_integer() else number


def _find_class(name: str, script: bytes | None) -> Callable[..., Learner]:
    source, _, class_name = name.rpartition(":")
    if not source:
        known = ", ".join([*LEARNERS, *RIVALS, WALLS_GIVEN])
        raise ValueError(f"unknown learner {name!r}: choose from {known}, or give file.py:Class")
    # As for a script, its neighbours can be imported.
    folder = str(expanded(source).parent.resolve())
    if script is None and folder not in sys.path:
        sys.path.append(folder)
    try:
        if script is not None:
            found = _run_script(Path(source).name, script).get(class_name)
        elif source.endswith(".py"):
            found = runpy.run_path(str(expanded(source))).get(class_name)
        else:
            found = getattr(pkgutil.resolve_name(source), class_name, None)
    except (ImportError, OSError, SyntaxError) as error:
        raise ValueError(f"cannot load {source}: {error}") from error
    if found is None or not all(hasattr(found, need) for need in ("act", "observe", "relax")):
        raise ValueError(f"{source} has no class {class_name!r} with act, observe and relax")
    return found


def _run_script(name: str, script: bytes) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(script)
        try:
            return runpy.run_path(str(file))
        except ImportError as error:
            raise ImportError(f"{error} on a Dask worker, which is sent this file alone") from error
