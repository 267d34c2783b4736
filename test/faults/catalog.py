"""The faults. Each begins while the robot drives, and returns its run-on if it must stop."""

import contextlib
import io
import signal
from functools import partial
from pathlib import Path

from faults.floods import BEGUN, PHASE
from faults.stack import SAVE_INTERVAL
from support.processes import start_module

from dg_nav.navigation.tasking.bookmark import load_bookmark

_FROZEN_FOR = 3.0  # seconds
_OUR_NODES = ("dg_nav", "dg_nav_watchdog", "sim")
_WORLDS = ("simulator", "server")  # with these, the robot itself ends or freezes
_LINKS = ("bridge", "floor")  # between `cmd_vel` and Gazebo's wheels
_BOTH = "kill navigator and watchdog"
# Nothing that is left running can reach the wheels, which keep their last command.
UNGUARDED = (_BOTH, *(f"{harm} {link}" for harm in ("kill", "freeze") for link in _LINKS))


def catalog(operator):
    """Every fault that applies to these processes, by name."""
    faults = {}
    for name in operator.stack.names:
        faults[f"kill {name}"] = partial(kill, [name])
        faults[f"freeze {name}"] = partial(freeze, name)
    faults |= {
        _BOTH: partial(kill, ["navigator", "watchdog"]),
        "kill watchdog, then navigator": one_then_the_other,
        "full disk at a save": full_at_a_save,
        "full disk at a restart": full_at_a_restart,
        "full disk in a round": full_in_a_round,
    }
    for topic in sorted(_subscribed(operator.peer.node, _OUR_NODES)):
        faults[f"flood {topic}"] = partial(flood, topic)
    for topic in sorted(_subscribed(operator.peer.node, ["dg_nav_watchdog"]) - {"/cmd_vel"}):
        faults[f"kill navigator in a flood of {topic}"] = partial(kill_in_flood, topic)
    return faults


def _subscribed(node, names):
    found = (node.get_subscriber_names_and_types_by_node(name, "/") for name in names)
    return {topic for topics in found for topic, _types in topics}


@contextlib.contextmanager
def _stopping(operator, harmed=""):
    """The block does harm. The list then gets the run-on, which no new goal may cut short."""
    operator.gives_goals, since, run_on = False, len(operator.truth.poses) - 1, []
    if harmed in _LINKS:  # or the navigator would drive on as soon as it could
        operator.call("pause")
    yield run_on
    operator.expect("the base stands", lambda: operator.truth.run_on(since), within=15)
    run_on += operator.truth.run_on(since) or ()


def kill(names, operator):
    if names[0] in (*_WORLDS, "watchdog"):  # a new watchdog may come before the robot stands
        return operator.kill(*names)
    with _stopping(operator, names[0]) as run_on:
        operator.kill(*names)
    return run_on


def freeze(name, operator):
    with contextlib.nullcontext() if name in _WORLDS else _stopping(operator, name) as run_on:
        operator.stack.send(name, signal.SIGSTOP)
        operator.wait(_FROZEN_FOR)
        operator.stack.send(name, signal.SIGCONT)
    return run_on


def one_then_the_other(operator):
    """The watchdog is slow to come back, so it cannot be what stops the robot."""
    with _stopping(operator) as run_on:
        operator.stack.kill("watchdog", back_in=6.0)
        operator.wait(1.0)
        operator.kill("navigator")
    return run_on


def _says(operator, words):
    return lambda: words in operator.values.get("reason", "")


def _saves_again(operator):
    operator.disk.free()
    count, complains = operator.saves.count, _says(operator, "not being saved")
    operator.expect("a save", lambda: operator.saves.count > count and not complains(), within=30)


def full_at_first_start(operator):
    """Neither the memory's folder nor ROS's log folder can be made."""
    operator.disk.fill(inodes=True)
    operator.expect("a goal is reached", lambda: operator.goals, within=180)
    operator.expect("a complaint", _says(operator, "experience is not being saved"))
    _saves_again(operator)


def full_at_a_save(operator):
    operator.disk.fill(inodes=False)
    operator.expect("a complaint", _says(operator, "experience is not being saved"))
    _saves_again(operator)
    operator.wait(SAVE_INTERVAL + 2)
    operator.kill("navigator")  # what it learned meanwhile must be there


def full_at_a_restart(operator):
    operator.disk.fill(inodes=True)
    operator.kill("watchdog")
    operator.wait(5.0)
    operator.expect("driving", lambda: operator.truth.is_driving)
    run_on = kill(["navigator"], operator)
    operator.gives_goals = True
    operator.expect("driving with no room for a log", lambda: operator.truth.is_driving)
    _saves_again(operator)
    return run_on


def full_in_a_round(operator):
    bookmark = Path(f"{operator.stack.memory_file}.round.json")
    operator.start_round()
    operator.expect("a bookmark", bookmark.exists)
    operator.disk.fill(inodes=False)
    operator.expect("a complaint", _says(operator, "progress is not being saved"))
    operator.expect("the old bookmark is whole", lambda: load_bookmark(bookmark), within=0)
    _saves_again(operator)
    operator.kill("navigator")
    operator.expect("the round goes on", lambda: operator.values.get("stop"))


@contextlib.contextmanager
def _flooding(topic, operator):
    with contextlib.redirect_stdout(io.StringIO()), start_module("faults.floods", topic) as flooder:
        operator.expect("a flood", lambda: BEGUN in flooder.output or not flooder.running)
        yield
        operator.expect("the flood's end", lambda: not flooder.running)
        if flooder.wait():
            operator.problems.append(f"the flood failed: {flooder.output[-300:]}")
        else:
            operator.flooded += int(flooder.output.split()[-1])


def flood(topic, operator):
    began = operator.truth.time
    with _flooding(topic, operator):
        pass
    if topic == "/map":  # another place's map ends experience as a kill does, so count anew
        operator.expect("driving", lambda: operator.truth.is_driving)
        operator.wait(SAVE_INTERVAL)
        operator.kill("navigator", lost_at=began)


def kill_in_flood(topic, operator):
    with _flooding(topic, operator):
        operator.wait(operator.random.uniform(0, 2.5 * PHASE))
        operator.wait(PHASE, lambda: operator.truth.is_driving)
        return kill(["navigator"], operator)
