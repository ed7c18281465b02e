"""The `graph` fixture: real rclpy over DDS, on this machine only, in a namespace for each test."""

import itertools

import pytest

_namespaces = (f"/test{number}" for number in itertools.count())


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy")
    from robot_kinematics.ros.environment import isolate

    isolate()
    rclpy.init()
    yield
    rclpy.try_shutdown()


@pytest.fixture(scope="session")
def interfaces():
    """Makes robot_kinematics_interfaces importable, here and in child processes."""
    pytest.importorskip("rclpy")
    from robot_kinematics.ros.environment import use_interfaces

    use_interfaces()


@pytest.fixture
def graph(ros):
    from graph import Graph

    graph = Graph(next(_namespaces))
    yield graph
    graph.close()
