"""Calibration's error beside OpenCV's and figaroh's on the same noisy data, and its time.

A peer that is not installed is left out: pip install opencv-python-headless figaroh
"""

import contextlib
import importlib.util
import io
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from support.arms import random_states
from support.measurements import miscalibrated, noisy, pose_error, seen_by_camera
from support.recordings import START

import robot_kinematics as rk

from .timing import print_table

ARM, HOME = rk.load("ur5e"), START["ur5e"]
#: Deviations of the marker's position and rotation, and any other errors of `views`.
CAMERAS = {
    "1 mm, 0.2°": (0.001, 0.0035, {}),
    "0.2 mm, 1°": (0.0002, 0.017, {}),
    "3 mm, 0.05°": (0.003, 0.0009, {}),
    "worse in depth and tilt": ((0.0003, 0.0003, 0.002), (0.008, 0.008, 0.0015), {}),
    "1 mm, 0.2°, 2 outliers": (0.001, 0.0035, {"wrong": 2}),
    "1 mm, 0.3° about the camera": (0.001, 0.0, {"swing": 0.005}),
    "0.3 mm, 0.06°, joints 1 mrad": (0.0003, 0.001, {"joints": 0.001}),
}


def opencv(mount, T_base_tip, T_camera_marker):
    """The camera's pose on its link, by each of OpenCV's seven methods."""
    import cv2

    def parts(*batches):
        return [list(p.copy()) for T in batches for p in (T[:, :3, :3], T[:, :3, 3:])]

    def pose(R, t):
        return np.block([[R, t], [0, 0, 0, 1]])

    hand, found = T_base_tip if mount == "wrist" else np.linalg.inv(T_base_tip), {}
    for name in ("TSAI", "PARK", "HORAUD", "ANDREFF", "DANIILIDIS", "SHAH", "LI"):
        with contextlib.suppress(cv2.error):  # A method is judged on the trials that it solves.
            if (method := getattr(cv2, f"CALIB_HAND_EYE_{name}", None)) is not None:
                given = parts(hand, T_camera_marker)
                found[name] = pose(*cv2.calibrateHandEye(*given, method=method))
            else:
                method = getattr(cv2, f"CALIB_ROBOT_WORLD_HAND_EYE_{name}")
                given = parts(T_camera_marker, np.linalg.inv(hand))
                R, t = cv2.calibrateRobotWorldHandEye(*given, method=method)[2:]
                found[name] = np.linalg.inv(pose(R, t))
    return found


def views(states, mount, seed, position, rotation, wrong=0, swing=0.0, joints=0.0):
    reached = states + np.random.default_rng(1000 + seed).normal(0, joints, states.shape)
    exact, true = seen_by_camera(ARM, reached, mount, HOME)
    swings = noisy(np.tile(np.eye(4), (len(states), 1, 1)), 0, swing, 2000 + seed)
    seen = noisy(swings @ exact, position, rotation, seed)
    seen[:wrong] = noisy(seen[:wrong], 0.02, 0.3, seed)
    return seen, true


def hand_eye(mount, label, trials=40):
    position, rotation, others = CAMERAS[label]
    pool, errors = rk.propose_calibration(ARM, HOME, f"camera-{mount}", 100), {}
    for seed in range(trials):
        states = np.random.default_rng(seed).permutation(pool)[:20]
        seen, true = views(states, mount, seed, position, rotation, **others)
        ours = rk.calibrate_camera(ARM, states, seen, mount).arm
        found = {"ours": ours.description.parent_joint["camera"].origin}
        if importlib.util.find_spec("cv2"):
            found |= opencv(mount, rk.forward_kinematics(ARM, states), seen)
        for name, T in found.items():
            errors.setdefault(name, []).append(pose_error(true, T))
    rms = {name: 1000 * np.sqrt(np.mean(np.square(e), axis=0)) for name, e in errors.items()}
    row, ours = [mount, label], rms.pop("ours")
    for k in range(2):
        best = min(rms, key=lambda name: rms[name][k], default="")
        row += [ours[k], f"{rms[best][k]:.3g} ({best.title()})" if best else "-"]
    return row


