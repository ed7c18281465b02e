"""Shorter sweeps without Numba, and the `graph` fixture: real rclpy over DDS, on this machine only,
in a namespace for each test.
"""

import itertools

import pytest

from robot_kinematics._kernels.jit.compiler import COMPILED

_namespaces = (f"/test{number}" for number in itertools.count())


def pytest_collection_modifyitems(items):
    sweeps = [item for item in items if not COMPILED and item.get_closest_marker("sweep")]
    for _, group in itertools.groupby(sweeps, lambda item: item.function):
        cases = list(group)
        for case in set(cases) - {cases[0], cases[len(cases) // 2], cases[-1]}:
            case.add_marker(pytest.mark.skip(reason="without Numba, a slow sweep runs three cases"))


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
    from support.graph import Graph

    graph = Graph(next(_namespaces))
    yield graph
    graph.close()
