"""YAML's values, and its limits."""

import pytest

import robot_kinematics as rk
from robot_kinematics.loaders.yaml_files import parse_yaml


def test_values():
    text = "a: &x [1e-3, -.5, 045, '7', !degrees 0]\nb: {file: package://p/ü.stl, c: *x}"
    numbers = [0.001, -0.5, 45, "7", 0.0]
    wanted = {"a": numbers, "b": {"file": "package://p/ü.stl", "c": numbers}}
    assert parse_yaml(text.encode(), "it") == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\na: 2", "line 2 repeats the key 'a'"),
        ("a: 1\nwall: [1, 2}", r"wall: \[1, 2}"),
        ("[" * 100_000, "over the limit"),
        ("&a [*a]", "refers to itself"),
        ("a: !!python/name:os.getcwd", "constructor"),
    ],
    ids=range(5),
)
def test_refusals(text, words):
    with pytest.raises(rk.KinematicsError, match=words):
        parse_yaml(text.encode(), "it")
