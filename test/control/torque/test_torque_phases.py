from robot_kinematics.control.torque.phase import TRANSITIONS, Event, Phase


def reachable(start):
    found = {start}
    for _ in Phase:
        found |= {moves[p] for moves in TRANSITIONS.values() for p in found if p in moves}
    return found


def test_every_phase_is_reached_and_only_stopped_is_a_dead_end():
    assert reachable(Phase.STARTING) == set(Phase)
    assert [phase for phase in Phase if Phase.HOLDING not in reachable(phase)] == [Phase.STOPPED]


def test_after_a_gap_or_a_deactivation_the_arm_is_braked_before_anything_else():
    for phase in (Phase.BLIND, Phase.INACTIVE):
        after = {moves[phase] for moves in TRANSITIONS.values() if phase in moves}
        assert after <= {Phase.BRAKING, Phase.BLIND, Phase.STOPPED}
    assert set(TRANSITIONS) == set(Event)
