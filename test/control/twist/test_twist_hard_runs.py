"""Runs of `benchmarks.twist_singularities` that go wrong without one term of the law."""

import ast

import numpy as np
import pytest
from support.arms import needs_numba, needs_shared, shared_arm
from support.hands import overreach
from support.jogging import STILL, singular_run, singular_trial
from support.twist_terms import LAW, TERMS


def runs(*cases):
    def mark(test):
        return needs_shared(needs_numba(pytest.mark.parametrize(("name", "seed"), cases)(test)))

    return mark


@runs(("mycobot280", 15015), ("fr3", 2025), ("panda", 1006), ("open_manipulator_x", 17513))
def test_the_arm_does_not_shake_in_a_crease(name, seed):
    assert singular_run(shared_arm(name), seed).reversals < 8


@runs(("iiwa14", 3026), ("fr3", 2048), ("myarm_m", 11020), ("gen3_7dof", 4069))
def test_after_sliding_along_a_singularity_the_reverse_twist_leads_back(name, seed):
    assert not singular_run(shared_arm(name), seed).stuck


@runs(("abb_irb5400", 7028), ("gen3_7dof", 4019), ("comau_edo", 12016), ("ur5e", 7))
def test_the_play_at_a_singularity_is_bounded(name, seed):
    run = singular_run(shared_arm(name), seed)
    assert run.aside < 0.005 and run.tilt < 0.04


@runs(("fr3", 2045), ("ur5e", 32), ("baxter", 5014))
def test_the_tool_is_never_much_faster_than_its_twist(name, seed):
    assert singular_run(shared_arm(name), seed).speed < 1.6


@runs(("xarm6", 13008), ("piper", 10015))
def test_an_arm_that_is_let_go_at_a_singularity_does_not_creep_on(name, seed):
    jog, twist = singular_trial(shared_arm(name), seed)
    jog.run(twist, 1.5)
    jog.run(STILL, 0.8)
    assert np.ptp(jog.run(STILL, 2), axis=0).max() == 0


@runs(("ur5e", 2), ("panda", 1019), ("iiwa14", 3003), ("iiwa14", 3021), ("baxter", 5008))
def test_a_tool_comes_back_from_out_of_reach_to_a_pose_it_did_not_start_in(name, seed):
    jog, q = overreach(shared_arm(name), seed)
    assert jog.pose() == pytest.approx(jog.pose(q), abs=1e-3)
    jog.assert_within_limits()


def test_the_list_of_terms_has_each_constant_of_the_law_and_nothing_stale():
    for path in LAW.glob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        listed = {term.expression for term in TERMS if term.file == path.stem}
        assert listed <= {
            ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.expr)
        }
        for line in tree.body:
            if isinstance(line, ast.Assign) and "." in ast.unparse(line.value):
                for name in ast.unparse(line.targets[0]).strip("()").split(", "):
                    files = (path.stem,) if name[0] == "_" else {term.file for term in TERMS}
                    assert any(name in t.expression for t in TERMS if t.file in files), name
