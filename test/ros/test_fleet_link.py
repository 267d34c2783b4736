"""Real navigators, each in a namespace of its own, that share experience over DDS."""

import signal
import time
from dataclasses import replace

import pytest
from std_msgs.msg import UInt8MultiArray
from std_srvs.srv import Trigger
from support.base import navigator
from support.memories import example
from support.wired_robot import ROOM

from dg_nav.navigation.fleet.wire import topic_of
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.fingerprint import wall_fingerprint
from dg_nav.navigation.storage.memory import load_memory, save_memory
from dg_nav.navigation.storage.memory_file import MemoryFile
from dg_nav.navigation.storage.outcome import split

FLEET = "Hall 2/é"


def member(file, **parameters):
    return navigator(
        parameters={"fleet": FLEET, "memory_file": file, "save_interval": 1, **parameters}
    )


def outcomes_in(file):
    return split(load_memory(file).experience.outcomes().tobytes()) if file.exists() else []


def settle(bases, condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end, [base.reason for base in bases]
        for base in bases:
            base.tick()
            base.peer.spin(0.02)


def learn(base):
    base.set_off(Pose(3.4, 0.75))
    base.run_until(lambda: int(base.values["moves"]) >= 3)
    base.call("pause")
    return int(base.values["moves"])


def forget(base):
    assert base.ask(base.node.create_client(Trigger, "dg_nav/forget"), Trigger.Request()).success
    base.tick()


def test_experience_and_forgetting_go_round_a_fleet(tmp_path):
    first, second, late = (tmp_path / name for name in ("first", "second", "late"))
    with member(second) as two:
        with member(first) as one:
            settle([one, two], lambda: all("keeping" in each.process.output for each in (one, two)))
            ones, twos = learn(one), learn(two)
            settle([one, two], lambda: len(outcomes_in(first)) == ones + twos)
            settle([one, two], lambda: outcomes_in(second) == outcomes_in(first))
            one.end(signal.SIGKILL)
        late.write_bytes(second.read_bytes())
        forget(two)
        settle([two], lambda: len(outcomes_in(second)) == ones)
        with member(late) as three:
            settle([two, three], lambda: outcomes_in(late) == outcomes_in(second))
    assert len(outcomes_in(late)) == len(outcomes_in(second)) == ones


def test_another_kind_of_robot_and_rubbish_are_refused_in_the_log_and_status(tmp_path):
    with member("") as burger, member("", robot="waffle") as waffle:
        refusal = f"refused the experience of '{waffle.node.get_namespace()}'"
        settle([burger, waffle], lambda: refusal in burger.reason)
        assert "another kind of robot ('waffle', not 'burger')" in burger.process.output

        stranger = burger.node.create_publisher(UInt8MultiArray, topic_of(FLEET), 1)
        burger.peer.spin_until(lambda: stranger.get_subscription_count() == 2)
        burger.peer.spin(0.3)
        stranger.publish(UInt8MultiArray(data=bytes(50_000)))
        settle([burger], lambda: "larger than the limit" in burger.reason)


@pytest.mark.parametrize("mapped", [True, False], ids=["with the file open", "before the map"])
def test_a_lone_robots_forgetting_reaches_its_file_promptly(tmp_path, mapped):
    file, walls = tmp_path / "memory", wall_fingerprint(ROOM.occupancy())
    save_memory(file, replace(example(), frame="odom", walls=walls))
    with navigator(parameters={"memory_file": file, "save_interval": 3600}, mapped=mapped) as base:
        settle([base], lambda: "recalled" in base.process.output or "not being" in base.reason)
        assert not [name for name, _ in base.node.get_topic_names_and_types() if "fleet" in name]
        forget(base)
        base.send_map(ROOM.occupancy())
        settle([base], lambda: not outcomes_in(file))
    assert load_memory(file).dock == example().dock


def test_forgetting_waits_for_a_file_that_is_in_use(tmp_path):
    file, walls = tmp_path / "memory", wall_fingerprint(ROOM.occupancy())
    save_memory(file, memory := replace(example(), frame="odom", walls=walls))
    other_navigator = MemoryFile(file, memory)
    with navigator(parameters={"memory_file": file, "save_interval": 1}) as base:
        settle([base], lambda: "another navigator" in base.reason)
        forget(base)
        base.run(3)
        other_navigator.close()
        settle([base], lambda: not outcomes_in(file))
