"""What the doctor reports, and the checks that any topic needs."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from ..core.discovery import owner
from .survey import Topic

UNCHECKED = (
    "model_file",
    "other_controllers",
    "unknown_listener",
)  #: warnings of what was not seen
_NAMES_SHOWN = 12
# A publisher with the weak value of a policy does not reach a subscriber with the strong one.
_POLICIES = (
    ("reliability", ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE),
    ("durability", DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL),
)


class Finding(NamedTuple):
    code: str  #: a fixed word, for scripts and for docs/troubleshooting.md
    fault: str
    fix: str
    blocks: bool = True  #: whether the arm cannot move, or would move wrongly, until it is fixed


def names(items: Iterable[str]) -> str:
    items = list(items)
    more = f" and {len(items) - _NAMES_SHOWN} more" if len(items) > _NAMES_SHOWN else ""
    return ", ".join(f"{item:.100}" for item in items[:_NAMES_SHOWN]) + more


def mismatches(topic: Topic, kind: str, qos: Any, publish: bool, fix: str) -> Iterator[Finding]:
    """The peers that our endpoint of this type and QoS, a publisher or not, cannot talk to."""
    for peer in topic.subscribers if publish else topic.publishers:
        if peer.topic_type != kind:
            fault = f"{owner(peer)} uses {peer.topic_type} on {topic.name}, not {kind}"
            yield Finding("wrong_type", fault, fix)
            continue
        offered, asked = (qos, peer.qos_profile) if publish else (peer.qos_profile, qos)
        for policy, weak, strong in _POLICIES:
            if (getattr(offered, policy), getattr(asked, policy)) == (weak, strong):
                theirs, ours = (strong, weak) if publish else (weak, strong)
                fault = f"{owner(peer)} is {theirs.name.lower()} on {topic.name}, so nothing passes"
                yield Finding("qos", fault, f"set its QoS {policy} to {ours.name.lower()}")
