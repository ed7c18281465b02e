"""The torque controller in a loop with MuJoCo, each command arriving one period late."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import each_shared, many, shared_arm, shared_path, sweep
from support.torque_loop import HOME, PANDA, WALL, Loop, swing

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status
from robot_kinematics.ready_pose import ready_pose
from robot_kinematics.simulation.plant import Plant

WALL += '<child link="{}"/><origin rpy="1.5707963 0 0.3"/></joint></robot>'


@pytest.mark.parametrize("name", ["panda", "ur5e"])
def test_gravity_torques_alone_hold_a_vendors_arm_for_ten_seconds(name):
    text, chain = shared_path(name).read_text(), shared_arm(name)
    if name == "ur5e":  # MuJoCo would pin a link named "world" level.
        text = text.replace('"world"', '"plate"').replace("</robot>", WALL.format("plate"))
    arm = rk.load(text, base=chain.base, tip=chain.tip)
    assert name == "panda" or abs(arm.gravity_in_base[2]) < 1e-5
    loop = Loop(arm, ready_pose(arm), text=text, period=0.005).settled()
    assert loop.status is Status.GUIDING
    assert loop.drift(10) < 1e-3
    for _ in range(2000):  # and with no damping either
        loop.plant.advance(rk.gravity_torques(arm, loop.plant.q), 0.005)
    tips = rk.forward_kinematics(arm, [ready_pose(arm), loop.plant.q])[:, :3, 3]
    assert np.linalg.norm(tips[1] - tips[0]) < 1e-3


@pytest.mark.parametrize("gains", [{}, {"stiffness": [300] * 4 + [30] * 3, "damping": 1.5}])
def test_feed_forward_cuts_the_tracking_error_tenfold(gains):
    errors, (times, path) = {}, swing()
    for mode in ("pd", "feedforward"):
        loop = Loop(mode=mode, **gains).settled()
        loop.controller.follow(times, path)
        errors[mode] = np.sqrt(np.mean((loop.run(2.0) - swing(count=1001)[1][1:]) ** 2))
    assert errors["feedforward"] < errors["pd"] / 10


@each_shared(lambda entry: entry["has_inertia"])
@pytest.mark.parametrize("period", [0.004, 1 / 30])
@sweep
def test_default_gains_move_and_hold_every_vendors_arm(name, period):
    arm = shared_arm(name)
    arm = arm.with_limits(max_effort=np.minimum(arm.max_effort, 200))
    start = ready_pose(arm)
    goal, plant = np.clip(start + 0.2, arm.lower, arm.upper), Plant(arm, start, delay=period)
    controller = rk.TorqueController(
        arm, period, firmware_cancels_gravity=False, mode="feedforward", ramp_time=0.1
    )
    for step in range(round(4 / period)):
        if step == round(0.3 / period):
            controller.follow([1.5], [goal])
        command = controller.step(*plant.measure(), effort=rk.gravity_torques(arm, start))
        plant.command_effort(command.tau)
        plant.advance(period)
    assert command.status is Status.HOLDING
    assert_allclose(plant.q, goal, atol=2e-3)


@pytest.mark.parametrize("seed", range(many(4, 1)))
def test_default_gains_bear_a_computer_that_stalls(seed):
    random, plant = np.random.default_rng(seed), Plant(PANDA, HOME)
    controller = rk.TorqueController(PANDA, 0.004, firmware_cancels_gravity=False, mode="pd")
    tau = rk.gravity_torques(PANDA, HOME)
    plant.command_effort(tau)
    plant.qd = np.full(7, 0.1)
    for _ in range(400):
        dt = random.uniform(0.02, 0.095) if random.random() < 0.3 else 0.004
        plant.advance(dt)
        plant.command_effort(tau)
        tau = controller.step(*plant.measure(), dt, tau).tau
        assert_allclose(plant.q, HOME, atol=0.2)
    assert np.abs(plant.qd).max() < 0.05


def test_an_arm_that_really_spins_is_believed_and_braked():
    plant = Plant(PANDA, HOME)
    controller = rk.TorqueController(PANDA, 0.02, firmware_cancels_gravity=False, mode="pd")
    plant.qd = 45 * np.eye(7)[6]
    for _ in range(150):
        command = controller.step(*plant.measure(), effort=rk.gravity_torques(PANDA, HOME))
        plant.command_effort(command.tau)
        plant.advance(0.02)
        assert command.status is not Status.BLIND
    assert np.abs(plant.qd).max() < 0.01


def test_friction_is_fed_forward_only_to_joints_that_move():
    arm, commands = PANDA.with_friction(coulomb=2, viscous=0), []
    for friction in (False, True):
        options = {"firmware_cancels_gravity": True, "mode": "feedforward", "friction": friction}
        controller = rk.TorqueController(arm, 0.5, **options)
        for _ in range(4):
            controller.step(HOME, np.zeros(7))
        controller.follow([1.0], [HOME + [0.1, -0.1, 1e-9, 0, 0, 0, 0]])
        commands.append(controller.step(HOME, np.zeros(7)).tau)
    assert_allclose(commands[1] - commands[0], [2, -2, 0, 0, 0, 0, 0], atol=1e-5)


def test_torques_ramp_from_zero_while_something_else_holds_the_arm():
    loop = Loop()
    loop.effort = None
    loop.run(1.2, clamped=True)
    share = np.array(loop.sent)[:, 3] / rk.gravity_torques(PANDA, HOME)[3]
    assert share[0] < 1e-3 and share[-1] == 1 and np.diff(share).min() >= 0
    assert np.diff(share).max() < 0.004


@pytest.mark.parametrize(("scale", "most"), [(1, 1e-6), (50, 0.02), (-1, 0.02), (None, 0.02)])
def test_taking_over_a_free_arm_does_not_drop_it(scale, most):
    loop = Loop()
    loop.effort = scale and scale * loop.effort
    assert loop.drift(2.5) < most
    assert loop.status is Status.GUIDING
    assert_allclose(loop.plant.q, HOME, atol=3e-3)


def test_only_the_payload_is_sent_if_the_firmware_cancels_gravity():
    assert Loop(firmware=True).drift(0.1) < 1e-9
    loaded = PANDA.with_payload(1.5, (0, 0.02, 0.05))
    loop = Loop(true=loaded, firmware=True)
    loop.controller.set_payload(1.5, (0, 0.02, 0.05))
    assert loop.drift(2) < 1e-5 and loop.status is Status.GUIDING
    difference = rk.gravity_torques(loaded, HOME) - rk.gravity_torques(PANDA, HOME)
    assert_allclose(loop.tau, difference, atol=1e-4)


def test_an_arm_that_would_not_balance_is_held_until_it_does():
    loop = Loop(true=PANDA.with_payload(1.0))
    assert loop.drift(3) < 0.03 and loop.status is Status.UNBALANCED
    assert loop.drift(5) < 3e-3 and loop.status is Status.UNBALANCED
    loop.controller.set_payload(1.0)
    before = len(loop.sent)
    loop.run(2)
    assert loop.status is Status.GUIDING and loop.drift(2) < 1e-3
    assert np.abs(np.diff(loop.sent[before - 1 :], axis=0)).max() < 0.05


@pytest.mark.parametrize("firmware", [True, False])
def test_a_wrong_word_on_the_firmware_neither_lifts_nor_drops_the_arm_far(firmware):
    loop = Loop(firmware=firmware, firmware_cancels_gravity=not firmware)
    assert loop.drift(4) < 0.1 and loop.status is Status.UNBALANCED


def test_a_guided_arm_yields_comes_to_rest_and_is_caught_if_thrown():
    loop, push = Loop().settled(), np.eye(7)[0]
    loop.run(1, 0.2 * push)
    assert loop.status is Status.GUIDING and loop.plant.q[0] > HOME[0] + 0.1
    loop.run(2.5)
    assert np.abs(loop.plant.qd).max() < 0.01
    loop.run(0.08, -30 * push)
    assert loop.status is Status.BRAKING
    loop.run(1.5)
    assert loop.status is Status.GUIDING and loop.drift(1) < 1e-3


def test_a_guided_arm_does_not_coast_into_a_limit():
    loop = Loop(q=[2.7, *HOME[1:]]).settled()
    loop.plant.data.qvel[0] = 1.2
    assert loop.run(2)[:, 0].max() < PANDA.upper[0]


def test_no_spring_is_left_when_another_controller_moved_the_arm():
    loop = Loop()
    for _ in range(100):
        loop.plant.data.qpos[1] += 0.005
        loop.run(0.01, clamped=True)
    loop.run(2, clamped=True)
    assert loop.status is Status.GUIDING
    assert loop.drift(1) < 1e-4


def moving(**options):
    loop = Loop(mode="feedforward", **options).settled()
    loop.controller.follow(*swing())
    loop.run(0.66)
    assert loop.status is Status.FOLLOWING and loop.plant.qd.min() > 0.9
    return loop


def test_without_states_it_brakes_by_the_model_then_sends_a_constant_weight():
    loop = moving()
    loop.plant.model.dof_frictionloss[:] = 0.3  # With none, a constant torque balances no arm.
    loop.plant.model.dof_solimp[:, :2] = 0.9999  # or MuJoCo lets it creep
    start = loop.plant.q
    loop.run(0.4, blind=True)
    assert loop.status is Status.BLIND and np.abs(loop.plant.qd).max() < 0.3
    assert_allclose(loop.tau, rk.gravity_torques(PANDA, loop.plant.q), atol=1.0)
    assert (loop.sent[-1] == loop.sent[-50]).all()
    path = loop.run(2)
    assert loop.status is Status.ABORTED  # and the trajectory does not resume
    assert np.abs(path - path[0]).max() < 0.03 and np.abs(path - start).max() < 0.2


@pytest.mark.parametrize("mode", ["gravity", "pd"])
def test_a_mode_change_brakes_first(mode):
    loop = moving()
    loop.controller.set_mode(mode)
    path = loop.run(1.5)
    assert np.abs(path - path[0]).max() < 0.1 and np.abs(loop.plant.qd).max() < 0.01
    assert loop.status is (Status.GUIDING if mode == "gravity" else Status.HOLDING)


@pytest.mark.parametrize("firmware", [True, False])
def test_stopping_ends_at_rest_with_the_weight_alone(firmware):
    loop = moving(firmware=firmware)
    loop.controller.stop()
    loop.run(1)
    assert loop.status is Status.STOPPED and np.abs(loop.plant.qd).max() < 0.01
    assert_allclose(loop.tau, (not firmware) * rk.gravity_torques(PANDA, loop.plant.q), atol=1e-3)
    with pytest.raises(rk.KinematicsError):
        loop.controller.follow([1], [HOME])


def test_a_blocked_arm_abandons_its_trajectory_and_does_not_spring():
    loop = Loop(mode="pd").settled()
    loop.controller.follow([2.0], [HOME + 0.6])
    loop.run(2.5, clamped=True)
    assert loop.status is Status.ABORTED and loop.drift(1) < 1e-3


def test_a_false_reading_moves_nothing():
    loop = Loop(mode="pd").settled()
    for _ in range(10):  # as from a joint_state_publisher beside the driver
        command = loop.controller.step(np.zeros(7), np.zeros(7))
        assert (command.tau == loop.tau).all()
        assert loop.drift(0.1) < 1e-6 and loop.status is Status.HOLDING


def test_a_reading_that_freezes_in_motion_is_not_believed_for_long():
    loop = moving()
    q, qd = loop.plant.q, loop.plant.qd
    statuses = [loop.controller.step(q, qd).status for _ in range(500)]
    assert set(statuses[55:]) == {Status.BLIND}
    statuses = [loop.controller.step(q + 0.002 * k * qd, qd).status for k in range(1, 30)]
    assert statuses[0] is Status.BLIND and statuses[-1] is Status.BRAKING  # once they agree


def test_a_driver_that_reports_zero_velocities_is_still_damped():
    loop = Loop(mode="pd").settled()
    loop.plant.data.qvel[:] = 0.3
    for _ in range(1000):
        loop.plant.advance(loop.controller.step(loop.plant.q, np.zeros(7)).tau, loop.period)
    assert_allclose(loop.plant.q, HOME, atol=1e-4)


@pytest.mark.parametrize("seconds", [0.5, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"firmware": True, "firmware_cancels_gravity": False},
        {"true": PANDA.with_payload(1.0), "mode": "pd"},
    ],
)
def test_stopping_an_arm_that_does_not_balance_leaves_what_holds_it(options, seconds):
    loop = Loop(**options)
    loop.run(seconds)
    loop.controller.stop()
    while loop.status is not Status.STOPPED:
        loop.run(0.01)
    true = loop.arm if "firmware" in options else options["true"]
    needed = ("true" in options) * rk.gravity_torques(true, loop.plant.q)
    assert_allclose(loop.tau, needed, atol=0.3)


def test_an_unbalanced_arm_is_not_dropped_by_gaps_in_its_states():
    loop = Loop(true=PANDA.with_payload(1.0))
    loop.run(3)
    start = loop.plant.q
    for _ in range(5):
        loop.run(0.1, blind=True)
        loop.run(1.5)
    assert loop.status is Status.UNBALANCED
    assert_allclose(loop.plant.q, start, atol=0.01)


def test_saturation_keeps_the_weight():
    loop = Loop(mode="pd")
    loop.controller.gains.set(1e4, 1)
    loop.run(1.2, clamped=True)
    loop.plant.data.qpos[0] += 0.05
    loop.run(0.15, clamped=True)
    assert_allclose(loop.tau, [-87, *rk.gravity_torques(PANDA, HOME)[1:]], atol=1e-9)


def test_a_wrapped_joint_is_held_across_pi():
    arm = rk.load("planar2").with_limits(lower=-np.inf, upper=np.inf)
    plant = Plant(arm, [3.0, 1.0], wrap=True)
    controller = rk.TorqueController(arm, 0.004, firmware_cancels_gravity=False, mode="pd")
    for step in range(900):
        if step == 300:
            controller.follow([1.0], [[3.5 - 2 * np.pi, 1.0]])
        plant.command_effort(controller.step(*plant.measure()).tau)
        plant.advance(0.004)
    assert_allclose(plant.q, [3.5, 1.0], atol=1e-3)


def test_waypoints_are_not_overshot_and_given_derivatives_are_met():
    from robot_kinematics.control.torque.waypoints import trajectory_from

    rest = (HOME, np.zeros(7), np.zeros(7))
    points = HOME + np.array([[0.5], [0.5], [0.6], [0.0]])
    q = trajectory_from(PANDA, rest, [1, 2, 4, 5], points).at(np.linspace(0, 5, 2001))[0] - HOME
    assert q.min() > -1e-12 and q.max() < 0.6 + 1e-12
    rates = np.array([[0.2], [0.1], [-0.1], [0.0]]) * np.ones(7)
    spline = trajectory_from(PANDA, rest, [1, 2, 4, 5], points, rates, -rates)
    for time in (2 - 1e-10, 2 + 1e-10):
        assert_allclose(spline.at(time), [points[1], rates[1], -rates[1]], atol=1e-7)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (([0.0, 1.0], [HOME + 0.1, HOME]), "from its position"),
        (([0.0], [HOME]), "give it time"),
        (([1.0, 1.0], [HOME, HOME]), "rise"),
        (([9.0], [HOME + 3]), "position of"),
        (([0.2], [HOME + 0.5]), "slow it down"),
        (([1.0], [HOME], [np.ones(7)]), "end at rest"),
        (([1.0], [HOME * np.nan]), "finite"),
        (([1.0], [HOME[:6]]), "shape"),
        ((np.arange(1, 20_000), [HOME]), "1 to 10000"),
    ],
)
def test_a_bad_trajectory_is_refused_and_the_arm_stays_held(points, message):
    controller = rk.TorqueController(PANDA, 0.1, firmware_cancels_gravity=False, mode="pd")
    for _ in range(12):
        controller.step(HOME, np.zeros(7))
    with pytest.raises(rk.KinematicsError, match=message):
        controller.follow(*points)
    assert controller.step(HOME, np.zeros(7)).status is Status.HOLDING


@pytest.mark.parametrize(
    ("arm", "options", "message"),
    [
        (PANDA, {"firmware_cancels_gravity": None}, "a wrong guess"),
        (PANDA, {"stiffness": 100}, "needs a damping"),
        (PANDA, {"damping": [1, 2]}, "one for each"),
        (PANDA, {"mode": "limp"}, "choose one of"),
        (PANDA.with_limits(max_effort=np.inf), {}, "no effort limit"),
        (PANDA.with_limits(max_effort=20), {}, "needs up to"),
        (PANDA.with_inertial_parameters(PANDA.inertial_parameters * 1000), {}, "grams"),
        (PANDA.with_frame("far", xyz=(0, 0, 200), tip=True), {}, "millimetres"),
        (PANDA.with_payload(1, inertia=(900, 900, 900)), {}, "square millimetres"),
    ],
)
def test_it_will_not_command_with_an_unfit_model_or_settings(arm, options, message):
    with pytest.raises(rk.KinematicsError, match=message):
        rk.TorqueController(arm, 0.002, **{"firmware_cancels_gravity": False, **options})
