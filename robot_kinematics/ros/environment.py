"""Prepare this process and its children to run ROS. Call these before `rclpy.init`.

Nothing here imports ROS, and ROS reads its environment only when a context starts.
"""

import os
import random
import socket
from contextlib import suppress

from ..errors import KinematicsError
from ..saving import save_file
from .core.interface_cache import use_interfaces
from .core.locations import cache_directory, config_file
from .core.middleware import require_confinable

__all__ = ["announce_demo", "config_file", "isolate", "join_demo", "use_interfaces"]

# Higher domains reach into Linux's ephemeral ports, and 0 is everybody's default.
_DOMAINS = range(1, 102)
_MAX_DOMAIN = 232

# Each of these can point discovery at another machine, whatever the discovery range.
_REMOTE_SETTINGS = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)

# RTPS gives domain d the UDP ports from 7400 + 250 d: offset 0 for multicast discovery, and
# 10 + 2 i for participant i. It leaves offset 2 unused, so holding that one reserves the domain.
_RESERVATION_OFFSET = 2
_DISCOVERY_OFFSETS = (0, *range(10, 74, 2))

_reservation: socket.socket | None = None


def isolate(domain_id: int | None = None) -> int:
    """Keep ROS on this machine and in one domain, out of reach of any real arm on the network.

    By default the domain is one that nothing on this machine uses, reserved until this process
    ends or calls again. Returns the domain, which is also `ROS_DOMAIN_ID` from now on.
    A middleware that cannot be confined, such as Zenoh, is refused.
    """
    require_confinable()
    if domain_id is None:
        domain_id = _reserve_free_domain()
    elif domain_id not in range(_MAX_DOMAIN + 1):
        raise KinematicsError(f"A ROS domain is an integer from 0 to {_MAX_DOMAIN}: {domain_id!r}")
    for name in (*_REMOTE_SETTINGS, "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":  # later distributions warn about this variable
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["SKIP_DEFAULT_XML"] = "1"  # or Fast DDS loads a profile from the working directory
    os.environ["ROS_DOMAIN_ID"] = str(int(domain_id))
    return int(domain_id)


def announce_demo() -> None:
    """Record the domain that `isolate()` reserved, so that `join_demo()` finds it."""
    with suppress(OSError, KinematicsError):  # Clients can still set ROS_DOMAIN_ID by hand.
        cache_directory().mkdir(parents=True, exist_ok=True)
        save_file(cache_directory() / "demo_domain", os.environ["ROS_DOMAIN_ID"])


def join_demo() -> int:
    """Make this process a client of the running `demo --serve`, and return its domain."""
    with suppress(OSError, ValueError):
        domain_id = int((cache_directory() / "demo_domain").read_text())
        if _port_in_use(domain_id, _RESERVATION_OFFSET):
            use_interfaces()
            return isolate(domain_id)
    raise KinematicsError("No demo is running. Start `scripts/demo --serve` in another terminal.")


def _reserve_free_domain() -> int:
    global _reservation
    for domain_id in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if str(domain_id) == os.environ.get("ROS_DOMAIN_ID"):
            continue  # the user's own arm may start there later
        reservation = _bind(domain_id, _RESERVATION_OFFSET)
        if reservation is None:
            continue
        if any(_port_in_use(domain_id, offset) for offset in _DISCOVERY_OFFSETS):
            reservation.close()
            continue
        if _reservation is not None:
            _reservation.close()
        _reservation = reservation
        return domain_id
    raise KinematicsError(
        "No ROS domain is free on this machine. Check that its loopback interface is up."
    )


def _bind(domain_id: int, offset: int) -> socket.socket | None:
    holder = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        holder.bind(("127.0.0.1", 7400 + 250 * domain_id + offset))
    except OSError:
        holder.close()
        return None
    return holder


def _port_in_use(domain_id: int, offset: int) -> bool:
    holder = _bind(domain_id, offset)
    if holder is not None:
        holder.close()
    return holder is None
