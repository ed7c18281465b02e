"""Why the gate does not let commands through."""

from typing import NamedTuple


class Refusal(NamedTuple):
    status: str  #: WAITING, INACTIVE, CONFLICT, GOAL_RUNNING, NOT_FOLLOWING, MOVED or REFUSED
    cause: str  #: the joint, controller or node behind it, if any
    message: str
    #: Whether a move under way ends without braking, as the arm is no longer ours to brake.
    at_once: bool = False
    #: Whether a command that meets it must end, and be given anew, before the arm moves again.
    latches: bool = True


def not_following(joint: str) -> Refusal:
    return Refusal(
        "NOT_FOLLOWING",
        joint,
        f"stopped, because {joint} does not follow its commands. Check for a protective stop or an "
        "inactive controller; for an arm with much backlash, raise following_tolerance",
    )


def moved(joint: str, at_once: bool = False) -> Refusal:
    return Refusal("MOVED", joint, f"something else is moving {joint}", at_once, latches=at_once)


def beyond_limits(joint: str) -> Refusal:
    message = f"a command past the limits of {joint} was not sent; please report this"
    return Refusal("REFUSED", joint, message, at_once=True)


STALLED = Refusal("NOT_FOLLOWING", "", "the arm has stopped answering", at_once=True, latches=False)
SILENT = Refusal("WAITING", "", "the joint states have stopped")
UNCONFIRMED = Refusal("WAITING", "", "waiting for the joint states to agree", latches=False)
FALSE_READING = Refusal("WAITING", "", "a joint state put the arm where it cannot be")
TWO_SOURCES = Refusal("CONFLICT", "", "the joint states jump between two poses")
