"""Parameters as people really give them, on the command line and in files."""

import pytest
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from support.base import navigator
from support.processes import start_module

from dg_nav.ros.running import REFUSED

NODE = "dg_nav.ros.navigator"


def parameter_file(tmp_path, *lines, newline="\n", encoding="utf-8"):
    file = tmp_path / "robot.yaml"
    text = newline.join(["/**/dg_nav:", "  ros__parameters:", *(f"    {each}" for each in lines)])
    file.write_bytes((text + newline).encode(encoding))
    return "--ros-args", "--params-file", file


def refusal(*arguments, **parameters):
    with start_module(NODE, *arguments, parameters=parameters) as process:
        assert process.wait(90) == REFUSED
        assert "Traceback" not in process.output
        return process.output


def test_a_file_from_windows_with_whole_numbers_reads_like_a_clean_one(tmp_path):
    lines = "cell_size: 1", "", "bounds: [0, 0, 4, 2]", "seed: 3.0", "wheel_base: 0.16"
    arguments = parameter_file(tmp_path, *lines, newline="\r\n", encoding="utf-8-sig")
    with navigator(arguments=arguments) as base:
        getter = base.node.create_client(GetParameters, "dg_nav/get_parameters")
        answer = base.ask(getter, GetParameters.Request(names=["cell_size", "bounds", "seed"]))
        size, bounds, seed = map(parameter_value_to_python, answer.values)
        assert repr((size, list(bounds), seed)) == "(1.0, [0.0, 0.0, 4.0, 2.0], 3)"
        assert "wheel_base is not a parameter" in base.process.output

        setter = base.node.create_client(SetParameters, "dg_nav/set_parameters")
        change = Parameter("max_speed", value=0.1).to_parameter_msg()
        [result] = base.ask(setter, SetParameters.Request(parameters=[change])).results
        assert not result.successful  # rather than taken and then ignored


def test_a_list_of_whole_and_other_numbers_is_refused_with_its_line(tmp_path):
    output = refusal(*parameter_file(tmp_path, "dock: [1, 1.5, 0]"))
    assert "robot.yaml" in output
    assert "should be of same type" in output
    assert "line_num 3" in output


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_sped": 0.1}, "no parameter max_sped; did you mean max_speed?"),
        ({"max_speed": -1}, "max_speed must be a number from 0.05 to 2, not -1"),
        ({"bounds": [1, 2]}, "bounds must be a list of 4 numbers, not [1, 2]"),
        ({"dock": []}, "fill in the parameter set to []"),
        ({"use_sim_time": "True"}, "use_sim_time must be true or false"),
        ({"map": "nowhere.yaml"}, "nowhere.yaml"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(parameters, message):
    assert message in refusal(**parameters)


def test_simulated_time_with_no_clock_is_reported(ros):
    with start_module(NODE, parameters={"use_sim_time": True}) as process:
        ros.spin_until(lambda: "waiting for /clock" in process.output, timeout=90)
        assert process.stop() == 0
