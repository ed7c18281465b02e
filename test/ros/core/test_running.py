"""What a node's process does about Python's collector."""

import gc
import math

import pytest

pytest.importorskip("rclpy")

from robot_kinematics.ros.core.running import put_off_garbage


def test_a_full_collection_waits_until_the_arm_rests():
    def full_collections():
        return gc.get_stats()[2]["collections"]

    usual = gc.get_threshold()
    gc.collect()
    before, kept = full_collections(), []
    put_off_garbage(moving=True)
    try:
        kept += [[] for _ in range(20 * math.prod(usual))]
        assert full_collections() == before
    finally:
        put_off_garbage(moving=False)
    assert full_collections() > before and gc.get_threshold() == usual
