"""A renamed node gets the parameters that it would have had, as ROS itself reads them."""

import pytest

from robot_kinematics.errors import KinematicsError
from robot_kinematics.ros.core.node_names import renamed
from robot_kinematics.ros.environment import config_file

VALUES = """
      small: 1e-3
      word: "1e-3"
      flag: y
      topic: simulated_arm/commands
      frames: {twist_controller: {xyz: [0.0, 1.5]}}  # not a section
"""


def read(config, name):
    from rclpy.node import Node

    arguments = ["--ros-args", "--params-file", str(config)]
    options = {"automatically_declare_parameters_from_overrides": True}
    node = Node(name, namespace="/left", cli_args=arguments, **options)
    try:
        return {key: given.value for key, given in node.get_parameters_by_prefix("").items()}
    finally:
        node.destroy_node()


@pytest.mark.parametrize(
    "heading",
    [
        "/**",
        "/**/twist_controller",
        "/left/twist_controller",
        "'/*/twist_controller'",
        "left:\n  twist_controller",
        "/**:\n  twist_controller",
    ],
)
def test_a_section_follows_its_node(ros, tmp_path, heading):
    config = tmp_path / "arm.yaml"
    other = "/**/my_twist_controller: {ros__parameters: {foreign: 1}}\n"
    config.write_text(f"{other}{heading}:\n    ros__parameters:{VALUES}")
    copy, names = renamed(config, {"twist_controller": "jog", "ik_server": ""})
    assert names == {"twist_controller": "jog", "ik_server": "ik_server"}
    assert read(copy, "jog") == read(config, "twist_controller")
    assert read(copy, "jog")["small"] == 1e-3


def test_the_demo_commands_a_renamed_simulated_arm(ros):
    copy, _ = renamed(config_file("demo"), {"twist_controller": "", "simulated_arm": "twin"})
    assert read(copy, "twist_controller")["command_topic"].startswith("twin/")


def test_an_argument_outranks_the_name_in_the_config():
    for given, name in (("", "jog"), ("mine", "mine")):
        _, names = renamed(config_file("kinova_gen3"), {"twist_controller": given})
        assert names == {"twist_controller": name}


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("", "left/jog", "letters, digits"),
        ("", "ik_server", "two nodes"),
        ("launch: {ros__parameters: {twist_name: jog}}", "", "twist_controller_name"),
        ("/**: [", "", "cannot read"),
    ],
)
def test_a_slip_is_named(tmp_path, text, given, message):
    (config := tmp_path / "arm.yaml").write_text(text)
    with pytest.raises(KinematicsError, match=message):
        renamed(config, {"twist_controller": given, "ik_server": ""})
