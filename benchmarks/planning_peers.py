"""Other planners, each as a function from a problem to a call that plans and shortens it.

A call returns the waypoints, or None. Setting up the scene is not timed.
"""

import numpy as np
from support.planning import PROBLEMS, Referee, urdf_of

import robot_kinematics as rk

TIMEOUT = 5.0
STEP = 1 / 32  # rad between the states that a peer checks, as in VAMP


def vamp_planner(name, model):
    """RRT-Connect and simplification with VAMP's own settings for the robot."""
    import vamp

    robot, planner, settings, simplify = vamp.configure_robot_and_planner_with_kwargs(name, "rrtc")
    settings.max_samples = 10_000  # It allocates for this many in each call: a million by default.
    sampler = robot.halton()

    def prepare(problem):
        scene = vamp.Environment()
        for box in problem.obstacles["boxes"].values():
            pose = box["xyz"], box["rpy"]
            if "size" in box:
                scene.add_cuboid(vamp.Cuboid(*pose, [x / 2 for x in box["size"]]))
            elif problem.scene == "box":  # as VAMP's own benchmark does: it has no true cylinder
                half = box["radius"], box["radius"], box["length"] / 2
                scene.add_cuboid(vamp.Cuboid(*pose, half))
            else:
                scene.add_capsule(vamp.Cylinder(*pose, box["radius"], box["length"]))
        start, goal = problem.start.astype(np.float32), problem.goal.astype(np.float32)
        if not (robot.validate(start, scene) and robot.validate(goal, scene)):
            return None

        def call():
            sampler.reset()
            found = planner(start, goal, scene, settings, sampler)
            return (
                robot.simplify(found.path, scene, simplify, sampler).path.numpy()
                if found.solved
                else None
            )

        return call

    return prepare


def ompl_planner(name, model):
    """RRT-Connect and OMPL's simplifier, with Pinocchio's checks."""
    from ompl import base, geometric, util

    util.setLogLevel(util.LOG_NONE)
    arm, referee = model.arm, Referee(urdf_of(name), model)
    space, bounds = base.RealVectorStateSpace(arm.dof), base.RealVectorBounds(arm.dof)
    for k in range(arm.dof):
        bounds.setLow(k, arm.lower[k] - 1e-6)
        bounds.setHigh(k, arm.upper[k] + 1e-6)
    space.setBounds(bounds)
    space.setLongestValidSegmentFraction(STEP / space.getMaximumExtent())

    def prepare(problem):
        referee.among(problem.obstacles)
        setup, ends = geometric.SimpleSetup(space), [space.allocState(), space.allocState()]
        setup.setStateValidityChecker(
            lambda state: not referee.collides(np.array(state[: arm.dof]))
        )
        for state, q in zip(ends, (problem.start, problem.goal)):
            for k in range(arm.dof):
                state[k] = q[k]
        setup.setStartAndGoalStates(*ends)
        planner = geometric.RRTConnect(setup.getSpaceInformation())
        planner.setRange(1.0)
        setup.setPlanner(planner)

        def call():
            setup.solve(TIMEOUT)
            if not setup.haveExactSolutionPath():
                return None
            path = setup.getSolutionPath()
            geometric.PathSimplifier(setup.getSpaceInformation()).reduceVertices(path)
            return np.array([state[: arm.dof] for state in path.getStates()])

        return call

    return prepare


def roboplan_planner(name, model):
    """RRT-Connect and roboplan's shortcuts."""
    from roboplan import core, rrt

    arm, checked = model.arm, {frozenset(pair) for pair in model.pairs}
    scene = core.Scene(name, core.loadUrdfSceneDescription(urdf_of(name), [PROBLEMS / name]))
    scene.addGroup("arm", list(arm.joint_names))
    links = [link.name for link in arm.description.links.values() if link.shapes]
    unchecked = [(a, b) for a in links for b in links if a < b and {a, b} not in checked]
    scene.setCollisions(unchecked, False)
    fixed = [link for link in links if not any(j.moves for j in arm.description.path_to(link))]
    options = rrt.RRTOptions("arm", 100_000, 1.0, STEP, max_planning_time=TIMEOUT, rrt_connect=True)
    added = []

    def prepare(problem):
        while added:
            scene.removeGeometry(added.pop())
        for label, box in problem.obstacles["boxes"].items():
            pose = np.asfortranarray(rk.transform(box["xyz"], box["rpy"])), np.ones(4)
            if "size" in box:
                scene.addBoxGeometry(label, "universe", core.Box(*box["size"]), *pose)
            else:
                cylinder = core.Cylinder(box["radius"], box["length"])
                scene.addCylinderGeometry(label, "universe", cylinder, *pose)
            scene.setCollisions([(label, other) for other in added + fixed], False)
            added.append(label)
        planner = rrt.RRT(scene, options)
        shortcuts = core.PathShortcutter(scene, core.PathShortcuttingOptions("arm", STEP, 20))
        ends = [
            core.JointConfiguration(list(arm.joint_names), q.clip(arm.lower, arm.upper))
            for q in (problem.start, problem.goal)
        ]

        def call():
            planner.setRngSeed(1)
            try:
                return np.array(shortcuts.shortcut(planner.plan(*ends)).positions)
            except RuntimeError:
                return None

        return call

    return prepare
