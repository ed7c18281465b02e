"""The torque controller's state machine: its phases, and every transition between them."""

from enum import IntEnum, auto


class Phase(IntEnum):
    STARTING = auto()  #: no reading is trusted yet
    RAMPING = auto()  #: held, while the first torques blend in
    BRAKING = auto()  #: the reference comes to rest
    HOLDING = auto()  #: the reference stands still
    GUIDING = auto()  #: no reference: a hand moves the arm
    COMPLIANT = auto()  #: a spring at the tip pulls toward a target
    FOLLOWING = auto()  #: the reference is a trajectory
    SETTLING = auto()  #: the trajectory is over, and the arm has yet to arrive
    BLIND = auto()  #: no usable reading, so no feedback
    INACTIVE = auto()  #: the torques are known not to be applied
    STOPPED = auto()  #: the weight alone, for good


class Event(IntEnum):
    READING = auto()  #: a trusted reading came
    LOST = auto()  #: none came in time
    BRAKE = auto()  #: asked for, or the motion cannot go on
    FOLLOW = auto()  #: a trajectory was accepted
    DONE = auto()  #: the ramp or the reference ended, or the arm arrived
    BALANCED = auto()  #: in "gravity" mode, the arm rests with no feedback
    COMPLY = auto()  #: the same in "impedance" mode
    DEACTIVATED = auto()
    ACTIVATED = auto()
    STOP = auto()  #: after `stop`, the arm rests or the time is up


_HELD = (Phase.BRAKING, Phase.HOLDING, Phase.FOLLOWING, Phase.SETTLING)
_FREE = (Phase.GUIDING, Phase.COMPLIANT)
_CONTROLLED = (*_HELD, *_FREE)

#: In a phase that is not listed for it, an event changes nothing.
TRANSITIONS: dict[Event, dict[Phase, Phase]] = {
    Event.READING: {Phase.STARTING: Phase.RAMPING, Phase.BLIND: Phase.BRAKING},
    Event.LOST: dict.fromkeys((*_CONTROLLED, Phase.RAMPING, Phase.INACTIVE), Phase.BLIND),
    Event.BRAKE: dict.fromkeys((*_FREE, Phase.FOLLOWING, Phase.SETTLING), Phase.BRAKING),
    Event.FOLLOW: dict.fromkeys(_HELD, Phase.FOLLOWING),
    Event.DONE: {
        Phase.RAMPING: Phase.HOLDING,
        Phase.BRAKING: Phase.HOLDING,
        Phase.FOLLOWING: Phase.SETTLING,
        Phase.SETTLING: Phase.HOLDING,
    },
    Event.BALANCED: {Phase.HOLDING: Phase.GUIDING},
    Event.COMPLY: {Phase.HOLDING: Phase.COMPLIANT},
    Event.DEACTIVATED: dict.fromkeys((*_CONTROLLED, Phase.RAMPING), Phase.INACTIVE),
    Event.ACTIVATED: {Phase.INACTIVE: Phase.BRAKING},
    Event.STOP: dict.fromkeys(Phase, Phase.STOPPED),
}