def figaroh(arm, states, points, unseen, setting):
    """The points that figaroh predicts at `unseen`, with the tracker's and target's poses free."""
    import pinocchio
    from figaroh.calibration.base_calibration import BaseCalibration
    from figaroh.calibration.calibration_tools import calc_updated_fkm

    method, threshold = setting

    class Points(BaseCalibration):
        def cost_function(self, x):
            found = calc_updated_fkm(self.model, self.data, x, self.q_measured, self.calib_config)
            return self.PEE_measured - found

    robot = pinocchio.RobotWrapper(pinocchio.buildModelFromXML(rk.to_urdf(arm)))
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        data, settings = Path(folder, "data.csv"), Path(folder, "settings.yaml")
        header = ",".join([*arm.joint_names, "x1", "y1", "z1"])
        np.savetxt(data, np.c_[states, points], delimiter=",", header=header, comments="")
        task = {
            "enabled": True,
            "kinematics": {"base_frame": "universe", "tool_frame": arm.tip},
            "measurements": {
                "markers": [{"measurable_dof": [True] * 3 + [False] * 3}],
                "poses": {"base_pose": [0.0] * 6, "tool_pose": [0.0] * 6},
            },
            "parameters": {"calibration_level": "full_params", "estimation": {"method": method}},
            "data": {"source_file": str(data), "number_of_samples": len(states)},
        }
        meta = {"schema_version": "2.0", "config_type": "robot_configuration"}
        document = {"meta": meta, "robot": {"name": arm.name}, "tasks": {"calibration": task}}
        settings.write_text(yaml.safe_dump(document))
        peer = Points(robot, str(settings))
        peer.calib_config.update(known_baseframe=False, known_tipframe=False)
        peer.initialize()
        x = peer.solve_optimisation(max_iterations=10, outlier_threshold=threshold / 1000)[0].x
    q = np.tile(robot.q0, (len(unseen), 1))
    q[:, peer.calib_config["config_idx"]] = unseen
    config = {**peer.calib_config, "NbSample": len(unseen)}
    return calc_updated_fkm(peer.model, peer.data, x, q, config).reshape(3, -1).T


def geometry(name, count, wrong, trials=8):
    """The arm is off by 1 mm and 2 mrad at each joint, which are figaroh's default priors."""
    arm, errors, seconds = rk.load(name), {}, {}
    tracker, target = rk.transform((2, -1, 0.3), (0, 0, 0.7)), rk.transform((0.03, 0.02, 0.08))

    def ours(arm, states, points, unseen, _):
        fitted = rk.calibrate(arm, states, points, sensor="tracker", marker="target").arm
        sensor, marker = (rk.forward_kinematics(fitted, unseen, f) for f in ("tracker", "target"))
        return (np.linalg.inv(sensor) @ marker)[:, :3, 3]

    rivals = {"ours": ours}
    if importlib.util.find_spec("figaroh"):
        settings = [("structural", 2), ("map", 2), ("map_cv", 2)]  # with mm that make an outlier
        rivals |= dict.fromkeys(settings + [("map", 1), ("map", 4)] * bool(wrong), figaroh)
    for seed in range(trials):
        q = random_states(arm, count + 200, seed)
        exact = tracker @ rk.forward_kinematics(miscalibrated(arm, seed), q) @ target
        seen = noisy(exact[:count], 1e-4, 0, seed)
        seen[:wrong] = noisy(seen[:wrong], 0.005, 0, seed)
        for rival, fit in rivals.items():
            start = time.process_time()
            found = fit(arm, q[:count], seen[:, :3, 3], q[count:], rival)
            seconds.setdefault(rival, []).append(time.process_time() - start)
            errors.setdefault(rival, []).append(((found - exact[count:, :3, 3]) ** 2).sum(axis=1))
    rms = {rival: 1000 * np.sqrt(np.mean(squares)) for rival, squares in errors.items()}
    row = [name, count, wrong, rms.pop("ours"), np.median(seconds["ours"])]
    best = min(rms, key=rms.get, default="")
    return row + (
        [f"{rms[best]:.3g} ({best[0]})", np.median(seconds[best])] if best else ["-", "-"]
    )


def timings():
    true, pool = miscalibrated(ARM), rk.propose_calibration(ARM, HOME, "camera-wrist", 200)
    for scale in (1, 10):
        q, views = random_states(ARM, 60 * scale), pool[: 20 * scale]
        poses = noisy(rk.forward_kinematics(true, q), 1e-4, 3e-4)
        seen = noisy(seen_by_camera(ARM, views, "wrist", HOME)[0], 1e-3, 3e-3)
        touches = rk.propose_calibration(ARM, HOME, "tool", 8 * scale)
        jobs = (rk.calibrate, q, poses), (rk.calibrate_camera, views, seen)
        for function, states, *measured in (*jobs, (rk.calibrate_tool, touches)):
            start = time.process_time()
            function(ARM, states, *measured)
            yield [function.__name__, len(states), 1000 * (time.process_time() - start)]


def main():
    logging.disable(logging.WARNING)
    print_table(
        "Hand-eye from 20 poses of a UR5e: RMS error of the camera's pose over 40 trials",
        ["Camera", "Noise", "Ours, mm", "OpenCV's best", "Ours, mrad", "OpenCV's best"],
        (hand_eye(mount, label) for mount in ("wrist", "beside") for label in CAMERAS),
    )
    print_table("CPU time of a fit", ["Function", "Poses", "ms"], timings())
    print_table(
        "Geometry from a tracker's points, 0.17 mm RMS noise: error at unseen poses over 8 trials",
        ["Arm", "Poses", "Outliers", "Ours, mm", "CPU s", "figaroh's best", "CPU s"],
        (geometry(*case) for case in (("ur5e", 25, 0), ("ur5e", 60, 3), ("panda", 60, 0))),
    )


if __name__ == "__main__":
    main()
