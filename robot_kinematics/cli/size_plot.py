"""Draws joint loads against their limits."""

import numpy as np

from ..analysis.sizing import Loads, drive_torques
from ..model import Arm
from ..trajectories.trajectory import Trajectory
from . import plots
from .session import Session


def draw_bars(session: Session, loads: Loads, title: str) -> None:
    arm, places = session.arm, np.arange(session.arm.dof)
    torques = {"peak": loads.peak_torque, "RMS": loads.rms_torque, "holding": loads.holding_torque}
    powers = {"peak": loads.peak_power, "RMS": loads.rms_power}
    with plots.figure(session.arguments, title, (8, 1.4 + 0.42 * arm.dof)) as page:
        left, right = page.subplots(1, 2, sharey=True)
        for axes, bars in ((left, torques), (right, powers)):
            for i, (name, values) in enumerate(bars.items()):
                axes.barh(places + 0.26 * (i - 1), values, 0.26, label=name)
        known = np.isfinite(arm.max_effort)
        if known.any():
            ends = places[known] - 0.45, places[known] + 0.45
            left.vlines(arm.max_effort[known], *ends, plots.RED, label="limit", linewidth=2)
        left.set_yticks(places, [plots.plain(name) for name in arm.joint_names])
        left.invert_yaxis()
        left.set_xlabel(f"torque ({' or '.join(sorted(set(session.effort_units)))})")
        right.set_xlabel("power (W)")
        right.legend(*left.get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1))


def draw_histories(session: Session, arm: Arm, motion: Trajectory, title: str) -> None:
    torque = drive_torques(arm, motion.q, motion.qd, motion.qdd)
    panels = [
        ("torque", torque, arm.max_effort, session.effort_units),
        ("speed", motion.qd / session.scales, arm.max_velocity / session.scales, session.units),
        ("power", torque * motion.qd, np.full(arm.dof, np.inf), ["W"]),
    ]
    with plots.figure(session.arguments, title, (8, 6.5)) as page:
        rows = page.subplots(3, sharex=True)
        for axes, (name, values, limits, units) in zip(rows, panels):
            unit = " or ".join(sorted({unit + "/s" * (name == "speed") for unit in units}))
            if np.isfinite(limits).all():
                values, unit = 100 * values / limits, "% of limit"
                for limit in (-100, 100):
                    axes.axhline(limit, color=plots.RED, linestyle="--", linewidth=1)
            for joint, column in zip(arm.joint_names, values.T):
                axes.plot(motion.t, column, label=plots.plain(joint))
            axes.set_ylabel(f"{name} ({unit})")
        rows[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
        rows[-1].set_xlabel("time (s)")
