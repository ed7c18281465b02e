"""A fit as plain numbers in the URDF's frames, each with its standard deviation."""

import numpy as np

from ..arrays import Array
from ..spatial import z_onto
from .estimation import Estimate
from .files import FORMAT, VERSION, Parameters, joint_spacing
from .inertias import UPPER, to_inertia
from .solving import Cone
from .unknowns import Unknowns


def describe(unknowns: Unknowns, found: Estimate) -> Parameters:
    """Only what was asked for. The rest was fitted to keep it from biasing that."""
    arm, fits = unknowns.arm, unknowns.fits
    result: Parameters = {"format": FORMAT, "version": VERSION, "robot": arm.name}
    result["joints"] = joint_spacing(arm)
    if "payload" in fits:
        result["payload"] = {"frame": arm.tip, **_body(unknowns.bodies[0], np.eye(4), found)}
    if "gravity" in fits or "full" in fits:
        result["bodies"] = {
            joint.name: _body(body, z_onto(joint.axis), found)
            for joint, body in zip(arm.body_joints, unknowns.bodies)
        }
    terms = ["coulomb", "viscous"] * ("friction" in fits) + ["rotor_inertia"] * ("full" in fits)
    for term in terms:
        slopes = (
            np.eye(unknowns.size)[unknowns.columns(term)] * unknowns.drive_scales[term][:, None]
        )
        rows = zip(arm.joint_names, unknowns.drive(term, found.x), found.deviation(slopes))
        for name, value, deviation in rows:
            drive = result.setdefault("drives", {}).setdefault(name, {})
            drive.update({term: float(value), f"{term}_sd": float(deviation)})
    return result


def _body(body: Cone, T_link_body: Array, found: Estimate) -> Parameters:
    inertia = to_inertia(T_link_body @ body.at(found.x) @ T_link_body.T)
    m, c = inertia.mass, inertia.centre
    dJ = T_link_body @ body.slopes @ T_link_body.T
    dm, dh = dJ[:, 3, 3], dJ[:, :3, 3]
    shift = dh[:, :, None] * c
    spread = dJ[:, :3, :3] - shift - shift.swapaxes(1, 2) + dm[:, None, None] * np.outer(c, c)
    tensor = np.einsum("kii->k", spread)[:, None, None] * np.eye(3) - spread
    slopes = np.zeros((10, len(found.x)))
    slopes[:, body.columns] = np.vstack([dm, (dh - np.outer(dm, c)).T / m, tensor.T[UPPER]])
    deviations = found.deviation(slopes).tolist()
    return {
        "mass": m,
        "mass_sd": deviations[0],
        "centre": c.tolist(),
        "centre_sd": deviations[1:4],
        "inertia": inertia.tensor[UPPER].tolist(),
        "inertia_sd": deviations[4:],
    }
