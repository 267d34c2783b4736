import signal
import sys
import time
from pathlib import Path

import pytest
from std_msgs.msg import String
from support.processes import ROOT, Process, start_module

TALKER = "support.exiting_node"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_last_words_are_sent_however_often_the_signal_comes(ros, ending):
    words = ros.record(String, "words")
    with start_module(TALKER) as talker:
        ros.spin_until(lambda: words)
        while talker.running:
            talker.send(ending)
            time.sleep(0.005)
        ros.spin_until(lambda: words[-1].data == "goodbye")
        assert (talker.wait(), talker.output) == (0, "")


def test_last_words_are_sent_after_an_exception(ros):
    words = ros.record(String, "words")
    crash = ros.node.create_publisher(String, "crash", 1)
    with start_module(TALKER) as talker:
        ros.spin_until(lambda: words)
        ros.node.create_timer(0.1, lambda: crash.publish(String()))
        ros.spin_until(lambda: words[-1].data == "goodbye")
        assert talker.wait() == 1
        assert "ZeroDivisionError" in talker.output


def test_a_signal_is_noticed_while_simulated_time_stands_still(ros):
    words = ros.record(String, "words")
    with start_module(TALKER, parameters={"use_sim_time": True}) as talker:
        ros.spin_until(lambda: ros.node.count_subscribers("crash"))
        assert not words
        assert talker.stop() == 0


def test_a_node_under_nohup_outlives_its_terminal(ros):
    words = ros.record(String, "words")
    with Process("nohup", sys.executable, "-m", TALKER) as talker:
        ros.spin_until(lambda: words)
        talker.send(signal.SIGHUP)
        ros.spin(0.5)
        assert words[-1].data == "hello"


def test_a_refused_start_is_one_line():
    with start_module(TALKER, parameters={"refuse": True}) as talker:
        assert (talker.wait(), talker.output) == (2, "error: the floor is lava\n")


def test_a_missing_parameter_file_is_named():
    with start_module(TALKER, "--ros-args", "--params-file", "missing.yaml") as talker:
        assert talker.wait() == 2
        assert "missing.yaml" in talker.output
        assert "Traceback" not in talker.output


@pytest.mark.parametrize("command", [("-m", "dg_nav.ros.navigator"), (ROOT / "scripts/watchdog",)])
def test_ctrl_c_during_the_imports_prints_nothing(command):
    with Process(sys.executable, *command) as node:
        while "/numpy" not in Path(f"/proc/{node.pid}/maps").read_text().replace("numpy.libs", ""):
            time.sleep(0.002)
        assert (node.stop(), node.output) in [(-signal.SIGINT, ""), (0, "")]


def test_a_node_starts_though_its_log_folder_cannot_be_made(ros, tmp_path):
    (tmp_path / "file").touch()
    words = ros.record(String, "words")
    with start_module(TALKER, env={"ROS_LOG_DIR": str(tmp_path / "file" / "log")}) as talker:
        ros.spin_until(lambda: words)
        assert "no log file is kept" in talker.output
