"""Isolation, the shipped files and the interface cache. Each case runs in a process of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from robot_kinematics.errors import KinematicsError
from robot_kinematics.ros import environment
from robot_kinematics.ros.core import interface_cache, locations

needs_ros = pytest.mark.skipif(find_spec("rclpy") is None, reason="rclpy is not installed")
PRELUDE = "import os, sys\nfrom robot_kinematics.ros.environment import *\n"


def start(code, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code],
        env={**os.environ, **variables},
        cwd=Path(environment.__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    text, _ = process.communicate(timeout=600)
    assert process.returncode == 0
    return text.split()


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    return os.environ


@pytest.mark.parametrize("distro", ["humble", "jazzy"])
def test_isolate_overrides_a_lab_network(variables, distro):
    variables.update(
        ROS_DISTRO=distro,
        ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET",
        ROS_LOCALHOST_ONLY="0",
        ROS_STATIC_PEERS="localhost",
        ROS_DISCOVERY_SERVER="localhost",
    )
    assert environment.isolate(33) == 33
    assert variables["ROS_DOMAIN_ID"] == "33"
    assert variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert variables.get("ROS_LOCALHOST_ONLY") == ("1" if distro == "humble" else None)
    assert not {"ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"} & set(variables)


@pytest.mark.parametrize(
    ("asked", "installed", "refused"),
    [
        ("rmw_zenoh_cpp", ["rmw_fastrtps_cpp", "rmw_zenoh_cpp"], True),
        ("rmw_of_the_future", [], True),
        ("", ["rmw_implementation", "rmw_zenoh_cpp"], True),
        ("", ["rmw_connext_cpp", "rmw_fastrtps_cpp", "rmw_zenoh_cpp"], False),
        ("rmw_cyclonedds_cpp", ["rmw_zenoh_cpp"], False),
    ],
)
def test_isolate_refuses_a_middleware_that_would_not_obey(
    variables, monkeypatch, tmp_path, asked, installed, refused
):
    index = tmp_path / "share" / "ament_index" / "resource_index" / "rmw_typesupport"
    index.mkdir(parents=True)
    for name in installed:
        (index / name).touch()
    variables.update(AMENT_PREFIX_PATH=str(tmp_path), RMW_IMPLEMENTATION=asked)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    if refused:
        with pytest.raises(KinematicsError, match="RMW_IMPLEMENTATION=rmw_fastrtps_cpp"):
            environment.isolate(33)
    else:
        assert environment.isolate(33) == 33


@needs_ros
def test_a_node_refuses_one_machine_under_zenoh():
    code = (
        "isolate(); from robot_kinematics.ros.simulated_arm import main\n"
        "os.environ['RMW_IMPLEMENTATION'] = 'rmw_zenoh_cpp'; sys.stderr = sys.stdout; print(main())"
    )
    said = output(start(code))
    assert "ignores" in said and said[-1] == "2"


@pytest.mark.parametrize("domain", [-1, 233, 1.5, "7"])
def test_isolate_refuses_what_is_no_domain(variables, domain):
    with pytest.raises(KinematicsError, match="0 to 232"):
        environment.isolate(domain)


@needs_ros
@pytest.mark.parametrize(
    "occupant",
    [
        "domain = isolate()",
        "import rclpy; from robot_kinematics.ros import environment\n"
        "domain = isolate(); environment._reservation.close()\n"
        "rclpy.init(); node = rclpy.create_node('driver')",
    ],
    ids=["reserved", "a running node"],
)
def test_isolate_avoids_a_domain_in_use(occupant, variables, monkeypatch):
    process = start(f"{occupant}\nprint(domain, flush=True); sys.stdin.read()")
    try:
        monkeypatch.setattr(environment, "_DOMAINS", [int(process.stdout.readline())])
        variables.pop("ROS_DOMAIN_ID", None)
        with pytest.raises(KinematicsError, match="No ROS domain is free"):
            environment.isolate()
    finally:
        output(process)


def test_a_client_joins_the_demo_only_while_it_runs(tmp_path, variables, monkeypatch):
    variables["XDG_CACHE_HOME"] = str(tmp_path)
    monkeypatch.setattr(environment, "use_interfaces", lambda: None)
    demo = start("d = isolate(); announce_demo(); print(d, flush=True); sys.stdin.read()")
    try:
        assert int(demo.stdout.readline()) == environment.join_demo()
    finally:
        output(demo)
    with pytest.raises(KinematicsError, match="--serve"):
        environment.join_demo()


def test_config_file_finds_a_name_or_lists_them(tmp_path, monkeypatch):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "ur.yaml").touch()
    monkeypatch.setattr(locations, "share_directory", lambda: tmp_path)
    assert environment.config_file("ur") == tmp_path / "config" / "ur.yaml"
    assert environment.config_file("ur.yaml") == tmp_path / "config" / "ur.yaml"
    with pytest.raises(KinematicsError, match=r"choose one of: ur\.yaml"):
        environment.config_file("kuka")


@needs_ros
def test_the_cache_key_follows_the_definitions_not_their_location(tmp_path):
    keys = []
    for folder, field in [("a", "bool x"), ("b", "bool x"), ("c", "bool y")]:
        (tmp_path / folder / "msg").mkdir(parents=True)
        (tmp_path / folder / "msg" / "Flag.msg").write_text(field)
        keys.append(interface_cache._fingerprint(tmp_path / folder))
    assert keys[0] == keys[1] != keys[2]


CALL_A_SERVICE = """
isolate(); use_interfaces()
import rclpy, subprocess
from robot_kinematics_interfaces.srv import Echo
rclpy.init()
node = rclpy.create_node("echo")
node.create_service(Echo, "echo", lambda request, _: Echo.Response(value=request.value))
client = node.create_client(Echo, "echo")
assert client.wait_for_service(60)
future = client.call_async(Echo.Request(value=7))
rclpy.spin_until_future_complete(node, future, timeout_sec=60)
child = "from robot_kinematics_interfaces.srv import Echo; type(Echo).__import_type_support__()"
print(future.result().value, subprocess.call([sys.executable, "-c", child]))
"""


@needs_ros
def test_processes_share_one_build_and_can_call_its_services(tmp_path):
    source = tmp_path / "interfaces"
    (source / "srv").mkdir(parents=True)
    (source / "srv" / "Echo.srv").write_text("int32 value\n---\nint32 value\n")
    for name in ("CMakeLists.txt", "package.xml"):
        (source / name).write_bytes(
            (locations.share_directory() / "interfaces" / name).read_bytes()
        )
    use_this_source = f"""
