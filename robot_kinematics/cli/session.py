"""What most commands start with: the arm, and the units in which numbers are typed and shown."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import sliders
from ..model import Arm
from . import options, output


class Session:
    """SI values divided by `angle`, or by `scales` for each joint, are the user's values."""

    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.arm = arm = options.load_arm(arguments)
        if sys.stderr.isatty():
            from .._kernels.jit.notices import before_compiling

            before_compiling(
                lambda: output.warn("compiling for this first run; later ones are quick")
            )
        self.angle = options.angle_unit(arguments)
        self.angle_name = "rad" if self.angle == 1 else "deg"
        self.decimals = 4 if self.angle == 1 else 2
        slides = sliders(arm)
        self.scales = np.where(slides, 1.0, self.angle)
        self.units = ["m" if slide else self.angle_name for slide in slides]
        self.effort_units = ["N" if slide else "N m" for slide in slides]

    def joints(self, option: str, one_for_all: bool = False) -> Any:
        """The option's number for each joint, in SI units, or None if it was not given."""
        words, flag = getattr(self.arguments, option), f"--{option}"
        if words is None:
            return None
        options.refuse_pi_in_degrees(self.arguments, flag, words)
        values = options.numbers(flag, words)
        if len(values) != self.arm.dof and not (one_for_all and len(values) == 1):
            raise KinematicsError(
                f"{flag} has {len(values)} numbers; it needs {self.arm.dof}, one for each of: "
                + ", ".join(self.arm.joint_names)
            )
        return np.array(values) * self.scales

    def state(self, option: str = "q") -> Any:
        """As `joints`, for positions. It warns of any beyond a limit."""
        q = self.joints(option)
        if q is not None and (beyond := self.beyond_limits(q, 1e-4)):
            hint = "; for degrees, add --degrees" if self.angle == 1 and abs(q).max() > 7 else ""
            output.warn(f"--{option} is beyond the limits of {', '.join(beyond)}{hint}")
        return q

    def beyond_limits(self, q: Array, slack: float = 1e-9) -> list[str]:
        beyond = (q < self.arm.lower - slack) | (q > self.arm.upper + slack)
        return [name for name, bad in zip(self.arm.joint_names, beyond) if bad]

    def loaded_arm(self) -> Arm:
        """The arm with the payload of `options.add_payload`."""
        if not self.arguments.payload:
            return self.arm
        mass, *centre = options.numbers("--payload", self.arguments.payload, (1, 4))
        return self.arm.with_payload(mass, centre or (0, 0, 0))

    def words(self, q: Array) -> str:
        """Joint values as the user would type them."""
        return output.vector(q / self.scales, self.decimals)

    def title(self) -> str:
        return f"{self.arm.name}: {self.arm.base} to {self.arm.tip}"

    def print_json(self, **fields: Any) -> None:
        """Print `fields` after those that say what they are about."""
        arm = self.arm
        about = {"name": arm.name, "base": arm.base, "tip": arm.tip}
        output.print_json(
            {**about, "joint_names": arm.joint_names, "angle_unit": self.angle_name, **fields}
        )

    def save_trajectory(self, trajectory: Any) -> None:
        """Write it to --csv, as `size` reads it."""
        from ..analysis.trajectory_files import trajectory_columns
        from ..loaders.csv_files import to_csv

        motion = (values / self.scales for values in (trajectory.q, trajectory.qd, trajectory.qdd))
        output.save(self.arguments.csv, to_csv(trajectory_columns(self.arm, trajectory.t, *motion)))

    def joint_table(
        self,
        columns: dict[str, Any],
        title: str = "",
        decimals: int | Sequence[int] = 3,
        styles: Sequence[str] = (),
    ) -> None:
        """Print a row for each joint: its name, then `columns`."""
        rows = zip(self.arm.joint_names, *columns.values())
        places = decimals if isinstance(decimals, int) else [0, *decimals]
        output.table(["joint", *columns], rows, title, places, styles)
