"""The doctor's checks of the robot description."""

from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from ...errors import KinematicsError
from ...loaders.load import built_in_arms
from ...model import Arm
from ...plausibility import millimetres
from ..core.discovery import owner
from ..core.model_source import (
    GROUP_PARAMETERS,
    MODEL_PARAMETERS,
    arm_from_parameters,
    arm_from_text,
)
from ..core.parameters import Settings
from ..core.qos import LATCHED
from .findings import Finding, mismatches, names
from .survey import Survey

_STRING = "std_msgs/msg/String"


def chain_parameters(seen: Survey) -> dict[str, Any]:
    """The nodes' parameters that shape the chain and name no file.

    Xacro runs code, so no path or argument that came over the network is used.
    """
    return {
        name: value
        for name, value in seen.settings.items()
        if name.split(".")[0] in ("robot_description", "base", "tip", "frames")
        or (name.startswith("arms.") and name.endswith((".base", ".tip")))
        or (name == "model" and value in built_in_arms())
    }


def find_arm(seen: Survey, given: dict[str, Any]) -> tuple[Arm | None, list[Finding]]:
    """The arm as the running nodes have it, with the user's `given` parameters above theirs."""
    values, findings = {**chain_parameters(seen), **given}, []
    if seen.settings.get("model") and "model" not in values:
        fault = f"the nodes read the file {seen.settings['model']!s:.300}, which was not checked"
        findings.append(Finding("model_file", fault, "give it to this command as --model", False))
    elif not (values.get("model") or values.get("robot_description")):
        findings += _check_topic(seen)
    if seen.settings.get("calibration") and "calibration" not in values:
        fault = "the nodes read calibration files, which were not checked"
        findings.append(Finding("model_file", fault, "give each as --calibration", False))
        # The tip, and the parents of added frames, may be frames that only those files have.
        values = {
            k: v for k, v in values.items() if k in given or not k.startswith(("tip", "frames"))
        }
    try:
        arm = _build(values, seen.urdfs[-1][1].data if seen.urdfs else None)
    except KinematicsError as error:
        if "model" in given:
            raise
        fix = "correct the URDF, or name the chain with base and tip"
        return None, [*findings, Finding("bad_description", f"{error!s:.1000}", fix)]
    if arm and (units := millimetres(arm)):
        findings.append(Finding("model_units", units, "write the model in metres"))
    return arm, findings


def _check_topic(seen: Survey) -> Iterator[Finding]:
    topic = seen.description
    publish = "let robot_state_publisher publish it, or set the parameter model"
    faults = list(mismatches(topic, _STRING, LATCHED, False, publish))
    yield from faults
    if not seen.urdfs and not faults:
        others = [
            t for t in seen.topics_of(_STRING) if t.endswith("description") and t != topic.name
        ]
        hint = f"; or use the namespace of {names(others)}" if others else ""
        yield Finding("no_description", f"no URDF arrived on {topic.name}", publish + hint)
    if len(topic.publishers) > 1 and len({message.data for _, message in seen.urdfs}) > 1:
        yield Finding(
            "two_descriptions",
            f"{names(map(owner, topic.publishers))} publish different URDFs on {topic.name}",
            "stop all but one, or give each robot a namespace",
        )


def _build(values: dict[str, Any], urdf: str | None) -> Arm | None:
    """Through the nodes' own code, so that added frames and the chain come out the same."""
    overrides = [Parameter(name, value=value) for name, value in values.items()]
    holder = Node("_doctor_model", parameter_overrides=overrides, start_parameter_services=False)
    try:
        settings = Settings(holder, MODEL_PARAMETERS + GROUP_PARAMETERS, lambda _: None)
    finally:
        holder.destroy_node()
    if configured := arm_from_parameters(settings):
        return configured[0]
    return None if urdf is None else arm_from_text(settings, urdf)