from robot_kinematics.ros.core import interface_cache as cache
cache.share_directory = lambda: cache.Path({str(tmp_path)!r})
find = cache._module_file
cache._module_file = lambda name: None if name == cache.PACKAGE else find(name)
"""
    # An installed copy would otherwise win the search for type support.
    paths = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    others = [path for path in paths if not list(Path(path).glob("librobot_kinematics_*"))]
    variables = {"XDG_CACHE_HOME": str(tmp_path), "LD_LIBRARY_PATH": os.pathsep.join(others)}
    processes = [start(use_this_source + CALL_A_SERVICE, **variables) for _ in range(2)]
    assert [output(process) for process in processes] == [["7", "0"]] * 2
    assert len(list(tmp_path.glob("robot_kinematics/interfaces/*/complete"))) == 1


@needs_ros
def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KinematicsError, match="XDG_CACHE_HOME"):
        interface_cache._build_once(tmp_path, tmp_path / "file" / "prefix")


@needs_ros
def test_without_numba_the_demo_names_the_cure_at_once():
    code = "sys.modules['numba'] = None; sys.stderr = sys.stdout\n"
    said = output(start(code + "from robot_kinematics.cli.main import main; print(main(['demo']))"))
    assert "scripts/install" in said and said[-1] == "2"
