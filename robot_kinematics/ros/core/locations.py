"""Where the shipped files are, in a checkout, a colcon workspace or a pip install."""

import os
from pathlib import Path

from ...errors import KinematicsError, unknown_name


def share_directory() -> Path:
    """The directory that holds `config/`, `launch/` and `interfaces/`."""
    site = Path(__file__).resolve().parents[3]
    installed = (prefix / "share" / "robot_kinematics" for prefix in (site, *site.parents))
    for directory in (site, *installed):
        if (directory / "interfaces" / "package.xml").is_file():
            return directory
    raise KinematicsError(f"share/robot_kinematics is missing above {site}. Reinstall the package.")


def config_file(name: str) -> Path:
    """The shipped file `config/<name>`. The suffix `.yaml` may be left out."""
    files = {path.name: path for path in (share_directory() / "config").glob("*.*")}
    path = files.get(name) or files.get(f"{name}.yaml")
    if path is None:
        raise unknown_name("config", name, sorted(files))
    return path


def cache_directory() -> Path:
    """This package's directory in the user's cache. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "robot_kinematics"
