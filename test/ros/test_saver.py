"""What a navigator leaves behind when it ends, and what the next one makes of it."""

import signal
from dataclasses import replace

import pytest
from support.base import navigator
from support.wired_robot import ROOM, START

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.ros.dock_note import NOTE_VARIABLE
from dg_nav.sim.world import load_world

FAR = Pose(3.4, 0.75)


def moves_in(file):
    return len(load_memory(file).experience.outcomes())


def learn(base, moves=3):
    base.set_off(FAR)
    base.run_until(lambda: int(base.values["moves"]) >= moves)
    return int(base.values["moves"])


def logged(base, words):
    base.settle(lambda: words in base.process.output)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "exception"])
def test_every_ending_stops_the_base_and_saves(tmp_path, ending):
    file = tmp_path / "room.dgnav"
    with navigator(parameters={"memory_file": file}, module="support.crashing_navigator") as base:
        logged(base, "keeping experience")
        moves = learn(base)
        assert base.command != STOP
        status = base.end(ending)
        base.peer.spin_until(lambda: base.command == STOP)
        failed = ending == "exception"
        assert (status, "Traceback" in base.process.output) == (int(failed), failed)
    assert moves_in(file) == moves


def test_a_restart_goes_on_from_the_periodic_save_and_keeps_the_dock(tmp_path):
    file = tmp_path / "room.dgnav"
    parameters = {"memory_file": file, "save_interval": 1}
    with navigator(parameters=parameters) as base:
        logged(base, "keeping experience")
        learn(base)
        base.call("pause")
        before = int(base.values["moves"])
        base.settle(lambda: file.exists() and moves_in(file) == before)
        base.end(signal.SIGKILL)

    with navigator(parameters=parameters, start=Pose(1.0, 1.5)) as base:
        logged(base, "recalled the experience")
        base.run(0.1)
        base.settle()
        base.call("dock")
        assert (base.values["goal_x"], base.values["goal_y"]) == ("0.750", "0.750")
        more = learn(base)
    assert moves_in(file) == before + more


def test_a_glimpse_of_another_map_between_two_saves_loses_nothing(tmp_path):
    file = tmp_path / "room.dgnav"
    parameters = {"memory_file": file, "save_interval": 3600}
    with navigator(parameters=parameters) as base:
        logged(base, "keeping experience")
        learn(base)
    moves = moves_in(file)
    with navigator(parameters=parameters) as base:
        logged(base, "recalled the experience")
        base.set_off(FAR)
        base.send_map(replace(load_world("office").occupancy(), origin=Pose(20, 20)))
        base.settle(lambda: base.state == "failed")
        base.send_map(ROOM.occupancy())
        base.settle(lambda: base.process.output.count("recalled the experience") > 1)
    assert moves_in(file) >= moves


def test_a_navigator_with_no_memory_hands_the_dock_to_its_successor(tmp_path, monkeypatch):
    monkeypatch.setenv(NOTE_VARIABLE, str(tmp_path / "dock.json"))
    with navigator() as base:
        learn(base, moves=1)
        base.end(signal.SIGKILL)
    with navigator(start=Pose(2.0, 1.5)) as base:
        base.call("dock")
        dock = float(base.values["goal_x"]), float(base.values["goal_y"])
        assert dock == pytest.approx((0.75, 0.75), abs=0.01)  # by scan matching


def test_the_dock_of_one_floor_is_not_handed_on_to_another(tmp_path, monkeypatch):
    monkeypatch.setenv(NOTE_VARIABLE, str(note := tmp_path / "dock.json"))
    with navigator() as base:
        learn(base, moves=1)
        assert note.exists()
        base.send_map(replace(load_world("office").occupancy(), origin=Pose(20, 20)))
        base.settle(lambda: not note.exists())


def test_a_damaged_file_is_named_and_left_as_it_is(tmp_path):
    file = tmp_path / "room.dgnav"
    file.write_bytes(b"PK\x03\x04 cut short")
    with navigator(parameters={"memory_file": file}) as base:
        base.settle(lambda: "damaged" in base.reason)
        assert str(file) in base.reason
        learn(base)
        assert base.end(signal.SIGINT) == 0
    assert file.read_bytes() == b"PK\x03\x04 cut short"


def test_experience_without_a_map_is_trusted_only_in_the_same_odometry_frame(tmp_path):
    file = tmp_path / "room.dgnav"
    parameters = {"memory_file": file, "bounds": [-1, -3, 5, 3]}
    with navigator(parameters=parameters, mapped=False) as base:
        logged(base, "keeping experience")
        learn(base)
    saved = file.read_bytes()

    turned = Pose(yaw=0.7)  # 40 degrees
    with navigator(parameters=parameters, mapped=False, odom_origin=turned) as base:
        base.settle(lambda: "not anchored" in base.reason)
        base.drive_to(turned.inverse().compose(Pose(1.5, START.y)))
    assert file.read_bytes() == saved

    with navigator(parameters=parameters, mapped=False) as base:
        logged(base, "recalled the experience")


@pytest.mark.parametrize("simulated", [True, False])
def test_the_default_file_is_kept_on_a_real_robot_only(tmp_path, monkeypatch, simulated):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with navigator(parameters={"memory_file": "auto", "use_sim_time": simulated}) as base:
        if not simulated:
            logged(base, "keeping experience")
        base.settle()
        base.run(0.5)
    assert len(list(tmp_path.glob("dg_nav/*.dgnav"))) == (0 if simulated else 1)
